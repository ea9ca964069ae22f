#include "scan/output.hpp"

#include "io/file/file.hpp"
#include "io/scan/slices/slice_folder.hpp"

namespace voxphys {

void check_output(const std::string& output, const std::vector<std::optional<Scan>>& inputs,
                  bool overwrite) {
  std::error_code absent;
  const Path folder = std::filesystem::absolute(output, absent).parent_path();
  for (const auto& input : inputs) {
    for (const std::string& path : input ? input->files() : std::vector<std::string>{}) {
      if (std::filesystem::equivalent(output, path, absent)) {
        refuse(output, "is an input. Choose another name");
      }
      if (std::filesystem::equivalent(folder, path, absent) && is_picture_name(output)) {
        refuse(output, "would lie among the slices that are read. Choose another folder");
      }
    }
  }
  const OutputFile trial(output);  // This shows a missing folder before the work.
  if (!overwrite && std::filesystem::exists(output, absent)) {
    refuse(output, "exists. Give `overwrite` to replace it");
  }
}

}  // namespace voxphys
