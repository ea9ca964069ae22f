// What the DICOM plugin exports. GDCM answers many corrupt files with an assertion, so these
// functions are for read_isolated().
#pragma once

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// Why pixels cannot be read as a scan. It counts only if their series is the one to read.
enum class DicomObstacle {
  kNone,
  kColour,
  kSegmentation,
  kDose,
  kMosaic,
  kFloatPixels,
  kHighBit,
  kModalityLut,
  kRealWorldMap,
  kBadRescale,
};

/// What tells apart several volumes in one series. Each is 0 where the file does not say.
struct DicomVolumeKey {
  int echo = 0;
  int time_point = 0;
  int acquisition = 0;
};

/// What the frames of one file may differ in.
struct DicomFrame {
  DicomObstacle obstacle = DicomObstacle::kNone;
  std::optional<Vector3> position;
  /// The directions of a row and of a column.
  std::optional<std::array<Vector3, 2>> axes;
  /// In mm, and 0 where the file does not say.
  double pixel_width = 0;
  double pixel_height = 0;
  std::optional<LinearMap> rescale;
  /// The rescaling gives Hounsfield units.
  bool hounsfield = false;
  DicomVolumeKey volume;
};

/// The calibration in Scanco's private attributes, as ScancoConstants has it.
struct DicomScanco {
  double mu_scaling = 0;
  double density_slope = 0;
  double density_intercept = 0;
  double mu_water = 0;

  bool operator==(const DicomScanco&) const = default;
};

/// What a volume needs of one file, in plain bytes. Nothing in it tells of the patient.
struct DicomHeader {
  /// False for a directory, a report and the like, of which nothing else is set.
  bool image = false;
  bool localizer = false;
  /// A hash of the series' UID.
  std::size_t series = 0;
  int series_number = 0;
  int instance_number = 0;

  /// Columns, rows and frames.
  Index3 shape{};
  int bits_allocated = 0;
  int bits_stored = 0;
  /// The place of the lowest stored bit.
  int low_bit = 0;
  bool is_signed = false;
  /// MONOCHROME1.
  bool white_is_zero = false;
  /// The lowest and highest stored value that mark pixels outside the field of view.
  std::optional<std::array<double, 2>> padding;
  DicomScanco scanco;
  /// Where plain little-endian pixels start in the file. Empty if they need decoding.
  std::optional<std::int64_t> plain_offset;

  /// In mm, and 0 where the file does not say. A negative step runs against the normal.
  double thickness = 0;
  double slice_step = 0;
  /// The file gives the size of the detector's pixels, which is not their size in the object.
  bool imager_spacing = false;
  /// In degrees, and 0 for an image that was derived from the acquired ones.
  double gantry_tilt = 0;
  DicomFrame first_frame;
};

}  // namespace voxphys

extern "C" {
/// Fills one DicomHeader.
void voxphys_dicom_header(const voxphys::Path& path, std::span<std::byte> result);
/// Fills a DicomFrame for each frame.
void voxphys_dicom_frames(const voxphys::Path& path, std::span<std::byte> result);
/// Decodes all frames into the start of the result.
void voxphys_dicom_pixels(const voxphys::Path& path, std::span<std::byte> result);
}
