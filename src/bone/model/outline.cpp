#include "bone/model/outline.hpp"

#include <cmath>

#include "core/threads.hpp"

namespace voxphys::physics::bone {
namespace {

/// The most bits that Mask::bits gives at once.
constexpr std::int64_t kChunk = 63;

/// Calls `visit(x, count)` for the chunks of a row of the box.
template <class Visitor>
void for_each_chunk(const Box& box, const Visitor& visit) {
  for (std::int64_t x = box.low[0]; x < box.high[0]; x += kChunk) {
    visit(x, static_cast<int>(std::min(kChunk, box.high[0] - x)));
  }
}

RowSpan span_along_x(const Mask& mask, const Box& box, std::int64_t y, std::int64_t z) {
  RowSpan span;
  for_each_chunk(box, [&](std::int64_t x, int count) {
    const std::uint64_t bits = mask.bits(x, count, y, z);
    if (bits == 0) return;
    const auto first = static_cast<std::int32_t>(x - box.low[0]);
    span.include({first + std::countr_zero(bits), first + 64 - std::countl_zero(bits)});
  });
  return span;
}

/// Sweeps a plane along y from both sides, and notes where each x is first met.
void add_spans_along_y(const Mask& mask, const Box& box, std::int64_t z,
                       std::vector<Outline>& outlines) {
  const auto rows = static_cast<std::int32_t>(box.extent(1));
  for_each_chunk(box, [&](std::int64_t x, int count) {
    for (const bool is_rising : {true, false}) {
      std::uint64_t seen = 0;
      for (std::int32_t step = 0; step < rows; ++step) {
        const std::int32_t y = is_rising ? step : rows - 1 - step;
        const std::uint64_t bits = mask.bits(x, count, box.low[1] + y, z);
        for (std::uint64_t left = bits & ~seen; left != 0; left &= left - 1) {
          outlines[x - box.low[0] + std::countr_zero(left)][z - box.low[2]].include({y, y + 1});
        }
        seen |= bits;
      }
    }
  });
}

/// Calls `visit(row, edge)` along the upper hull of the rows' edges, by Andrew's monotone chain.
template <class Edge, class Visitor>
void trace_hull(const Outline& outline, const Edge& edge, const Visitor& visit) {
  std::vector<std::array<double, 2>> chain;
  const auto add = [&](double row, double height) {
    for (; chain.size() > 1; chain.pop_back()) {
      const auto [row0, height0] = chain[chain.size() - 2];
      const auto [row1, height1] = chain.back();
      if ((height1 - height0) * (row - row0) > (height - height0) * (row1 - row0)) break;
    }
    chain.push_back({row, height});
  };
  for (std::size_t row = 0; row < outline.size(); ++row) {
    if (!outline[row].empty()) add(1.0 * row, edge(outline[row]));
  }
  for (std::size_t i = 1; i < chain.size(); ++i) {
    const auto [row0, height0] = chain[i - 1];
    const auto [row1, height1] = chain[i];
    for (std::int64_t row = std::llround(row0) + 1; row < std::llround(row1); ++row) {
      const double height = height0 + (height1 - height0) * (row - row0) / (row1 - row0);
      visit(row, static_cast<std::int32_t>(std::floor(height)));
    }
  }
}

}  // namespace

std::vector<Outline> slice_outlines(const Mask& mask, const Box& box, int axis) {
  std::vector outlines(box.extent(axis), Outline(box.extent(row_axis(axis))));
  parallel_for(box.extent(2), [&](std::int64_t k) {
    if (axis == 0) return add_spans_along_y(mask, box, box.low[2] + k, outlines);
    for (std::int64_t j = 0; j < box.extent(1); ++j) {
      (axis == 2 ? outlines[k][j] : outlines[j][k]) =
          span_along_x(mask, box, box.low[1] + j, box.low[2] + k);
    }
  });
  return outlines;
}

void include(Outline& outline, const Outline& other) {
  for (std::size_t row = 0; row < outline.size(); ++row) outline[row].include(other[row]);
}

Outline convex_hull(const Outline& outline) {
  Outline hull = outline;
  trace_hull(
      outline, [](const RowSpan& span) { return span.high; },
      [&](std::int64_t row, std::int32_t edge) { hull[row].high = edge; });
  trace_hull(
      outline, [](const RowSpan& span) { return -span.low; },
      [&](std::int64_t row, std::int32_t edge) { hull[row].low = -edge; });
  return hull;
}

Outline dilated(const Outline& outline, std::int32_t along, std::int32_t across) {
  const std::int64_t rows = std::ssize(outline);
  Outline grown(rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    if (outline[row].empty()) continue;
    const std::int64_t end = std::min(rows, row + across + 1);
    for (std::int64_t near = std::max<std::int64_t>(row - across, 0); near < end; ++near) {
      grown[near].include({outline[row].low - along, outline[row].high + along});
    }
  }
  return grown;
}

double area_of(const Outline& outline) {
  double area = 0;
  for (const RowSpan& span : outline) area += span.length();
  return area;
}

std::array<double, 2> centroid(const Outline& outline) {
  const double area = area_of(outline);
  std::array<double, 2> mean{};
  for (std::size_t row = 0; row < outline.size(); ++row) {
    const RowSpan& span = outline[row];
    mean[0] += span.length() / area * (span.low + span.length() / 2.0);
    mean[1] += span.length() / area * row;
  }
  return mean;
}

std::int64_t count_changes(const Mask& mask, const Box& box, int axis) {
  Index3 step{};
  step[axis] = 1;
  return parallel_sum(box.extent(2), [&](std::int64_t k) {
    const std::int64_t z = box.low[2] + k;
    std::int64_t changes = 0;
    for (std::int64_t y = box.low[1]; y < box.high[1]; ++y) {
      for_each_chunk(box, [&](std::int64_t x, int count) {
        changes += std::popcount(mask.bits(x, count, y, z) ^
                                 mask.bits(x + step[0], count, y + step[1], z + step[2]));
      });
    }
    return changes;
  });
}

Box bounding_box(const Mask& mask) {
  const Box whole{{}, mask.shape()};
  const auto parts = parallel_for_with<Box>(whole.high[2], [&](Box& part, std::int64_t z) {
    for (std::int64_t y = 0; y < whole.high[1]; ++y) {
      const RowSpan span = span_along_x(mask, whole, y, z);
      if (!span.empty()) part.include({{span.low, y, z}, {span.high, y + 1, z + 1}});
    }
  });
  Box box;
  for (const Box& part : parts) box.include(part);
  return box;
}

void keep_box(Mask& mask, const Box& box) {
  for (int axis = 0; axis < 3; ++axis) {
    if (box.extent(axis) < mask.shape()[axis])
      keep_slices(mask, axis, box.low[axis], box.high[axis]);
  }
}

}  // namespace voxphys::physics::bone
