#include "image/filter.hpp"

#include <algorithm>
#include <cstring>

#include "core/memory.hpp"
#include "core/threads.hpp"
#include "image/convert.hpp"
#include "image/slabs.hpp"
#include "image/slice_window.hpp"
#include "image/taps.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

/// to[x] = the sum over i of weights[i] * line(i)[x], with 32 sums at a time in registers.
template <class Line>
void weighted_sum(const std::vector<float>& weights, const Line& line, std::span<float> to) {
  using Four = float __attribute__((vector_size(16)));
  std::size_t x = 0;
  for (; x + 32 <= to.size(); x += 32) {
    std::array<Four, 8> sums{};
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const float* from = line(i) + x;
#pragma GCC unroll 8
      for (std::size_t part = 0; part < 8; ++part) {
        Four values;
        std::memcpy(&values, from + 4 * part, sizeof(values));
        sums[part] += weights[i] * values;
      }
    }
#pragma GCC unroll 8
    for (std::size_t part = 0; part < 8; ++part) std::memcpy(&to[x + 4 * part], &sums[part], 16);
  }
  for (; x < to.size(); ++x) {
    float sum = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) sum += weights[i] * line(i)[x];
    to[x] = sum;
  }
}

/// Moves a window over the source, and has each slice made from it.
class Filtered : public DescribedSource {
 public:
  Filtered(std::unique_ptr<VolumeSource> source, std::array<LineTaps, 3> taps, const Vector3& ratio)
      : DescribedSource(source->info()),
        taps_(std::move(taps)),
        old_shape_(shape()),
        window_(std::move(source)) {
    Geometry& geometry = info_.geometry;
    geometry.origin =
        geometry.position({(ratio[0] - 1) / 2, (ratio[1] - 1) / 2, (ratio[2] - 1) / 2});
    for (int axis = 0; axis < 3; ++axis) {
      geometry.shape[axis] = std::ssize(taps_[axis]);
      if (geometry.voxel_size) (*geometry.voxel_size)[axis] *= ratio[axis];
    }
    info_.type = VoxelType::kFloat32;
    const std::size_t old_bytes = sizeof(float) * old_shape_[0] * old_shape_[1];
    depth_ =
        slab_depth(std::max<std::size_t>(info_.slice_bytes(), old_bytes * std::max(ratio[2], 1.0)));
    const double held = taps_[2][shape()[2] / 2].weights.size() + depth_ * (ratio[2] + 1);
    require_memory(held * old_bytes + 1.0 * depth_ * info_.slice_bytes(), "Filtering the scan",
                   "Crop it.");
  }

  void read(std::int64_t z, std::span<std::byte> slab) final {
    const std::int64_t count = info_.geometry.slice_voxels();
    for (std::int64_t done = 0; done < slices_in(slab); done += depth_) {
      const auto taps =
          std::span(taps_[2]).subspan(z + done, std::min(depth_, slices_in(slab) - done));
      window_.move_to(taps.front().first, taps.back().end());
      parallel_for(std::ssize(taps), [&](std::int64_t k) {
        std::vector<const float*> slices;
        for (auto old = taps[k].first; old < taps[k].end(); ++old)
          slices.push_back(window_.slice(old));
        make_slice(slices, taps[k].weights,
                   writable_voxels_of<float>(slab).subspan((done + k) * count, count));
      });
    }
  }

 protected:
  virtual void make_slice(const std::vector<const float*>& slices,
                          const std::vector<float>& weights, std::span<float> slice) const = 0;

  std::array<LineTaps, 3> taps_;
  Index3 old_shape_;

 private:
  SliceWindow window_;
  std::int64_t depth_;
};

class Blended final : public Filtered {
 public:
  Blended(std::unique_ptr<VolumeSource> source, std::array<LineTaps, 3> taps, const Vector3& ratio)
      : Filtered(std::move(source), std::move(taps), ratio),
        same_begin_(shape()[0] / 2),
        same_end_(same_begin_ + 1) {
    const auto shifted = [&](std::int64_t x) {
      return taps_[0][x].weights == taps_[0][x - 1].weights &&
             taps_[0][x].first == taps_[0][x - 1].first + 1;
    };
    while (same_begin_ > 0 && shifted(same_begin_)) --same_begin_;
    while (same_end_ < shape()[0] && shifted(same_end_)) ++same_end_;
  }

 private:
  /// Rows are blended along z just before y needs them, into a ring that stays in cache.
  void make_slice(const std::vector<const float*>& slices, const std::vector<float>& weights,
                  std::span<float> slice) const override {
    const std::int64_t width = old_shape_[0];
    std::int64_t ring_rows = 0;
    for (const Taps& taps : taps_[1]) ring_rows = std::max(ring_rows, std::ssize(taps.weights));
    Array<float> ring(ring_rows * width);
    Array<float> row(width);
    std::vector<const float*> rows(ring_rows);
    for (std::int64_t y = 0, next = 0; y < shape()[1]; ++y) {
      const Taps& taps = taps_[1][y];
      for (; next < taps.end(); ++next) {
        weighted_sum(
            weights, [&](std::size_t i) { return slices[i] + next * width; },
            std::span(ring).subspan(next % ring_rows * width, width));
      }
      for (auto old = taps.first; old < taps.end(); ++old) {
        rows[old - taps.first] = &ring[old % ring_rows * width];
      }
      weighted_sum(taps.weights, [&](std::size_t i) { return rows[i]; }, row);
      blend_row(row.data(), slice.subspan(y * shape()[0], shape()[0]));
    }
  }

  void blend_row(const float* old, std::span<float> row) const {
    for (std::int64_t x = 0, count = 0; x < shape()[0]; x += count) {
      const Taps& taps = taps_[0][x];
      count = x == same_begin_ ? same_end_ - x : 1;
      weighted_sum(
          taps.weights, [&](std::size_t i) { return old + taps.first + i; }, row.subspan(x, count));
    }
  }

  /// The run of x whose taps are one set, moved on by a voxel each time.
  std::int64_t same_begin_;
  std::int64_t same_end_;
};

class Ballot {
 public:
  void add(float label, float weight) {
    if (label == 0) return;
    const auto same = [&](const auto& each) { return each.first == label; };
    const auto found = std::find_if(votes_.begin(), votes_.end(), same);
    (found == votes_.end() ? votes_.emplace_back(label, 0.0F) : *found).second += weight;
  }

  /// Gives the winner, and starts over.
  float close(bool first_is_set) {
    constexpr float kTie = 1e-4F;
    float total = 0;
    std::pair<float, float> best{0, 0};
    for (const auto& vote : votes_) {
      total += vote.second;
      if (vote.second > best.second) best = vote;
    }
    votes_.clear();
    return total > (first_is_set ? 0.5F - kTie : 0.5F + kTie) ? best.first : 0;
  }

 private:
  std::vector<std::pair<float, float>> votes_;
};

class Voted final : public Filtered {
 public:
  using Filtered::Filtered;

 private:
  void make_slice(const std::vector<const float*>& slices, const std::vector<float>& weights,
                  std::span<float> slice) const override {
    Ballot ballot;
    float* voxel = slice.data();
    for (const Taps& y : taps_[1]) {
      for (const Taps& x : taps_[0]) {
        const std::int64_t corner = y.first * old_shape_[0] + x.first;
        for (std::size_t k = 0; k < slices.size(); ++k) {
          for (std::size_t j = 0; j < y.weights.size(); ++j) {
            const float* row = slices[k] + corner + j * old_shape_[0];
            for (std::size_t i = 0; i < x.weights.size(); ++i) {
              ballot.add(row[i], weights[k] * y.weights[j] * x.weights[i]);
            }
          }
        }
        *voxel++ = ballot.close(slices[0][corner] != 0);
      }
    }
  }
};

void check_growth(const Geometry& geometry, const Vector3& ratio) {
  // Sixteen times finer along every axis shows nothing new, and comes from a mistaken unit.
  constexpr double kMaxGrowth = 16 * 16 * 16;
  constexpr double kAlwaysAllowed = 512.0 * 512 * 512;
  const double growth = 1 / (ratio[0] * ratio[1] * ratio[2]);
  const double voxels = growth * geometry.voxels();
  if ((growth > kMaxGrowth && voxels > kAlwaysAllowed) || (growth > 1 && voxels > kMaxNewVoxels)) {
    throw InputError(
        "resampling would make {:.3g} voxels of {}. The limit is {} times as many, and {:.2g} in "
        "all. Check that the new voxel size is in mm, or crop the scan",
        voxels, geometry.voxels(), kMaxGrowth, kMaxNewVoxels);
  }
}

template <class Filter>
std::unique_ptr<VolumeSource> on_new_grid(std::unique_ptr<VolumeSource> source,
                                          const Vector3& ratio) {
  check_growth(source->info().geometry, ratio);
  std::array<LineTaps, 3> taps;
  for (int axis = 0; axis < 3; ++axis) {
    taps[axis] = resampling_taps(source->info().geometry.shape[axis], ratio[axis]);
  }
  return std::make_unique<Filter>(std::move(source), std::move(taps), ratio);
}

}  // namespace

std::unique_ptr<VolumeSource> smoothed(std::unique_ptr<VolumeSource> source, const Vector3& sigma,
                                       const Index3& support) {
  std::array<LineTaps, 3> taps;
  for (int axis = 0; axis < 3; ++axis) {
    taps[axis] = gaussian_taps(source->info().geometry.shape[axis], sigma[axis], support[axis]);
  }
  return std::make_unique<Blended>(std::move(source), std::move(taps), Vector3{1, 1, 1});
}

std::unique_ptr<VolumeSource> resampled(std::unique_ptr<VolumeSource> source,
                                        const Vector3& ratio) {
  return on_new_grid<Blended>(std::move(source), ratio);
}

std::unique_ptr<VolumeSource> resampled_labels(std::unique_ptr<VolumeSource> source,
                                               const Vector3& ratio) {
  const VoxelType type = source->info().type;
  return converted(on_new_grid<Voted>(std::move(source), ratio), type);
}

}  // namespace voxphys
