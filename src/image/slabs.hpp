// Passes over a volume in slabs that are small enough to stay in cache.
#pragma once

#include <functional>
#include <string_view>

#include "voxphys/monitor.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// How many slices make a slab: 1 MB or a slice for each thread, up to 64 MB, and at least one.
std::int64_t slab_depth(std::size_t slice_bytes);

/// Fills `floats` from as many voxels of the type, on one thread.
void to_floats(VoxelType type, const std::byte* stored, std::span<float> floats);

/// Fills `slab` with whole slices from `z` on, converted to float.
void read_floats(VolumeSource& source, std::int64_t z, std::span<float> slab);

/// Receives a slab and the index of its first slice, and returns whether to go on.
using SlabVisitor = std::function<bool(std::int64_t, std::span<const std::byte>)>;

/// Reads the source from its first slice on, and reports progress as `stage`.
void for_each_slab(VolumeSource& source, Monitor& monitor, std::string_view stage,
                   const SlabVisitor& visit);

/// Writes all of the source and finishes the sink.
void copy_volume(VolumeSource& source, VolumeSink& sink, Monitor& monitor);

/// Calls `body(begin, end)` on all threads for pieces of a slab's `count` voxels or bytes.
void parallel_pieces(std::int64_t count,
                     const std::function<void(std::int64_t, std::int64_t)>& body);

template <class T>
std::span<const T> voxels_of(std::span<const std::byte> slab) {
  return {reinterpret_cast<const T*>(slab.data()), slab.size() / sizeof(T)};
}

template <class T>
std::span<T> writable_voxels_of(std::span<std::byte> slab) {
  return {reinterpret_cast<T*>(slab.data()), slab.size() / sizeof(T)};
}

}  // namespace voxphys
