#include "image/select.hpp"

#include <algorithm>
#include <cmath>

#include "core/threads.hpp"
#include "image/reslice.hpp"
#include "image/slabs.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

bool is_floating(VoxelType type) {
  return type == VoxelType::kFloat32 || type == VoxelType::kFloat64;
}

class Cropped final : public DescribedSource {
 public:
  Cropped(std::unique_ptr<VolumeSource> source, const Index3& begin, const Index3& end)
      : DescribedSource(source->info()), source_(std::move(source)), begin_(begin) {
    info_.geometry.origin =
        info_.geometry.position({1.0 * begin[0], 1.0 * begin[1], 1.0 * begin[2]});
    info_.geometry.shape = {end[0] - begin[0], end[1] - begin[1], end[2] - begin[2]};
    // A part has a place in the whole, even if it starts at the first voxel.
    info_.positioned = info_.positioned || shape() != source_->info().geometry.shape;
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    const VolumeInfo& whole = source_->info();
    const std::size_t bytes = voxel_bytes(info_.type);
    const std::int64_t depth = slab_depth(whole.slice_bytes());
    for (std::int64_t done = 0; done < slices_in(slab); done += depth) {
      const std::int64_t count = std::min(depth, slices_in(slab) - done);
      slices_.resize(count * whole.slice_bytes());
      source_->read(begin_[2] + z + done, slices_);
      parallel_for(count, [&](std::int64_t k) {
        for (std::int64_t y = 0; y < shape()[1]; ++y) {
          const std::int64_t row = k * whole.geometry.shape[1] + begin_[1] + y;
          std::copy_n(&slices_[(row * whole.geometry.shape[0] + begin_[0]) * bytes],
                      shape()[0] * bytes,
                      &slab[((done + k) * shape()[1] + y) * shape()[0] * bytes]);
        }
      });
    }
  }

 private:
  std::unique_ptr<VolumeSource> source_;
  Index3 begin_;
  Array<std::byte> slices_;
};

class WholeLabels final : public DescribedSource {
 public:
  explicit WholeLabels(std::unique_ptr<VolumeSource> source)
      : DescribedSource(source->info()), source_(std::move(source)) {}

  void read(std::int64_t z, std::span<std::byte> slab) override {
    source_->read(z, slab);
    if (info_.type == VoxelType::kFloat32) return round_near(writable_voxels_of<float>(slab));
    round_near(writable_voxels_of<double>(slab));
  }

 private:
  template <class T>
  static void round_near(std::span<T> voxels) {
    // Scaling labels up to 2,600 into 16 bits, or up to 10 into 8 bits, moves them by no more.
    constexpr T kScalingError = 0.02;
    parallel_pieces(std::ssize(voxels), [&](std::int64_t begin, std::int64_t end) {
      for (T& voxel : voxels.subspan(begin, end - begin)) {
        const T whole = std::rint(voxel);
        if (std::abs(voxel - whole) < kScalingError) voxel = whole;
      }
    });
  }

  std::unique_ptr<VolumeSource> source_;
};

class CheckedLabels final : public DescribedSource {
 public:
  CheckedLabels(std::unique_ptr<VolumeSource> source, std::string name)
      : DescribedSource(source->info()), source_(std::move(source)), name_(std::move(name)) {}

  void read(std::int64_t z, std::span<std::byte> slab) override {
    source_->read(z, slab);
    if (info_.type == VoxelType::kFloat32) return check(voxels_of<float>(slab));
    check(voxels_of<double>(slab));
  }

 private:
  template <class T>
  void check(std::span<const T> voxels) const {
    parallel_pieces(std::ssize(voxels), [&](std::int64_t begin, std::int64_t end) {
      for (const T voxel : voxels.subspan(begin, end - begin)) {
        if (voxel != std::rint(voxel)) reject(voxel);
      }
    });
  }

  [[noreturn]] void reject(double value) const {
    if (std::isnan(value)) {
      throw InputError(
          "{}: holds NaN, which is neither inside nor outside. Save it with 0 in its place, as "
          "numpy.nan_to_num does",
          name_);
    }
    throw InputError(
        "{}: holds fractions, but masks and regions must hold whole numbers. Make a mask of it "
        "with voxphys convert and `threshold` 0.5, or 0 to keep all that is above 0. Resample "
        "labels by the nearest neighbour",
        name_);
  }

  std::unique_ptr<VolumeSource> source_;
  std::string name_;
};

class WithLabels final : public DescribedSource {
 public:
  WithLabels(std::unique_ptr<VolumeSource> source, std::vector<double> labels)
      : DescribedSource(source->info()), source_(std::move(source)), labels_(std::move(labels)) {
    info_.calibration = {};
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    source_->read(z, slab);
    visit_type(info_.type, [&]<class T>(T) {
      const std::span voxels = writable_voxels_of<T>(slab);
      if constexpr (std::is_floating_point_v<T>) {
        const auto odd = std::ranges::find_if(
            voxels, [](T voxel) { return std::abs(voxel - std::rint(voxel)) > 0; });
        if (odd != voxels.end()) {
          throw InputError("the scan holds {}, which is no label. Select by a threshold", *odd);
        }
      }
      const T zero = std::ranges::count(labels_, 0) > 0 ? stand_in_for_zero(labels_) : 0;
      parallel_each(std::ssize(voxels), [&](std::int64_t i) {
        if (voxels[i] == 0) {
          voxels[i] = zero;
        } else if (std::count(labels_.begin(), labels_.end(), voxels[i]) == 0) {
          voxels[i] = 0;
        }
      });
    });
  }

 private:
  std::unique_ptr<VolumeSource> source_;
  std::vector<double> labels_;
};

class Masked final : public DescribedSource {
 public:
  Masked(std::unique_ptr<VolumeSource> source, Mask region)
      : DescribedSource(source->info()), source_(std::move(source)) {
    info_.region = std::make_shared<Mask>(std::move(region));
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    source_->read(z, slab);
    visit_type(info_.type, [&]<class T>(T) {
      parallel_for(slices_in(slab), [&](std::int64_t k) {
        for (std::int64_t y = 0; y < shape()[1]; ++y) {
          T* row = &writable_voxels_of<T>(slab)[(k * shape()[1] + y) * shape()[0]];
          const std::uint64_t* inside = info_.region->row(y, z + k);
          for (std::uint64_t x = 0, width = shape()[0]; x < width; ++x) {
            row[x] = (inside[x / 64] >> x % 64 & 1) != 0 ? row[x] : 0;
          }
        }
      });
    });
  }

 private:
  std::unique_ptr<VolumeSource> source_;
};

}  // namespace

std::unique_ptr<VolumeSource> cropped(std::unique_ptr<VolumeSource> source, const Index3& begin,
                                      const Index3& end) {
  return std::make_unique<Cropped>(std::move(source), begin, end);
}

std::unique_ptr<VolumeSource> with_whole_labels(std::unique_ptr<VolumeSource> source) {
  if (!is_floating(source->info().type)) return source;
  return std::make_unique<WholeLabels>(std::move(source));
}

std::unique_ptr<VolumeSource> only_whole_labels(std::unique_ptr<VolumeSource> source,
                                                std::string name) {
  if (!is_floating(source->info().type)) return source;
  return std::make_unique<CheckedLabels>(with_whole_labels(std::move(source)), std::move(name));
}

double stand_in_for_zero(const std::vector<double>& labels) {
  int label = 1;
  while (std::ranges::count(labels, label) > 0) ++label;
  return label;
}

std::unique_ptr<VolumeSource> with_labels(std::unique_ptr<VolumeSource> source,
                                          std::vector<double> labels) {
  return std::make_unique<WithLabels>(std::move(source), std::move(labels));
}

std::vector<double> absent_labels(VolumeSource& source, std::vector<double> labels,
                                  Monitor& monitor) {
  if (labels.empty()) return labels;
  for_each_slab(source, monitor, "reading", [&](std::int64_t, std::span<const std::byte> slab) {
    visit_type(source.info().type, [&]<class T>(T) {
      const std::span voxels = voxels_of<T>(slab);
      std::erase_if(labels, [&](double label) {
        return std::find(voxels.begin(), voxels.end(), label) != voxels.end();
      });
    });
    return !labels.empty();
  });
  return labels;
}

Mask transferred(const Mask& mask, const Geometry& from, const Geometry& to) {
  const NearestVoxels nearest(from, to);
  Mask region(to.shape);
  parallel_for(to.shape[2], [&](std::int64_t z) {
    for (std::int64_t y = 0; y < to.shape[1]; ++y) {
      nearest.visit_row(y, z, [&](std::int64_t x, const Index3& old) {
        if (mask.test(old[0], old[1], old[2])) region.set(x, y, z);
      });
    }
  });
  return region;
}

std::unique_ptr<VolumeSource> masked(std::unique_ptr<VolumeSource> source, Mask region) {
  return std::make_unique<Masked>(std::move(source), std::move(region));
}

}  // namespace voxphys
