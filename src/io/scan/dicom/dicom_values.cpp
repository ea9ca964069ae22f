#include "io/scan/dicom/dicom_values.hpp"

#include <algorithm>
#include <cmath>

#include "image/slabs.hpp"
#include "io/scan/scanco/scanco_log.hpp"

namespace voxphys {
namespace {

VoxelType stored_type_of(const DicomFile& file) {
  const DicomHeader& header = file.header;
  if (header.bits_stored >= 1 && header.bits_stored <= header.bits_allocated) {
    if (header.bits_allocated == 8) return header.is_signed ? VoxelType::kInt8 : VoxelType::kUint8;
    if (header.bits_allocated == 16)
      return header.is_signed ? VoxelType::kInt16 : VoxelType::kUint16;
    if (header.bits_allocated == 32)
      return header.is_signed ? VoxelType::kInt32 : VoxelType::kUint32;
  }
  refuse(file.path,
         "its pixels take {} bits in {}, and only 8, 16 or 32 are read. Convert it to NIfTI",
         header.bits_stored, header.bits_allocated);
}

std::array<double, 2> stored_range(const DicomHeader& header) {
  const double count = std::exp2(header.bits_stored);
  const double lowest = header.is_signed ? -count / 2 : 0;
  return {lowest, lowest + count - 1};
}

bool is_inverted(const DicomFile& file, WhiteIsZero choice) {
  if (!file.header.white_is_zero) return false;
  if (choice == WhiteIsZero::kAuto) {
    refuse(file.path, "is MONOCHROME1, which shows its lowest value as white. {}",
           kWhiteIsZeroRemedy);
  }
  return choice == WhiteIsZero::kInvert;
}

/// The bits around the stored ones may hold anything.
template <class Stored>
struct StoredBits {
  explicit StoredBits(const DicomHeader& header)
      : spare(8 * sizeof(Stored) - header.bits_stored), above(spare - header.low_bit) {}

  Stored operator()(Stored word) const { return static_cast<Stored>(word << above) >> spare; }

  int spare;
  int above;
};

template <class Stored, class T>
void rescale(const Stored* from, StoredBits<Stored> bits, LinearMap map, std::span<T> to) {
#pragma omp simd
  for (std::size_t i = 0; i < to.size(); ++i) to[i] = static_cast<T>(map(bits(from[i])));
}

}  // namespace

DicomValues::DicomValues(const std::vector<DicomSlice>& slices, WhiteIsZero white_is_zero,
                         VolumeInfo& info)
    : stored_type_(stored_type_of(*slices[0].file)),
      range_(stored_range(slices[0].file->header)),
      inverted_(is_inverted(*slices[0].file, white_is_zero)),
      type_(narrowest_type(slices)) {
  info.type = type_;
  info.padding = unite_padding(slices);
  if (!inverted_) info.calibration = calibrate(slices);
}

LinearMap DicomValues::map_of(const DicomSlice& slice) const {
  const LinearMap map = slice.frame.rescale.value_or(LinearMap{});
  return inverted_ ? LinearMap{-map.slope, map(range_[0] + range_[1])} : map;
}

/// The one that holds whatever the rescaling can give.
VoxelType DicomValues::narrowest_type(const std::vector<DicomSlice>& slices) const {
  bool identity = true;
  bool whole = true;
  double largest = 0;
  for (const DicomSlice& slice : slices) {
    const LinearMap map = slice.frame.rescale.value_or(LinearMap{});
    identity = identity && map.is_identity();
    whole =
        whole && map.slope == std::round(map.slope) && map.intercept == std::round(map.intercept);
    largest = std::max({largest, std::abs(map(range_[0])), std::abs(map(range_[1]))});
  }
  if (identity) return stored_type_;
  if (whole && largest <= INT16_MAX) return VoxelType::kInt16;
  if (whole && largest <= INT32_MAX) return VoxelType::kInt32;
  const bool narrow = slices[0].file->header.bits_stored <= 16 && largest < 1e38;
  return narrow ? VoxelType::kFloat32 : VoxelType::kFloat64;
}

/// As convert() gives it, to the last bit. Padding that the stored bits cannot hold is none.
std::optional<std::array<double, 2>> DicomValues::padding_of(const DicomSlice& slice) const {
  const auto& stored = slice.file->header.padding;
  if (!stored || (*stored)[1] < range_[0] || (*stored)[0] > range_[1]) return std::nullopt;
  const auto value = [&](double end) -> double {
    const double exact = map_of(slice)(std::clamp(end, range_[0], range_[1]));
    return type_ == VoxelType::kFloat32 ? static_cast<float>(exact) : exact;
  };
  const double first = value((*stored)[0]);
  const double last = value((*stored)[1]);
  return std::array{std::min(first, last), std::max(first, last)};
}

std::optional<std::array<double, 2>> DicomValues::unite_padding(
    const std::vector<DicomSlice>& slices) {
  const auto first = padding_of(slices[0]);
  const auto same = [&](const DicomSlice& slice) { return padding_of(slice) == first; };
  if (std::all_of(slices.begin(), slices.end(), same)) return first;
  // One slice's padding may be another's tissue, so all of it takes the lowest possible value.
  double lowest = INFINITY;
  for (const DicomSlice& slice : slices) {
    lowest = std::min({lowest, map_of(slice)(range_[0]), map_of(slice)(range_[1])});
  }
  common_padding_ = type_ == VoxelType::kFloat32 ? static_cast<float>(lowest) : lowest;
  return std::array{*common_padding_, *common_padding_};
}

Calibration DicomValues::calibrate(const std::vector<DicomSlice>& slices) const {
  const DicomScanco& scanco = slices[0].file->header.scanco;
  const LinearMap rescale = map_of(slices[0]);
  const auto same = [&](const DicomSlice& slice) {
    return slice.file->header.scanco == scanco && map_of(slice).slope == rescale.slope &&
           map_of(slice).intercept == rescale.intercept;
  };
  Calibration calibration;
  if (std::all_of(slices.begin(), slices.end(), same)) {
    calibration = calibration_of({.mu_scaling = scanco.mu_scaling,
                                  .density_slope = scanco.density_slope,
                                  .density_intercept = scanco.density_intercept,
                                  .mu_water = scanco.mu_water});
  }
  // Scanco's constants start from the stored values, and the volume holds the rescaled ones.
  for (auto* map : {&calibration.attenuation, &calibration.hounsfield, &calibration.density}) {
    if (*map) *map = LinearMap{(*map)->slope / rescale.slope, (**map)(rescale.inverse(0))};
  }
  // Where Scanco's constants give Hounsfield units, a rescaling that changes nothing does not.
  if (slices[0].frame.hounsfield && !(calibration.attenuation && rescale.is_identity())) {
    calibration.hounsfield = LinearMap{};
  }
  return calibration;
}

void DicomValues::convert(const DicomSlice& slice, const std::byte* stored,
                          std::span<std::byte> values) const {
  const DicomHeader& header = slice.file->header;
  if (type_ == stored_type_ && map_of(slice).is_identity() && !common_padding_ &&
      header.bits_stored == header.bits_allocated) {
    std::copy_n(stored, values.size(), values.begin());
    return;
  }
  visit_type(type_, [&]<class T>(T) {
    const std::span<T> to = writable_voxels_of<T>(values);
    visit_type(stored_type_, [&]<class Stored>(Stored) {
      if constexpr (std::is_integral_v<Stored>) {
        rescale(reinterpret_cast<const Stored*>(stored), StoredBits<Stored>(header), map_of(slice),
                to);
      }
    });
    if (!common_padding_) return;
    const auto padding = padding_of(slice);
    if (!padding) return;
    const auto pads = [ends = *padding](T value) { return value >= ends[0] && value <= ends[1]; };
    std::replace_if(to.begin(), to.end(), pads, static_cast<T>(*common_padding_));
  });
}

}  // namespace voxphys
