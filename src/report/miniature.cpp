#include "report/miniature.hpp"

#include <numeric>

namespace voxphys {
namespace {

constexpr std::int64_t kLongestSide = 1000;

}  // namespace

Miniature::Miniature(const Mask& cells, const Box& box, const Vector3& voxel_size,
                     ColourScale scale, std::int64_t max_blocks)
    : cells_(cells), box_(box), scale_(std::move(scale)) {
  do {
    ++factor_;
    for (int axis = 0; axis < 3; ++axis) shape_[axis] = (box.extent(axis) + factor_ - 1) / factor_;
  } while (std::ranges::max(shape_) > kLongestSide ||
           shape_[0] * shape_[1] * shape_[2] > max_blocks);
  for (int axis = 0; axis < 3; ++axis) {
    size_[axis] = voxel_size[axis] * box.extent(axis);
    filled_by_slice_[axis].resize(shape_[axis]);
  }
  strides_ = {1, shape_[0] + 2 * kMargin, (shape_[0] + 2 * kMargin) * (shape_[1] + 2 * kMargin)};
  codes_.assign(strides_[2] * (shape_[2] + 2 * kMargin), 0);
  if (factor_ > 1) layer_.resize(shape_[0] * shape_[1]);
}

void Miniature::write(std::span<const std::byte> slab) {
  const std::size_t slice_bytes = sizeof(float) * cells_.shape()[0] * cells_.shape()[1];
  for (; !slab.empty(); slab = slab.subspan(slice_bytes), ++z_) {
    if (z_ < box_.low[2] || z_ >= box_.high[2]) continue;
    add_slice(reinterpret_cast<const float*>(slab.data()));
    const std::int64_t depth = z_ - box_.low[2];
    if (factor_ > 1 && ((depth + 1) % factor_ == 0 || z_ + 1 == box_.high[2])) {
      close_layer(depth / factor_);
    }
  }
}

void Miniature::fill(const Index3& block, double value) {
  codes_[offset(block)] = scale_.code(value);
  for (int axis = 0; axis < 3; ++axis) ++filled_by_slice_[axis][block[axis]];
}

void Miniature::add_slice(const float* values) {
  const double bins_per_unit = kScaleBins / (scale_.high - scale_.low);
  cells_.for_each_in_slice(z_, [&](std::int64_t x, std::int64_t y) {
    const float value = values[y * cells_.shape()[0] + x];
    const double bin = (value - scale_.low) * bins_per_unit;
    ++bins_[bin > 0 ? static_cast<int>(std::min<double>(bin, kBins)) : 0];
    ++voxels_;
    x -= box_.low[0];
    y -= box_.low[1];
    if (factor_ == 1) {
      fill({x, y, z_ - box_.low[2]}, value);
    } else {
      Sum& sum = layer_[y / factor_ * shape_[0] + x / factor_];
      sum.total += value;
      ++sum.voxels;
    }
  });
}

void Miniature::close_layer(std::int64_t layer) {
  for (std::int64_t i = 0; i < std::ssize(layer_); ++i) {
    const Sum sum = std::exchange(layer_[i], {});
    const Index3 block{i % shape_[0], i / shape_[0], layer};
    std::int64_t room = 1;
    for (int axis = 0; axis < 3; ++axis) {
      room *= std::min(factor_, box_.high[axis] - first_voxel(axis, block[axis]));
    }
    // A majority would lose thin struts, and a single voxel would close the pores.
    if (4 * sum.voxels >= room) fill(block, sum.total / sum.voxels);
  }
}

std::int64_t Miniature::filled() const {
  return std::reduce(filled_by_slice_[0].begin(), filled_by_slice_[0].end());
}

std::int64_t Miniature::middle(int axis) const {
  std::int64_t slice = 0;
  for (std::int64_t left = filled() / 2; slice + 1 < shape_[axis]; ++slice) {
    left -= filled_by_slice_[axis][slice];
    if (left < 0) break;
  }
  return slice;
}

Series Miniature::histogram() const {
  Series bars{.style = Series::kBars};
  for (int bin = 0; bin < kBins; ++bin) {
    bars.x.push_back(scale_.low + (bin + 0.5) * (scale_.high - scale_.low) / kScaleBins);
    bars.y.push_back(100.0 * bins_[bin] / voxels_);
    bars.colours.push_back(palette()[scale_.code(bars.x.back())]);
  }
  return bars;
}

double Miniature::percent_beyond() const {
  return 100.0 * bins_.back() / voxels_;
}

}  // namespace voxphys
