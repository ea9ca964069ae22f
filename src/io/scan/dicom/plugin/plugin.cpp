#include "io/scan/dicom/plugin/plugin.hpp"

#include <gdcmImageReader.h>

#include <cmath>

#include "io/file/file.hpp"
#include "io/scan/dicom/plugin/attributes.hpp"
#include "io/scan/header.hpp"

namespace voxphys {
namespace {

using gdcm::Tag;

// The attributes that are read, under their keywords in the standard.
// NOLINTBEGIN(bugprone-throwing-static-initialization): a Tag only stores its two numbers
const Tag kMediaStorageSopClassUid(0x0002, 0x0002);
const Tag kImageType(0x0008, 0x0008);
const Tag kSopClassUid(0x0008, 0x0016);
const Tag kModality(0x0008, 0x0060);
const Tag kManufacturer(0x0008, 0x0070);
const Tag kCodeValue(0x0008, 0x0100);
const Tag kSliceThickness(0x0018, 0x0050);
const Tag kEchoNumbers(0x0018, 0x0086);
const Tag kSpacingBetweenSlices(0x0018, 0x0088);
const Tag kGantryDetectorTilt(0x0018, 0x1120);
const Tag kImagerPixelSpacing(0x0018, 0x1164);
const Tag kSeriesInstanceUid(0x0020, 0x000e);
const Tag kSeriesNumber(0x0020, 0x0011);
const Tag kAcquisitionNumber(0x0020, 0x0012);
const Tag kInstanceNumber(0x0020, 0x0013);
const Tag kImagePositionPatient(0x0020, 0x0032);
const Tag kImageOrientationPatient(0x0020, 0x0037);
const Tag kTemporalPositionIdentifier(0x0020, 0x0100);
const Tag kTemporalPositionIndex(0x0020, 0x9128);
const Tag kSamplesPerPixel(0x0028, 0x0002);
const Tag kPhotometricInterpretation(0x0028, 0x0004);
const Tag kNumberOfFrames(0x0028, 0x0008);
const Tag kRows(0x0028, 0x0010);
const Tag kColumns(0x0028, 0x0011);
const Tag kPixelSpacing(0x0028, 0x0030);
const Tag kBitsAllocated(0x0028, 0x0100);
const Tag kBitsStored(0x0028, 0x0101);
const Tag kHighBit(0x0028, 0x0102);
const Tag kPixelRepresentation(0x0028, 0x0103);
const Tag kPixelPaddingValue(0x0028, 0x0120);
const Tag kPixelPaddingRangeLimit(0x0028, 0x0121);
const Tag kRescaleIntercept(0x0028, 0x1052);
const Tag kRescaleSlope(0x0028, 0x1053);
const Tag kRescaleType(0x0028, 0x1054);
const Tag kModalityLutSequence(0x0028, 0x3000);
const Tag kMeasurementUnitsCodeSequence(0x0040, 0x08ea);
const Tag kRealWorldValueMappingSequence(0x0040, 0x9096);
const Tag kRealWorldValueIntercept(0x0040, 0x9224);
const Tag kRealWorldValueSlope(0x0040, 0x9225);
const Tag kSegmentSequence(0x0062, 0x0002);
const Tag kDoseGridScaling(0x3004, 0x000e);
const Tag kSharedFunctionalGroupsSequence(0x5200, 0x9229);
const Tag kPerFrameFunctionalGroupsSequence(0x5200, 0x9230);
const Tag kFloatPixelData(0x7fe0, 0x0008);
const Tag kDoubleFloatPixelData(0x7fe0, 0x0009);
const Tag kPixelData(0x7fe0, 0x0010);
// NOLINTEND(bugprone-throwing-static-initialization)

void require(bool holds) {
  if (!holds) throw std::runtime_error("corrupt");
}

/// Stops at the first byte of the pixels.
void read_up_to_pixels(gdcm::Reader& reader, const Path& path) {
  reader.SetFileName(path.c_str());
  require(reader.ReadUpToTag(kPixelData, {kPixelData}));
}

/// What holds for all frames of a file.
DicomAttributes shared_attributes(const gdcm::Reader& reader) {
  const DicomAttributes file(reader.GetFile().GetDataSet());
  return file.with_groups(file.sequence(kSharedFunctionalGroupsSequence), 0);
}

int unsigned_short(const DicomAttributes& attributes, const Tag& tag, int if_absent = 0) {
  return attributes.binary<std::uint16_t>(tag).value_or(if_absent);
}

Index3 frames_shape(const DicomAttributes& attributes) {
  require(attributes.text(kNumberOfFrames).empty() || attributes.number(kNumberOfFrames));
  return {unsigned_short(attributes, kColumns), unsigned_short(attributes, kRows),
          attributes.whole_number(kNumberOfFrames, 1)};
}

double pixel_bytes(const DicomAttributes& attributes) {
  const auto [columns, rows, frames] = frames_shape(attributes);
  return unsigned_short(attributes, kBitsAllocated) / 8.0 * columns * rows * frames;
}

/// Its class counts too, so that a slice which ends before its size does not pass for a report.
bool is_image(const gdcm::File& file, const DicomAttributes& attributes) {
  std::string uid(attributes.text(kSopClassUid));
  if (uid.empty()) uid = DicomAttributes(file.GetHeader()).text(kMediaStorageSopClassUid);
  const gdcm::MediaStorage kind = gdcm::MediaStorage::GetMSType(uid.c_str());
  return unsigned_short(attributes, kRows) > 0 || uid.empty() ||
         (!kind.IsUndefined() && gdcm::MediaStorage::IsImage(kind));
}

void read_rescale(const DicomAttributes& attributes, DicomFrame& frame) {
  if (attributes.sequence(kModalityLutSequence)) frame.obstacle = DicomObstacle::kModalityLut;
  const bool has_slope = !attributes.text(kRescaleSlope).empty();
  const bool has_intercept = !attributes.text(kRescaleIntercept).empty();
  if (!has_slope && !has_intercept) return;
  const auto slope = has_slope ? attributes.number(kRescaleSlope) : 1;
  const auto intercept = has_intercept ? attributes.number(kRescaleIntercept) : 0;
  if (!slope || !intercept || *slope == 0) {
    frame.obstacle = DicomObstacle::kBadRescale;
    return;
  }
  frame.rescale = {*slope, *intercept};
  frame.hounsfield = attributes.text(kRescaleType).empty() ? attributes.holds(kModality, "ct")
                                                           : attributes.holds(kRescaleType, "hu");
}

/// Such a map starts from the stored values, as the rescaling does, so only one can be applied.
void read_real_world_map(const DicomAttributes& attributes, DicomFrame& frame) {
  const DicomSequence maps = attributes.sequence(kRealWorldValueMappingSequence);
  if (!maps) return;
  const DicomAttributes map(maps->GetItem(1).GetNestedDataSet());
  const LinearMap line{map.binary<double>(kRealWorldValueSlope).value_or(0),
                       map.binary<double>(kRealWorldValueIntercept).value_or(0)};
  const LinearMap rescale = frame.rescale.value_or(LinearMap{});
  // The rescaling is decimal text, and so may have fewer digits.
  const auto close = [](double a, double b) { return std::abs(a - b) <= 1e-5 * std::abs(b); };
  const bool same = close(rescale.slope, line.slope) && close(rescale.intercept, line.intercept);
  if (maps->GetNumberOfItems() > 1 || !std::isnormal(line.slope) || !std::isfinite(line(1)) ||
      !(same || rescale.is_identity())) {
    frame.obstacle = DicomObstacle::kRealWorldMap;
    return;
  }
  const DicomSequence unit = map.sequence(kMeasurementUnitsCodeSequence);
  frame.hounsfield =
      unit ? DicomAttributes(unit->GetItem(1).GetNestedDataSet()).holds(kCodeValue, "[hnsf'u]")
           : same && frame.hounsfield;
  frame.rescale = line;
}

DicomFrame frame_of(const DicomAttributes& attributes) {
  DicomFrame frame;
  if (const auto position = attributes.numbers(kImagePositionPatient, 3); !position.empty()) {
    frame.position = triple(position);
  }
  // Some writers fill an unknown orientation with zeros.
  const std::vector<double> cosines = attributes.numbers(kImageOrientationPatient, 6);
  if (!cosines.empty() && triple(cosines) != Vector3{}) {
    frame.axes = {triple(cosines), triple(cosines, 3)};
  }
  if (const auto spacing = attributes.numbers(kPixelSpacing, 2); !spacing.empty()) {
    frame.pixel_height = spacing[0];
    frame.pixel_width = spacing[1];
  }
  read_rescale(attributes, frame);
  read_real_world_map(attributes, frame);
  frame.volume = {attributes.whole_number(kEchoNumbers),
                  attributes.binary<std::int32_t>(kTemporalPositionIndex)
                      .value_or(attributes.whole_number(kTemporalPositionIdentifier)),
                  attributes.whole_number(kAcquisitionNumber)};
  return frame;
}

/// The standard lets its type be that of the pixels, whatever the file calls it.
std::optional<std::array<double, 2>> padding_of(const DicomAttributes& attributes, bool is_signed) {
  const auto value = [&](const Tag& tag) -> std::optional<double> {
    if (is_signed) return attributes.binary<std::int16_t>(tag);
    return attributes.binary<std::uint16_t>(tag);
  };
  const auto first = value(kPixelPaddingValue);
  if (!first) return std::nullopt;
  const double last = value(kPixelPaddingRangeLimit).value_or(*first);
  return std::array{std::min(*first, last), std::max(*first, last)};
}

/// Other makers use the same private group for other things.
DicomScanco scanco_of(const DicomAttributes& attributes) {
  constexpr std::uint16_t kGroup = 0x0029;
  const auto names_scanco = [&](const Tag& tag) {
    return lower_case(attributes.text(tag)).find("scanco") != std::string::npos;
  };
  if (!names_scanco(kManufacturer) && !names_scanco({kGroup, 0x0010})) return {};
  const auto number = [&](std::uint16_t element) {
    return attributes.private_number({kGroup, element});
  };
  const bool has_density = number(0x1004) && number(0x1005);
  return {number(0x1000).value_or(0), has_density ? *number(0x1004) : 0, number(0x1005).value_or(0),
          number(0x1006).value_or(0)};
}

DicomObstacle obstacle_of(const DicomAttributes& attributes) {
  if (attributes.has(kSegmentSequence) || attributes.holds(kModality, "seg")) {
    return DicomObstacle::kSegmentation;
  }
  if (attributes.has(kDoseGridScaling)) return DicomObstacle::kDose;
  const std::string photometric = lower_case(attributes.text(kPhotometricInterpretation));
  if (unsigned_short(attributes, kSamplesPerPixel, 1) != 1 ||
      !(photometric.empty() || photometric.starts_with("monochrome"))) {
    return DicomObstacle::kColour;
  }
  if (attributes.has(kFloatPixelData) || attributes.has(kDoubleFloatPixelData)) {
    return DicomObstacle::kFloatPixels;
  }
  return attributes.holds(kImageType, "mosaic") ? DicomObstacle::kMosaic : DicomObstacle::kNone;
}

DicomHeader header_of(const DicomAttributes& attributes) {
  DicomHeader header;
  header.image = true;
  header.localizer = attributes.holds(kImageType, "localizer");
  header.series = std::hash<std::string_view>{}(attributes.text(kSeriesInstanceUid));
  header.series_number = attributes.whole_number(kSeriesNumber);
  header.instance_number = attributes.whole_number(kInstanceNumber);
  header.shape = frames_shape(attributes);
  header.bits_allocated = unsigned_short(attributes, kBitsAllocated);
  header.bits_stored = unsigned_short(attributes, kBitsStored, header.bits_allocated);
  if (header.bits_stored < header.bits_allocated) {
    header.low_bit =
        unsigned_short(attributes, kHighBit, header.bits_stored - 1) + 1 - header.bits_stored;
  }
  header.is_signed = unsigned_short(attributes, kPixelRepresentation) == 1;
  header.white_is_zero = attributes.holds(kPhotometricInterpretation, "monochrome1");
  header.padding = padding_of(attributes, header.is_signed);
  header.scanco = scanco_of(attributes);
  header.thickness = attributes.number(kSliceThickness).value_or(0);
  header.slice_step = attributes.number(kSpacingBetweenSlices).value_or(0);
  header.imager_spacing = attributes.has(kImagerPixelSpacing);
  if (!attributes.holds(kImageType, "derived")) {
    header.gantry_tilt = attributes.number(kGantryDetectorTilt).value_or(0);
  }
  header.first_frame = frame_of(attributes);
  if (const DicomObstacle obstacle = obstacle_of(attributes); obstacle != DicomObstacle::kNone) {
    header.first_frame.obstacle = obstacle;
  }
  return header;
}

/// GDCM would fill in what a truncated file lacks.
void locate_pixels(const gdcm::Reader& reader, const Path& path, double bytes,
                   DicomHeader& header) {
  using Syntax = gdcm::TransferSyntax;
  const Syntax& syntax = reader.GetFile().GetHeader().GetDataSetTransferSyntax();
  InputFile file(path);
  constexpr double kBestRatio = 32768;
  require(bytes > 0 && bytes <= kBestRatio * file.capacity() && header.shape[2] <= file.capacity());
  if (syntax.IsEncoded()) return;
  const auto offset = static_cast<std::int64_t>(reader.GetStreamCurrentPosition());
  if (syntax.IsEncapsulated()) {
    const std::int64_t tail = std::min<std::int64_t>(file.capacity() - offset, 4096);
    const std::string_view delimiter("\xfe\xff\xdd\xe0\0\0\0\0", 8);
    return require(file.block(file.capacity() - tail, tail).find(delimiter) != std::string::npos);
  }
  file.require(offset, static_cast<std::int64_t>(bytes));
  // Writers disagree on the order of the words in a big-endian pixel of 32 bits.
  require(syntax != Syntax::ExplicitVRBigEndian || header.bits_allocated <= 16);
  if (syntax != Syntax::ImplicitVRLittleEndian && syntax != Syntax::ExplicitVRLittleEndian) return;
  const auto length = load_at<std::uint32_t>(file.block(offset - 4, 4), 0);
  require(length >= bytes && length != UINT32_MAX);
  // A byte may be padding, but a whole further frame is one that the header does not count.
  require(length - bytes < std::max(bytes / header.shape[2], 2.0));
  header.plain_offset = offset;
}

}  // namespace
}  // namespace voxphys

using namespace voxphys;

void voxphys_dicom_header(const Path& path, std::span<std::byte> result) {
  gdcm::Reader reader;
  read_up_to_pixels(reader, path);
  const DicomAttributes shared = shared_attributes(reader);
  DicomHeader header;
  if (is_image(reader.GetFile(), shared)) {
    header = header_of(shared.with_groups(shared.sequence(kPerFrameFunctionalGroupsSequence), 0));
    DicomObstacle& obstacle = header.first_frame.obstacle;
    if (obstacle == DicomObstacle::kNone) locate_pixels(reader, path, pixel_bytes(shared), header);
    // Whether a decoder shifts such bits down depends on the codec.
    if (obstacle == DicomObstacle::kNone && header.low_bit != 0 &&
        (!header.plain_offset || header.low_bit < 0 ||
         header.low_bit + header.bits_stored > header.bits_allocated)) {
      obstacle = DicomObstacle::kHighBit;
    }
  }
  std::memcpy(result.data(), &header, sizeof(header));
}

void voxphys_dicom_frames(const Path& path, std::span<std::byte> result) {
  gdcm::Reader reader;
  read_up_to_pixels(reader, path);
  const DicomAttributes shared = shared_attributes(reader);
  const DicomSequence groups = shared.sequence(kPerFrameFunctionalGroupsSequence);
  for (std::size_t i = 0; i < result.size() / sizeof(DicomFrame); ++i) {
    const DicomFrame frame = frame_of(shared.with_groups(groups, i));
    std::memcpy(&result[i * sizeof(frame)], &frame, sizeof(frame));
  }
}

void voxphys_dicom_pixels(const Path& path, std::span<std::byte> result) {
  gdcm::ImageReader reader;
  reader.SetFileName(path.c_str());
  require(reader.Read());
  const double bytes = pixel_bytes(DicomAttributes(reader.GetFile().GetDataSet()));
  require(reader.GetImage().GetBufferLength() == bytes && bytes <= result.size() &&
          reader.GetImage().GetBuffer(reinterpret_cast<char*>(result.data())));
}
