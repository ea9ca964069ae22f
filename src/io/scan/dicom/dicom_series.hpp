// From the headers of DICOM files to the slices of one volume.
#pragma once

#include <vector>

#include "io/scan/dicom/plugin/plugin.hpp"
#include "io/scan/slices/slice_options.hpp"

namespace voxphys {

struct DicomFile {
  Path path;
  DicomHeader header;
};

struct DicomSlice {
  const DicomFile* file;
  std::int64_t frame_index;
  DicomFrame frame;

  /// What messages call it.
  std::string name() const;
};

/// The files of the one series, without the localizers and pictures that accompany it. They agree
/// in the size and type of their frames.
std::vector<DicomFile> choose_series(const Path& path, std::vector<DicomFile> images,
                                     const SliceOptions& options, std::vector<std::string>& notes);

/// Refuses slices that are no scan's, or that differ in orientation, pixel size or unit.
void check_slices(const std::vector<DicomSlice>& slices);

}  // namespace voxphys
