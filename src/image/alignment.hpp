// The one rule by which a mask, a file of regions or a source image lies over a scan.
#pragma once

#include "voxphys/volume.hpp"

namespace voxphys {

/// A centre less than this part of a voxel below a face of Scanco's grid counts as on the face.
/// It covers the rounding of a voxel size to nanometres over some thousands of voxels.
constexpr double kScancoSlack = 0.05;

enum class AlignBy {
  /// By the origins, axes and voxel sizes that the files state.
  kPosition,
  /// Voxel for voxel, as both are read.
  kIndex,
  /// Voxel for voxel, with slices that were sorted by position back in the order of their files.
  kFileOrder,
  /// By whichever the files leave no doubt about.
  kEvidence,
};

/// Why two files do not say how they lie over each other.
enum class Doubt {
  kNone,
  /// They can only go by index, and their shapes differ.
  kOtherShape,
  /// They are to go by position, and one has none.
  kNoPosition,
  /// They go by index, and the slices of one were reversed on reading.
  kSliceOrder,
  /// They go by index, and one was flipped or turned.
  kOtherAxes,
  /// They start at different places, and one has no axes.
  kNoAxes,
  /// One has no axes, and its shape or origin shows that it was flipped or turned.
  kLostAxes,
  /// One is a part of a scan without a position, and only one has a voxel size.
  kOneSize,
  /// Their boxes differ, and one has the unitless voxel size of 1 that programs write for none.
  kNoUnit,
  /// They have the same numbers of voxels, but not the same place.
  kOtherPlace,
  /// Much of each box lies outside the other.
  kLittleOverlap,
  /// The centres of one lie on the faces of the other.
  kHalfVoxel,
};

struct Alignment {
  /// Where the voxels of the overlay lie in the frame of the scan's geometry, if there is no doubt.
  Geometry grid;
  Doubt doubt = Doubt::kNone;
};

/// Places `over` on `scan`. Both describe whole files, as they were read.
Alignment align(const VolumeInfo& scan, const VolumeInfo& over, AlignBy by);

/// The cause of a doubt and the ways out, as a message that follows the name of `over`.
std::string explain(Doubt doubt, const VolumeInfo& scan, const VolumeInfo& over);

/// The scan as `over` meets it. That is by its own header, unless `over` goes with the voxel size
/// that the user gave instead.
VolumeInfo as_met_by(const VolumeInfo& over, VolumeInfo scan, const std::optional<Vector3>& given);

/// Whether the voxel sizes agree, in any order of the axes.
bool same_sides(const Vector3& first, const Vector3& second);

}  // namespace voxphys
