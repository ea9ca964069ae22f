// The units of thresholds and of calibrated values.
#pragma once

#include "voxphys/scan.hpp"

namespace voxphys {

/// HU or mg HA/ccm, however `unit` spells them. Any other unit is an InputError.
Threshold::Scale scale_named(std::string_view unit);

}  // namespace voxphys
