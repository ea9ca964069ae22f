#include "bone/model/outline.hpp"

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

/// The area under the upper side of the hull of the rows' edges, by Andrew's monotone chain.
template <class Edge>
double area_under(const Outline& outline, const Edge& edge) {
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
    if (outline[row].empty()) continue;
    add(1.0 * row, edge(outline[row]));
    add(row + 1.0, edge(outline[row]));
  }
  double area = 0;
  for (std::size_t i = 1; i < chain.size(); ++i) {
    area += (chain[i][0] - chain[i - 1][0]) * (chain[i][1] + chain[i - 1][1]) / 2;
  }
  return area;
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

double hull_area(const Outline& outline) {
  return area_under(outline, [](const RowSpan& span) { return span.high; }) +
         area_under(outline, [](const RowSpan& span) { return -span.low; });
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
