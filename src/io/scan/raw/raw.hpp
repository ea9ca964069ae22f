// Voxels that lie one after another behind a header, as most formats keep them.
#pragma once

#include <memory>

#include "io/file/bytes.hpp"
#include "voxphys/volume.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// Stored types that are no VoxelType. Each is read as the float of its width.
enum class Encoding { kPlain, kInt64, kUint64, kVaxFloat };

struct StoredType {
  VoxelType type;
  Encoding encoding = Encoding::kPlain;
};

struct RawLayout {
  /// kAtEnd puts the voxels at the very end of a file.
  std::int64_t offset = 0;
  bool big_endian = false;
  Encoding encoding = Encoding::kPlain;

  static constexpr std::int64_t kAtEnd = -1;
};

/// Refuses a volume that the stream cannot hold, before anything is allocated.
std::unique_ptr<VolumeSource> open_raw(std::unique_ptr<ByteSource> bytes, VolumeInfo info,
                                       RawLayout layout);

/// Appends the volume's voxels, little-endian, to what `bytes` holds.
std::unique_ptr<VolumeSink> create_raw(std::unique_ptr<ByteSink> bytes, const VolumeInfo& info);

/// A sink that checks that it was given every slice.
class CountingSink : public VolumeSink {
 public:
  explicit CountingSink(const VolumeInfo& info)
      : missing_(static_cast<std::int64_t>(info.slice_bytes()) * info.geometry.shape[2]) {}

  void write(std::span<const std::byte> slab) final;
  void finish() final;

 private:
  virtual void append(std::span<const std::byte> slab) = 0;
  virtual void commit() = 0;

  std::int64_t missing_;
};

}  // namespace VOXPHYS_INTERNAL voxphys
