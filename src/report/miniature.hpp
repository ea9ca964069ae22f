// A field reduced to what pictures can show, in memory that does not grow with the scan.
#pragma once

#include "image/components.hpp"
#include "report/chart.hpp"
#include "report/colour_scale.hpp"

namespace voxphys {

/// Takes the float32 slices of a volume of the mask's shape, and keeps a colour code for each
/// block of voxels in the box. Blocks are single voxels where the limits allow.
class Miniature final : public VolumeSink {
 public:
  /// Empty blocks on every side, so that neighbours can be read unchecked.
  static constexpr int kMargin = 2;

  /// The mask says where the field is defined. It must last until the last slice is in.
  Miniature(const Mask& cells, const Box& box, const Vector3& voxel_size, ColourScale scale,
            std::int64_t max_blocks = std::int64_t{1} << 25);

  void write(std::span<const std::byte> slab) override;
  void finish() override {}

  const ColourScale& scale() const { return scale_; }
  /// The size of the box, in mm.
  const Vector3& size() const { return size_; }
  /// The shape of the box, in blocks.
  const Index3& shape() const { return shape_; }
  /// The voxels along a side of a block.
  std::int64_t factor() const { return factor_; }
  /// The index in the scan of a block's first voxel.
  std::int64_t first_voxel(int axis, std::int64_t block) const {
    return box_.low[axis] + block * factor_;
  }
  /// The blocks that are not empty.
  std::int64_t filled() const;
  /// The slice across an axis that has half of those on either side.
  std::int64_t middle(int axis) const;

  /// Neighbouring blocks lie strides() apart.
  const std::uint8_t* codes(const Index3& block) const { return &codes_[offset(block)]; }
  const Index3& strides() const { return strides_; }

  /// The percentage of all voxels in each bin, unreduced, to a quarter past the scale's end.
  Series histogram() const;
  /// The percentage that lies beyond the last bin.
  double percent_beyond() const;

 private:
  struct Sum {
    double total = 0;
    std::int64_t voxels = 0;
  };
  static constexpr int kScaleBins = 48;
  static constexpr int kBins = 60;

  std::int64_t offset(const Index3& block) const {
    return block[0] + kMargin + (block[1] + kMargin) * strides_[1] +
           (block[2] + kMargin) * strides_[2];
  }
  void fill(const Index3& block, double value);
  void add_slice(const float* values);
  void close_layer(std::int64_t layer);

  const Mask& cells_;
  Box box_;
  ColourScale scale_;
  Vector3 size_{};
  std::int64_t factor_ = 0;
  Index3 shape_{};
  Index3 strides_{};
  Array<std::uint8_t> codes_;
  std::vector<Sum> layer_;
  std::int64_t z_ = 0;
  std::array<std::vector<std::int64_t>, 3> filled_by_slice_;
  std::int64_t voxels_ = 0;
  std::array<std::int64_t, kBins + 1> bins_{};
};

}  // namespace voxphys
