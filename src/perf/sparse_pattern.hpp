// Where a sparse matrix has its entries.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace voxphys::perf {

struct SparsePattern {
  std::int64_t rows = 0, columns = 0, nonzeros = 0;
  /// A row's columns in rising order. They hold until the next call, so each thread needs a copy.
  std::function<std::span<const std::int32_t>(std::int64_t row)> row = {};
};

/// The pattern of finite elements on a cube of side^3 nodes: 27 entries in an inner row. It takes
/// no memory.
SparsePattern cube_pattern(std::int64_t side);

/// Shares that samples of the rows give.
struct PatternTraits {
  /// The share of entries in slices of rows that each repeat the one before, a column further.
  double banded;
  /// The share of rows that have another length than the one before.
  double irregular;
  /// The share of entries whose line of the source vector is not in the cache, and does not
  /// follow one that is, as a prefetcher needs.
  double missing;
};

/// A slice has `lanes` rows, and the cache holds `lines` lines of `line` columns.
PatternTraits traits_of(const SparsePattern& pattern, std::int64_t lanes, std::int64_t line,
                        std::int64_t lines);

}  // namespace voxphys::perf
