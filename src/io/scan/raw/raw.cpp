#include "io/scan/raw/raw.hpp"

#include <bit>

#include "image/slabs.hpp"
#include "io/scan/header.hpp"
#include "io/scan/scanco/vax.hpp"

namespace voxphys {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class Stored, class Change>
void change_each(std::span<std::byte> slab, const Change& change) {
  parallel_pieces(std::ssize(slab) / sizeof(Stored), [&](std::int64_t begin, std::int64_t end) {
    Stored* voxels = writable_voxels_of<Stored>(slab).data();
#pragma omp simd
    for (std::int64_t i = begin; i < end; ++i) voxels[i] = std::bit_cast<Stored>(change(voxels[i]));
  });
}

void swap_bytes(std::span<std::byte> slab, std::size_t width) {
  if (width == 2) change_each<std::uint16_t>(slab, [](auto v) { return __builtin_bswap16(v); });
  if (width == 4) change_each<std::uint32_t>(slab, [](auto v) { return __builtin_bswap32(v); });
  if (width == 8) change_each<std::uint64_t>(slab, [](auto v) { return __builtin_bswap64(v); });
}

void decode(std::span<std::byte> slab, Encoding encoding) {
  const auto to_double = [](auto whole) { return static_cast<double>(whole); };
  if (encoding == Encoding::kInt64) change_each<std::int64_t>(slab, to_double);
  if (encoding == Encoding::kUint64) change_each<std::uint64_t>(slab, to_double);
  if (encoding == Encoding::kVaxFloat) change_each<std::uint32_t>(slab, from_vax_f);
}

class RawSource final : public DescribedSource {
 public:
  RawSource(std::unique_ptr<ByteSource> bytes, VolumeInfo info, RawLayout layout)
      : DescribedSource(std::move(info)), bytes_(std::move(bytes)), layout_(layout) {}

  void read(std::int64_t z, std::span<std::byte> slab) override {
    bytes_->read(layout_.offset + z * static_cast<std::int64_t>(info_.slice_bytes()), slab);
    if (z + slices_in(slab) == shape()[2]) bytes_->verify();
    if (layout_.big_endian) swap_bytes(slab, voxel_bytes(info_.type));
    decode(slab, layout_.encoding);
  }

 private:
  std::unique_ptr<ByteSource> bytes_;
  RawLayout layout_;
};

class RawSink final : public CountingSink {
 public:
  RawSink(std::unique_ptr<ByteSink> bytes, const VolumeInfo& info)
      : CountingSink(info), bytes_(std::move(bytes)) {}

 private:
  void append(std::span<const std::byte> slab) override { bytes_->write(slab); }
  void commit() override { bytes_->commit(); }

  std::unique_ptr<ByteSink> bytes_;
};

}  // namespace

std::unique_ptr<VolumeSource> open_raw(std::unique_ptr<ByteSource> bytes, VolumeInfo info,
                                       RawLayout layout) {
  const std::int64_t size = volume_bytes(bytes->path(), info);
  const std::int64_t room = bytes->capacity();
  if (layout.offset == RawLayout::kAtEnd) layout.offset = std::max<std::int64_t>(room - size, 0);
  if (layout.offset < 0 || size > room - layout.offset) {
    refuse(bytes->path(),
           "is truncated or corrupt: its header claims {} bytes of voxels from byte {} on, but it "
           "can hold only {} in all",
           size, layout.offset, room);
  }
  return std::make_unique<RawSource>(std::move(bytes), std::move(info), layout);
}

std::unique_ptr<VolumeSink> create_raw(std::unique_ptr<ByteSink> bytes, const VolumeInfo& info) {
  return std::make_unique<RawSink>(std::move(bytes), info);
}

void CountingSink::write(std::span<const std::byte> slab) {
  missing_ -= std::ssize(slab);
  if (missing_ < 0) throw std::logic_error("a volume was given more slices than it has");
  append(slab);
}

void CountingSink::finish() {
  if (missing_ != 0) throw std::logic_error("a volume was finished before its last slice");
  commit();
}

}  // namespace voxphys
