// Labs name folders after patients, so what voxphys stores has only the last name of each path.
#pragma once

#include "io/file/path_names.hpp"
#include "job/option.hpp"

namespace voxphys {

/// The option's value as a result records it. An output that is named after a folder of one of the
/// `inputs` becomes ".".
OptionValue recorded_value(const Option& option, const std::vector<std::string>& inputs);

}  // namespace voxphys
