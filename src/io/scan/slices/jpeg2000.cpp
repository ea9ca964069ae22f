#include "io/scan/slices/jpeg2000.hpp"

#include "core/shared_library.hpp"
#include "io/scan/slices/jpeg2000/plugin.hpp"

namespace voxphys {

bool is_jpeg2000(std::string_view head) {
  using namespace std::string_view_literals;
  return head.starts_with("\0\0\0\x0cjP  "sv) || head.starts_with("\xff\x4f\xff\x51");
}

std::unique_ptr<VolumeSource> open_jpeg2000(const Path& path) {
  static auto* const kOpen =
      SharedLibrary::plugin("jpeg2000")
          .function<decltype(voxphys_open_jpeg2000)>("voxphys_open_jpeg2000");
  return std::unique_ptr<VolumeSource>(kOpen(path));
}

}  // namespace voxphys
