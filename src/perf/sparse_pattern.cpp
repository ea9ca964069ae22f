#include "perf/sparse_pattern.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace voxphys::perf {

SparsePattern cube_pattern(std::int64_t side) {
  const auto row = [side, columns = std::array<std::int32_t, 27>{}](std::int64_t node) mutable {
    const auto around = [side](std::int64_t at) {
      return std::pair(std::max<std::int64_t>(at - 1, 0), std::min(at + 2, side));
    };
    const auto [x_begin, x_end] = around(node % side);
    const auto [y_begin, y_end] = around(node / side % side);
    const auto [z_begin, z_end] = around(node / side / side);
    std::size_t count = 0;
    for (std::int64_t z = z_begin; z < z_end; ++z) {
      for (std::int64_t y = y_begin; y < y_end; ++y) {
        for (std::int64_t x = x_begin; x < x_end; ++x) {
          columns[count++] = static_cast<std::int32_t>((z * side + y) * side + x);
        }
      }
    }
    return std::span<const std::int32_t>(columns.data(), count);
  };
  const auto cubed = [](std::int64_t value) { return value * value * value; };
  return {cubed(side), cubed(side), cubed(3 * side - 2), row};
}

PatternTraits traits_of(const SparsePattern& pattern, std::int64_t lanes, std::int64_t line,
                        std::int64_t lines) {
  constexpr std::int64_t kRuns = 16;
  const std::int64_t run_rows = 256 * lanes;
  const std::int64_t stride = std::max(pattern.rows / kRuns / lanes * lanes, run_rows);
  std::vector<std::int64_t> held(lines | 1, -1);
  std::vector<std::int32_t> before;
  PatternTraits counts{};
  double entries = 0;
  double rows = 0;
  for (std::int64_t start = 0; start < pattern.rows; start += stride) {
    const std::int64_t run_end = std::min(start + run_rows, pattern.rows);
    for (std::int64_t slice = start; slice < run_end; slice += lanes) {
      bool is_banded = true;
      const double entries_before = entries;
      for (std::int64_t row = slice; row < std::min(slice + lanes, run_end); ++row, ++rows) {
        const auto columns = pattern.row(row);
        is_banded &= row == slice ||
                     std::ranges::equal(before, columns, [](auto a, auto b) { return a == b - 1; });
        counts.irregular += columns.size() != before.size() ? 1 : 0;
        for (const std::int32_t column : columns) {
          const std::int64_t wanted = column / line;
          const bool follows = wanted == 0 || held[(wanted - 1) % held.size()] == wanted - 1;
          const bool is_held = std::exchange(held[wanted % held.size()], wanted) == wanted;
          counts.missing += is_held || follows ? 0 : 1;
        }
        entries += columns.size();
        before.assign(columns.begin(), columns.end());
      }
      if (is_banded) counts.banded += entries - entries_before;
    }
  }
  entries = std::max(entries, 1.0);
  return {counts.banded / entries, counts.irregular / rows, counts.missing / entries};
}

}  // namespace voxphys::perf
