// What a user says about DICOM and TIFF files whose content leaves their reading open.
#pragma once

#include <cstdint>
#include <optional>

namespace voxphys {

/// What to do with a file that shows its lowest value as white. Programs disagree: some invert the
/// values on reading and writing, and others only on the screen.
enum class WhiteIsZero { kAuto, kKeep, kInvert };

struct SliceOptions {
  /// The number of a DICOM series, or of an image in an OME-TIFF, counted from 1.
  std::optional<std::int64_t> series = {};
  WhiteIsZero white_is_zero = WhiteIsZero::kAuto;
};

/// How a refusal of such a file ends.
constexpr const char* kWhiteIsZeroRemedy =
    "Give --white-is-zero invert if bone is bright on the screen, or --white-is-zero keep if bone "
    "has the high stored values. A mask must be saved with black as zero";

}  // namespace voxphys
