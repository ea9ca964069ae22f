// The part of jobs/scan.hpp that says how a file is read.
#include "jobs/scan.hpp"

namespace voxphys {

OptionList describe(ReadOptions& options) {
  return grouped("Reading the scan",
                 {option("series", options.slices.series, "N",
                         "The number of a DICOM series, or of an image in an OME-TIFF"),
                  choice("white_is_zero", options.slices.white_is_zero, {"auto", "keep", "invert"},
                         "What to do with a TIFF or DICOM that shows its lowest value as white")});
}

}  // namespace voxphys
