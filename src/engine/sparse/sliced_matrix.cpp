#include "engine/sparse/sliced_matrix.hpp"

#include <algorithm>
#include <numeric>

#include "core/threads.hpp"
#include "engine/krylov/hand_over.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

#include "engine/sparse/slice.h"

/// Rows are sorted within windows of this size, so that y stays in the cache.
constexpr std::uint32_t kWindow = 1024;
/// Sorted rows cost an index and a scattered store each, about as much as this many entries.
constexpr double kSortingCost = 1.5;
/// A CPU group takes about this many entries.
constexpr std::uint32_t kGroupEntries = 16384;
constexpr std::uint32_t kPieceLength = 128;
constexpr std::uint32_t kWhole = UINT32_MAX;

std::uint32_t slice_height(Engine& engine) {
  std::uint32_t height = 0;
  const Buffer answer = engine.device().allocate(sizeof(height));
  engine.run("slice_height", 1, 0, engine.arguments(answer));
  engine.device().read(answer, 0, std::as_writable_bytes(std::span(&height, 1)));
  return height;
}

/// Beyond this, a row would leave the other lanes of its slice idle.
std::uint32_t longest_row(const CsrPattern& pattern) {
  const std::size_t mean = pattern.indices.size() / std::max(pattern.row_count(), 1U);
  return std::min<std::size_t>(kWhole, std::max<std::size_t>(kPieceLength, 4 * mean));
}

template <class T>
Array<T> read_all(Device& device, const Buffer& buffer) {
  Array<T> values(buffer.bytes / sizeof(T));
  if (!values.empty()) device.read(buffer, 0, std::as_writable_bytes(std::span(values)));
  return values;
}

}  // namespace

/// Which row each lane has, and where the slices lie.
struct SlicedMatrix::Layout {
  const CsrPattern& pattern;
  std::uint32_t height;
  /// Rows longer than this are left empty.
  std::uint32_t longest;
  Array<std::uint32_t> lane_rows = {};
  Array<Slice> slices = {};

  std::uint32_t slice_count() const {
    return (std::uint64_t{pattern.row_count()} + height - 1) / height;
  }
  std::uint32_t row_length(std::uint32_t row) const {
    return pattern.length(row) > longest ? 0 : pattern.length(row);
  }
  /// Where the lane's row starts in the pattern, and its length.
  std::pair<std::size_t, std::uint32_t> entries(std::size_t lane) const {
    if (lane >= pattern.row_count()) return {0, 0};
    const std::uint32_t row = lane_rows.empty() ? lane : lane_rows[lane];
    return {pattern.starts[row], row_length(row)};
  }
  std::uint32_t steps(std::size_t slice) const {
    std::uint32_t longest_row = 0;
    for (std::uint32_t i = 0; i < height; ++i)
      longest_row = std::max(longest_row, entries(slice * height + i).second);
    return longest_row;
  }

  /// Calls `body(slice)` on all threads.
  template <class Body>
  void each_slice(const Body& body) const {
    const std::uint32_t run = kWindow / height;
    parallel_for((slice_count() + run - 1) / run, [&](std::size_t i) {
      for (std::size_t s = i * run; s < std::min<std::size_t>((i + 1) * run, slice_count()); ++s)
        body(s);
    });
  }

  double padded_entries() const {
    Array<std::uint32_t> each(slice_count());
    each_slice([&](std::size_t slice) { each[slice] = steps(slice); });
    return height * std::accumulate(each.begin(), each.end(), 0.0);
  }

  void sort_if_it_pays() {
    const std::uint32_t rows = pattern.row_count();
    const double allowed = padded_entries() - kSortingCost * rows;
    if (longest == kWhole && allowed <= static_cast<double>(pattern.indices.size())) return;
    lane_rows.resize(rows);
    parallel_for((std::size_t{rows} + kWindow - 1) / kWindow, [&](std::size_t window) {
      const std::uint32_t first = window * kWindow;
      const std::uint32_t count = std::min(kWindow, rows - first);
      std::array<std::uint64_t, kWindow> keys;
      for (std::uint32_t i = 0; i < count; ++i)
        keys[i] = std::uint64_t{~row_length(first + i)} << 32 | (first + i);
      std::sort(keys.begin(), keys.begin() + count);
      std::copy_n(keys.begin(), count, lane_rows.begin() + first);
    });
    if (padded_entries() >= allowed) lane_rows = {};
  }

  bool is_banded(std::size_t slice, std::uint32_t count) const {
    const std::size_t first = entries(slice * height).first;
    for (std::uint32_t i = 0; i < height; ++i) {
      const auto [start, length] = entries(slice * height + i);
      if (length != count) return false;
      for (std::uint32_t k = 0; k < count; ++k) {
        if (pattern.indices[start + k] != pattern.indices[first + k] + std::int64_t{i})
          return false;
      }
    }
    return true;
  }

  void place_slices() {
    slices.resize(slice_count() + 1);
    each_slice([&](std::size_t slice) {
      const std::uint32_t count = steps(slice);
      slices[slice] = {count, is_banded(slice, count) ? 1 : height};
    });
    slices.back() = {0, 0};
    std::uint64_t step = 0;
    std::uint64_t column = 0;
    for (Slice& slice : slices) {
      const auto [count, width] = slice;
      slice = {static_cast<std::uint32_t>(step), static_cast<std::uint32_t>(column)};
      step += count;
      column += std::uint64_t{count} * width;
    }
    if (column > UINT32_MAX) throw ResourceError("a sparse matrix holds at most 2^32 entries");
  }

  Array<std::uint32_t> columns() const {
    Array<std::uint32_t> all(slices.back().column);
    each_slice([&](std::size_t slice) {
      const std::uint32_t count = slices[slice + 1].step - slices[slice].step;
      const std::uint32_t width =
          slices[slice + 1].column - slices[slice].column == count ? 1 : height;
      for (std::uint32_t i = 0; i < width; ++i) {
        const auto [start, length] = entries(slice * height + i);
        std::uint32_t* to = all.data() + slices[slice].column + i;
        std::uint32_t column = 0;
        for (std::size_t k = 0; k < count; ++k) {
          if (k < length) column = pattern.indices[start + k];
          to[k * width] = column;
        }
      }
    });
    return all;
  }

  template <class Real, class T>
  Array<Real> values(std::span<const T> given) const {
    Array<Real> all(std::size_t{slices.back().step} * height);
    each_slice([&](std::size_t slice) {
      const std::uint32_t count = slices[slice + 1].step - slices[slice].step;
      for (std::uint32_t i = 0; i < height; ++i) {
        const auto [start, length] = entries(slice * height + i);
        Real* to = all.data() + std::size_t{slices[slice].step} * height + i;
        for (std::size_t k = 0; k < count; ++k) to[k * height] = k < length ? given[start + k] : 0;
      }
    });
    return all;
  }

  /// The first slice of each group, such that all have about equal work.
  Array<std::uint32_t> groups() const {
    Array<std::uint32_t> firsts(1, 0);
    for (std::uint32_t slice = 1; slice <= slice_count(); ++slice) {
      const std::uint32_t first = firsts.back();
      const std::uint64_t work = slices[slice].step - slices[first].step + (slice - first);
      if (work * height >= kGroupEntries || slice == slice_count()) firsts.push_back(slice);
    }
    return firsts;
  }
};

/// The long rows, each as several rows of another matrix.
struct SlicedMatrix::Pieces {
  SlicedMatrix matrix;
  std::uint32_t count;
  /// Long row i is row `rows[i]`, and has the pieces from `starts[i]`.
  Buffer rows, starts, products;
};

SlicedMatrix::SlicedMatrix(Engine& engine, const CsrView<double>& matrix)
    : engine_(&engine), rows_(matrix.rows) {
  cut_long_rows({matrix.starts, matrix.indices}, matrix.values);
}

SlicedMatrix::SlicedMatrix(Engine& engine, const CsrView<float>& matrix)
    : engine_(&engine), rows_(matrix.rows) {
  cut_long_rows({matrix.starts, matrix.indices}, matrix.values);
}

SlicedMatrix::SlicedMatrix(Engine& engine, const CsrPattern& pattern,
                           std::span<const double> values)
    : engine_(&engine), rows_(pattern.row_count()) {
  build(pattern, values, kWhole);
}

template <class T>
void SlicedMatrix::build(const CsrPattern& pattern, std::span<const T> values,
                         std::uint32_t longest) {
  Device& device = engine_->device();
  height_ = slice_height(*engine_);
  Layout layout{pattern, height_, longest};
  layout.sort_if_it_pays();
  layout.place_slices();
  entries_ = std::size_t{layout.slices.back().step} * height_;
  columns_ = hand_over(device, layout.columns());
  if (values.empty()) {
    values_ = entries_ > 0 ? engine_->allocate_reals(entries_) : Buffer{};
  } else if (engine_->precision() == Precision::kSingle) {
    values_ = hand_over(device, layout.values<float>(values));
  } else {
    values_ = hand_over(device, layout.values<double>(values));
  }
  groups_ = engine_->groups_for(rows_);
  if (device.info().backend == Backend::kCpu) {
    Array<std::uint32_t> firsts = layout.groups();
    groups_ = firsts.size() - 1;
    group_slices_ = hand_over(device, std::move(firsts));
  }
  slices_ = hand_over(device, std::move(layout.slices));
  lane_rows_ = hand_over(device, std::move(layout.lane_rows));
}

template <class T>
void SlicedMatrix::cut_long_rows(const CsrPattern& pattern, std::span<const T> values) {
  const std::uint32_t longest = longest_row(pattern);
  Array<std::uint32_t> rows;
  Array<std::uint32_t> starts(1, 0);
  CsrMatrix<T> cut{.starts = {0}};
  for (std::uint32_t row = 0; row < rows_; ++row) {
    if (pattern.length(row) <= longest) continue;
    for (std::uint32_t k = 0; k < pattern.length(row); ++k) {
      cut.indices.push_back(pattern.indices[pattern.starts[row] + k]);
      cut.values.push_back(values[pattern.starts[row] + k]);
      if ((k + 1) % kPieceLength == 0 || k + 1 == pattern.length(row))
        cut.starts.push_back(cut.indices.size());
    }
    rows.push_back(row);
    cut.rows = std::ssize(cut.starts) - 1;
    starts.push_back(cut.rows);
  }
  build(pattern, values, rows.empty() ? kWhole : longest);
  if (rows.empty()) return;
  Device& device = engine_->device();
  const std::uint32_t count = rows.size();
  pieces_ = std::make_shared<Pieces>(
      Pieces{SlicedMatrix(*engine_, cut.view()), count, hand_over(device, std::move(rows)),
             hand_over(device, std::move(starts)), engine_->allocate_reals(cut.rows)});
}

std::size_t SlicedMatrix::bytes() const {
  return slices_.bytes + lane_rows_.bytes + columns_.bytes + values_.bytes +
         (pieces_ ? pieces_->matrix.bytes() : 0);
}

void SlicedMatrix::update(const SlicedUpdate& how, const Buffer& x, const Buffer& y) const {
  run(*engine_, "sliced_update", values_, how.factor, x, how.b, how.weights, how.base, y);
  if (!pieces_) return;
  pieces_->matrix.multiply(x, pieces_->products);
  engine_->run_each("add_pieces", pieces_->count, pieces_->rows, pieces_->starts, pieces_->products,
                    how.factor, how.weights, y);
}

SlicedMatrix SlicedMatrix::with_values(Buffer values) const {
  SlicedMatrix other = *this;
  other.values_ = std::move(values);
  return other;
}

Array<double> SlicedMatrix::read_values(const CsrPattern& pattern) const {
  Device& device = engine_->device();
  const Layout layout{pattern, height_, kWhole, read_all<std::uint32_t>(device, lane_rows_),
                      read_all<Slice>(device, slices_)};
  Array<double> values(pattern.indices.size());
  const auto copy_from = [&](const double* stored) {
    layout.each_slice([&](std::size_t slice) {
      for (std::uint32_t i = 0; i < height_; ++i) {
        const auto [start, length] = layout.entries(slice * height_ + i);
        const double* from = stored + std::size_t{layout.slices[slice].step} * height_ + i;
        for (std::size_t k = 0; k < length; ++k) values[start + k] = from[k * height_];
      }
    });
  };
  if (device.info().backend == Backend::kCpu && engine_->precision() == Precision::kDouble) {
    copy_from(static_cast<const double*>(values_.handle.get()));
  } else if (entries_ > 0) {
    copy_from(engine_->read(values_, 0, entries_).data());
  }
  return values;
}

}  // namespace voxphys
