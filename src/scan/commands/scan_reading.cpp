// The part of scan/commands/scan.hpp that says how a file is read.
#include "scan/commands/scan.hpp"

namespace voxphys {

OptionList describe(ReadOptions& options) {
  Option type = option("raw_type", options.raw_type, "", "The type of a raw file's voxels");
  type.choices.assign(kTypeNames.begin(), kTypeNames.end());
  Option order = option("raw_byte_order", options.raw_byte_order, "",
                        "The byte order of a raw file; little unless given");
  order.choices = {"little", "big"};
  return grouped(
      "Reading the scan",
      {
          option("series", options.slices.series, "N",
                 "The number of a DICOM series, or of an image in an OME-TIFF"),
          choice("white_is_zero", options.slices.white_is_zero, {"auto", "keep", "invert"},
                 "What to do with a TIFF or DICOM that shows its lowest value as white"),
          option("data_set", options.data_set, "NAME",
                 "Which array to read, where an HDF5 or VTK file holds several"),
          option("raw_shape", options.raw_shape, "X,Y,Z",
                 "Read the file as bare voxels of this shape, with x running fastest")
              .within(kPositive),
          type,
          order,
          option("raw_offset", options.raw_offset, "BYTES",
                 "The length of a raw file's header, which is skipped")
              .within(kNotNegative),
      });
}

}  // namespace voxphys
