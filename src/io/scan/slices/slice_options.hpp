// What a user says about DICOM and TIFF files whose content leaves their reading open.
#pragma once

#include "voxphys/scan.hpp"

namespace voxphys {

/// How a refusal of such a file ends.
constexpr const char* kWhiteIsZeroRemedy =
    "Give `white_is_zero` invert if bone is bright on the screen, or `white_is_zero` keep if bone "
    "has the high stored values. A mask must be saved with black as zero";

}  // namespace voxphys
