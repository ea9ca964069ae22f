#include "image/slabs.hpp"

#include "core/threads.hpp"
#include "voxphys/array.hpp"

namespace voxphys {

std::int64_t slab_depth(std::size_t slice_bytes) {
  constexpr std::int64_t kShare = 1 << 20;
  constexpr std::int64_t kMaxBytes = 64 << 20;
  const auto bytes = std::max<std::int64_t>(slice_bytes, 1);
  const std::int64_t depth = std::max<std::int64_t>(kShare / bytes, 1) * thread_count();
  return std::max<std::int64_t>(std::min(depth, kMaxBytes / bytes), 1);
}

void parallel_pieces(std::int64_t count,
                     const std::function<void(std::int64_t, std::int64_t)>& body) {
  constexpr std::int64_t kPiece = 32768;
  parallel_for((count + kPiece - 1) / kPiece, [&](std::int64_t piece) {
    body(piece * kPiece, std::min(count, (piece + 1) * kPiece));
  });
}

void to_floats(VoxelType type, const std::byte* stored, std::span<float> floats) {
  visit_type(type, [&]<class T>(T) {
    const auto* from = reinterpret_cast<const T*>(stored);
    float* to = floats.data();
#pragma omp simd
    for (std::size_t i = 0; i < floats.size(); ++i) to[i] = static_cast<float>(from[i]);
  });
}

void read_floats(VolumeSource& source, std::int64_t z, std::span<float> slab) {
  const VoxelType type = source.info().type;
  if (type == VoxelType::kFloat32) return source.read(z, std::as_writable_bytes(slab));
  Array<std::byte> stored(slab.size() * voxel_bytes(type));
  source.read(z, stored);
  parallel_pieces(std::ssize(slab), [&](std::int64_t begin, std::int64_t end) {
    to_floats(type, &stored[begin * voxel_bytes(type)], slab.subspan(begin, end - begin));
  });
}

void for_each_slab(VolumeSource& source, Monitor& monitor, std::string_view stage,
                   const SlabVisitor& visit) {
  const std::size_t slice_bytes = source.info().slice_bytes();
  const std::int64_t slices = source.info().geometry.shape[2];
  const std::int64_t depth = std::min(slab_depth(slice_bytes), slices);
  Array<std::byte> buffer(depth * slice_bytes);
  for (std::int64_t z = 0; z < slices; z += depth) {
    monitor.step(stage, static_cast<double>(z) / static_cast<double>(slices));
    const std::span slab(buffer.data(), std::min(depth, slices - z) * slice_bytes);
    source.read(z, slab);
    if (!visit(z, slab)) return;
  }
}

void copy_volume(VolumeSource& source, VolumeSink& sink, Monitor& monitor) {
  for_each_slab(source, monitor, "writing", [&](std::int64_t, std::span<const std::byte> slab) {
    sink.write(slab);
    return true;
  });
  sink.finish();
}

}  // namespace voxphys
