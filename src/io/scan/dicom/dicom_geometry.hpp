// The order of DICOM slices, and where their voxels lie.
#pragma once

#include "io/scan/dicom/dicom_series.hpp"

namespace voxphys {

/// Sorts the slices along their normal, or by their numbers where they have no positions, and sets
/// the volume's geometry. Gaps, repeats and a tilted gantry are InputErrors. Where the slices are
/// sound and their size is not, the voxel size stays unknown and a note gives the cause.
void arrange_slices(const Path& path, std::vector<DicomSlice>& slices, VolumeInfo& info);

}  // namespace voxphys
