#include "io/scan/scanco/aim_packing.hpp"

#include <algorithm>

namespace voxphys {
namespace {

struct Run {
  std::byte value{};
  std::int64_t count = 0;
};

/// Steps through either kind of run.
class RunCursor {
 public:
  RunCursor(std::string_view data, bool two_values)
      : data_(data), two_values_(two_values), at_(two_values ? 2 : 0) {}

  bool done() const { return at_ + (two_values_ ? 1 : 2) > data_.size(); }

  Run next() {
    const auto value = static_cast<std::byte>(data_[two_values_ ? turn_ : at_++]);
    const int count = static_cast<std::uint8_t>(data_[at_++]);
    if (two_values_ && count == 255) return {value, 254};
    turn_ ^= 1;
    return {value, count};
  }

 private:
  std::string_view data_;
  bool two_values_;
  std::size_t at_;
  std::size_t turn_ = 0;
};

class RunSource final : public DescribedSource {
 public:
  RunSource(const Path& path, VolumeInfo info, Index3 margin, std::string data, bool two_values)
      : DescribedSource(std::move(info)),
        margin_(margin),
        data_(std::move(data)),
        start_(data_, two_values),
        cursor_(start_) {
    for (int axis = 0; axis < 3; ++axis) {
      // Real margins are a few voxels. A wide one would claim a volume that no data back.
      constexpr std::int64_t kWidestMargin = 128;
      if (margin[axis] < 0 || margin[axis] > std::min(kWidestMargin, (shape()[axis] - 1) / 2)) {
        refuse(path, "is corrupt: it claims a margin of {} voxels", margin[axis]);
      }
      inner_[axis] = shape()[axis] - 2 * margin[axis];
    }
    std::int64_t total = 0;
    for (RunCursor cursor = start_; !cursor.done();) total += cursor.next().count;
    if (const std::int64_t wanted = inner_[0] * inner_[1] * inner_[2]; total != wanted) {
      refuse(path, "is corrupt: its runs hold {} voxels, but its header claims {}", total, wanted);
    }
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    std::fill(slab.begin(), slab.end(), std::byte{0});
    const std::int64_t first = std::max(z, margin_[2]);
    const std::int64_t end = std::min(z + slices_in(slab), margin_[2] + inner_[2]);
    if (first >= end) return;
    seek((first - margin_[2]) * inner_[0] * inner_[1]);
    for (std::int64_t slice = first; slice < end; ++slice) {
      for (std::int64_t y = margin_[1]; y < margin_[1] + inner_[1]; ++y) {
        take(inner_[0], &slab[((slice - z) * shape()[1] + y) * shape()[0] + margin_[0]]);
      }
    }
  }

 private:
  void seek(std::int64_t voxel) {
    if (voxel < position_) {
      cursor_ = start_;
      run_ = {};
      position_ = 0;
    }
    take(voxel - position_, nullptr);
  }

  /// Moves on by `count` voxels, and stores those that are not 0 if `row` is given.
  void take(std::int64_t count, std::byte* row) {
    position_ += count;
    for (std::int64_t x = 0; x < count;) {
      if (run_.count == 0) run_ = cursor_.next();
      const std::int64_t part = std::min(run_.count, count - x);
      if (row != nullptr && run_.value != std::byte{0}) std::fill_n(row + x, part, run_.value);
      run_.count -= part;
      x += part;
    }
  }

  Index3 margin_;
  Index3 inner_{};
  std::string data_;
  RunCursor start_;
  RunCursor cursor_;
  Run run_;
  std::int64_t position_ = 0;
};

class BitCellSource final : public DescribedSource {
 public:
  BitCellSource(const Path& path, VolumeInfo info, std::string data)
      : DescribedSource(std::move(info)), data_(std::move(data)) {
    for (int axis = 0; axis < 3; ++axis) cells_[axis] = (shape()[axis] + 1) / 2;
    const std::int64_t count = cells_[0] * cells_[1] * cells_[2];
    if (std::ssize(data_) <= count) {
      refuse(path, "is corrupt: it has {} bytes of voxels, but needs {}", data_.size(), count + 1);
    }
    value_ = static_cast<std::byte>(data_[count]);
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    std::byte* voxel = slab.data();
    for (std::int64_t k = z; k < z + slices_in(slab); ++k) {
      for (std::int64_t j = 0; j < shape()[1]; ++j) {
        const char* cells = &data_[(k / 2 * cells_[1] + j / 2) * cells_[0]];
        const std::int64_t shift = 2 * (j % 2) + 4 * (k % 2);
        for (std::int64_t i = 0; i < shape()[0]; ++i) {
          *voxel++ = (cells[i / 2] >> (shift + i % 2) & 1) != 0 ? value_ : std::byte{0};
        }
      }
    }
  }

 private:
  std::string data_;
  Index3 cells_{};
  std::byte value_{};
};

}  // namespace

std::unique_ptr<VolumeSource> open_two_value_runs(const Path& path, VolumeInfo info, Index3 margin,
                                                  std::string data) {
  return std::make_unique<RunSource>(path, std::move(info), margin, std::move(data), true);
}

std::unique_ptr<VolumeSource> open_value_runs(const Path& path, VolumeInfo info, Index3 margin,
                                              std::string data) {
  return std::make_unique<RunSource>(path, std::move(info), margin, std::move(data), false);
}

std::unique_ptr<VolumeSource> open_bit_cells(const Path& path, VolumeInfo info, std::string data) {
  return std::make_unique<BitCellSource>(path, std::move(info), std::move(data));
}

}  // namespace voxphys
