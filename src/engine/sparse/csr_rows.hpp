// Builds a sparse matrix row by row, on all threads.
#pragma once

#include "core/threads.hpp"
#include "engine/sparse/csr_matrix.hpp"

namespace voxphys {

/// The sums of one row, by column. Each thread has its own.
class RowSums {
 public:
  void start(std::int64_t columns) {
    if (slots_.empty()) slots_.assign(columns, -1);
    for (std::int32_t i = 0; i < count_; ++i) slots_[columns_[i]] = -1;
    count_ = 0;
  }

  /// Makes room for so many more calls of add() or mark().
  void reserve(std::size_t more) {
    if (count_ + more < columns_.size()) return;
    columns_.resize(2 * (count_ + more) + 1);
    sums_.resize(columns_.size());
  }

  /// Puts the column into the row, and returns its place. Whether a column is new cannot be
  /// predicted, so this has no branch.
  std::int32_t mark(std::int32_t column) {
    const std::int32_t known = slots_[column];
    const std::int32_t is_new = known < 0 ? 1 : 0;
    const auto slot = static_cast<std::int32_t>(known + is_new * (count_ + 1));
    slots_[column] = slot;
    columns_[count_] = column;
    count_ += is_new;
    return slot;
  }

  void add(std::int32_t column, double value) {
    sums_[count_] = 0;
    sums_[mark(column)] += value;
  }

  /// For a row that was only marked.
  void sort() {
    std::sort(columns_.begin(), columns_.begin() + count_);
    for (std::int32_t i = 0; i < count_; ++i) slots_[columns_[i]] = i;
  }

  std::int32_t place_of(std::int32_t column) const { return slots_[column]; }
  std::span<const std::int32_t> columns() const { return {columns_.data(), std::size_t(count_)}; }
  std::span<const double> sums() const { return {sums_.data(), std::size_t(count_)}; }

 private:
  Array<std::int32_t> slots_;
  std::vector<std::int32_t> columns_;
  std::vector<double> sums_;
  /// This has a type that the stores above cannot alias.
  std::int64_t count_ = 0;
};

/// `fill(row, sums)` gives each row. Without `with_values`, the matrix is only a pattern.
template <class Fill>
CsrMatrix<double> build_rows(std::int64_t rows, std::int64_t columns, bool with_values,
                             const Fill& fill) {
  // A thread appends its runs of rows to its own arrays, from which they are copied into place.
  struct Own {
    RowSums sums;
    std::vector<std::int32_t> indices;
    std::vector<double> values;
  };
  struct Run {
    Array<std::int32_t> indices;
    Array<double> values;
  };
  const std::int64_t length = std::clamp<std::int64_t>(rows / 32, 128, 2048);
  std::vector<Run> runs((rows + length - 1) / length);
  CsrMatrix<double> matrix{rows, columns, Array<std::int64_t>(rows + 1)};
  parallel_for_with<Own>(std::ssize(runs), [&](Own& own, std::int64_t run) {
    own.indices.clear();
    own.values.clear();
    for (std::int64_t row = run * length; row < std::min(rows, (run + 1) * length); ++row) {
      own.sums.start(columns);
      fill(row, own.sums);
      matrix.starts[row] = std::ssize(own.indices);
      own.indices.insert(own.indices.end(), own.sums.columns().begin(), own.sums.columns().end());
      if (with_values)
        own.values.insert(own.values.end(), own.sums.sums().begin(), own.sums.sums().end());
    }
    runs[run] = {{own.indices.begin(), own.indices.end()}, {own.values.begin(), own.values.end()}};
  });
  std::vector<std::int64_t> firsts{0};
  for (const Run& run : runs) firsts.push_back(firsts.back() + std::ssize(run.indices));
  matrix.starts[rows] = firsts.back();
  matrix.indices.resize(firsts.back());
  matrix.values.resize(with_values ? firsts.back() : 0);
  parallel_for(std::ssize(runs), [&](std::int64_t run) {
    for (std::int64_t row = run * length; row < std::min(rows, (run + 1) * length); ++row) {
      matrix.starts[row] += firsts[run];
    }
    std::ranges::copy(runs[run].indices, matrix.indices.begin() + firsts[run]);
    if (with_values) std::ranges::copy(runs[run].values, matrix.values.begin() + firsts[run]);
  });
  return matrix;
}

}  // namespace voxphys
