// What the DICOM plugin exports. GDCM answers many corrupt files with an assertion, so these
// functions are for read_isolated().
#pragma once

#include "image/volume.hpp"
#include "io/bytes.hpp"

namespace voxphys {

/// What the frames of one file may differ in.
struct DicomFrame {
  std::optional<Vector3> position;
  LinearMap rescale;
};

/// What a volume needs of one file, in plain bytes. Nothing in it tells of the patient.
struct DicomHeader {
  /// False for a directory, a report and the like, of which nothing else is set.
  bool image = false;
  /// A hash of the series' UID.
  std::size_t series = 0;
  int series_number = 0;
  int instance_number = 0;

  /// Columns, rows and frames.
  Index3 shape{};
  int samples = 1;
  int bits_allocated = 0;
  int bits_stored = 0;
  bool is_signed = false;
  bool hounsfield = false;
  /// The lowest and highest stored value that mark pixels outside the field of view.
  std::optional<std::array<double, 2>> padding;
  bool oriented = false;
  /// Where plain little-endian pixels start in the file. Empty if they need decoding.
  std::optional<std::int64_t> plain_offset;

  /// In mm, and 0 where the file does not say.
  double pixel_width = 0;
  double pixel_height = 0;
  double thickness = 0;
  double slice_step = 0;
  std::array<Vector3, 2> axes{{{1, 0, 0}, {0, 1, 0}}};
  DicomFrame first_frame;
};

}  // namespace voxphys

extern "C" {
/// Fills one DicomHeader.
void voxphys_dicom_header(const voxphys::Path& path, std::span<std::byte> result);
/// Fills a DicomFrame for each frame.
void voxphys_dicom_frames(const voxphys::Path& path, std::span<std::byte> result);
/// Decodes all frames.
void voxphys_dicom_pixels(const voxphys::Path& path, std::span<std::byte> result);
}
