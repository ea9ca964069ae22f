// From the stored bits of DICOM pixels to a volume's values and their calibration.
#pragma once

#include "io/scan/dicom/dicom_series.hpp"

namespace voxphys {

class DicomValues {
 public:
  /// Sets the type, calibration and padding in `info`.
  DicomValues(const std::vector<DicomSlice>& slices, WhiteIsZero white_is_zero, VolumeInfo& info);

  VoxelType stored_type() const { return stored_type_; }

  /// Fills `values` from the pixels of one slice.
  void convert(const DicomSlice& slice, const std::byte* stored, std::span<std::byte> values) const;

 private:
  LinearMap map_of(const DicomSlice& slice) const;
  VoxelType narrowest_type(const std::vector<DicomSlice>& slices) const;
  std::optional<std::array<double, 2>> padding_of(const DicomSlice& slice) const;
  std::optional<std::array<double, 2>> unite_padding(const std::vector<DicomSlice>& slices);
  Calibration calibrate(const std::vector<DicomSlice>& slices) const;

  VoxelType stored_type_;
  /// The lowest and highest value that the stored bits can hold.
  std::array<double, 2> range_;
  bool inverted_;
  VoxelType type_;
  /// What padding becomes where the slices differ in its value.
  std::optional<double> common_padding_;
};

}  // namespace voxphys
