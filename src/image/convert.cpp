#include "image/convert.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "image/slabs.hpp"
#include "voxphys/array.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

class Redescribed final : public DescribedSource {
 public:
  Redescribed(std::unique_ptr<VolumeSource> source, VolumeInfo info)
      : DescribedSource(std::move(info)), source_(std::move(source)) {}

  void read(std::int64_t z, std::span<std::byte> slab) override { source_->read(z, slab); }

 private:
  std::unique_ptr<VolumeSource> source_;
};

template <class T>
void load(const T* from, LinearMap map, std::span<double> to) {
#pragma omp simd
  for (std::size_t i = 0; i < to.size(); ++i) to[i] = map(from[i]);
}

template <class T>
void store(std::span<const double> from, VoxelType type, T* to) {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::is_integer) {
    for (const double value : from) {
      if (!(value > Limits::min() - 0.5 && value < Limits::max() + 0.5)) {
        throw InputError("the value {} does not fit the type {}", value, type_name(type));
      }
    }
  }
#pragma omp simd
  for (std::size_t i = 0; i < from.size(); ++i) {
    to[i] = static_cast<T>(Limits::is_integer ? from[i] + std::copysign(0.5, from[i]) : from[i]);
  }
}

class Converted final : public DescribedSource {
 public:
  Converted(std::unique_ptr<VolumeSource> source, VoxelType type, LinearMap map)
      : DescribedSource(source->info()), source_(std::move(source)), map_(map) {
    info_.type = type;
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    stored_.resize(slices_in(slab) * source_->info().slice_bytes());
    source_->read(z, stored_);
    const std::int64_t count = slices_in(slab) * info_.geometry.slice_voxels();
    parallel_pieces(count, [&](std::int64_t begin, std::int64_t end) {
      std::array<double, 1024> buffer;
      for (std::int64_t at = begin; at < end; at += std::ssize(buffer)) {
        const std::span values(buffer.data(), std::min(std::ssize(buffer), end - at));
        visit_type(source_->info().type,
                   [&]<class T>(T) { load(&voxels_of<T>(stored_)[at], map_, values); });
        visit_type(info_.type, [&]<class T>(T) {
          store(values, info_.type, &writable_voxels_of<T>(slab)[at]);
        });
      }
    });
  }

 private:
  std::unique_ptr<VolumeSource> source_;
  LinearMap map_;
  Array<std::byte> stored_;
};

}  // namespace

std::unique_ptr<VolumeSource> redescribed(std::unique_ptr<VolumeSource> source, VolumeInfo info) {
  return std::make_unique<Redescribed>(std::move(source), std::move(info));
}

std::unique_ptr<VolumeSource> converted(std::unique_ptr<VolumeSource> source, VoxelType type,
                                        LinearMap map) {
  if (type == source->info().type && map.is_identity()) return source;
  return std::make_unique<Converted>(std::move(source), type, map);
}

std::unique_ptr<VolumeSource> rescaled(std::unique_ptr<VolumeSource> source, LinearMap map) {
  if (map.is_identity()) return source;
  const VoxelType type = source->info().type;
  const bool narrow = voxel_bytes(type) <= 2 || type == VoxelType::kFloat32;
  return converted(std::move(source), narrow ? VoxelType::kFloat32 : VoxelType::kFloat64, map);
}

}  // namespace voxphys
