#include "scan/overlay_file.hpp"

#include <algorithm>

#include "voxphys/error.hpp"

namespace voxphys {

std::unique_ptr<VolumeSource> open_overlay(const Scan& over, Monitor& monitor,
                                           const std::vector<std::string>& labels,
                                           std::string_view labels_setting) {
  constexpr std::string_view kLabels = "`labels`";
  constexpr std::array<std::string_view, 5> kReadSettings{kLabels, "`series`", "`white_is_zero`",
                                                          "`data_set`", "`raw_shape`"};
  try {
    return over.open({.labels = labels}, monitor);
  } catch (const InputError& error) {
    std::string message = error.what();
    const auto is_named = [&](std::string_view each) { return message.find(each) != message.npos; };
    if (!labels_setting.empty() && is_named(kLabels)) {
      message.replace(message.find(kLabels) + 1, kLabels.size() - 2, labels_setting);
    } else if (std::ranges::any_of(kReadSettings, is_named)) {
      message +=
          ". Here that would apply to the scan, so give it to voxphys convert, and use the file "
          "that it writes";
    }
    throw InputError("{}", message);
  }
}

}  // namespace voxphys
