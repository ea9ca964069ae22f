// What the decoder knows when it reads a node or a pixel, as indices of weights.
#pragma once

#include "codec/pyramid.hpp"
#include "codec/range_coder.hpp"

namespace voxphys::physics::codec {

/// Where each table of weights starts. Its size is what the next line adds.
namespace table {
constexpr int kNodeLevel = 0;
constexpr int kNodeNeighbours = kNodeLevel + kTreeDepth * 5;
constexpr int kNodeSiblings = kNodeNeighbours + 2 * 12;
constexpr int kNodeParent = kNodeSiblings + 8;
constexpr int kNodeActivity = kNodeParent + kTreeDepth * 5;
constexpr int kLevel = kNodeActivity + 2 * 12;
constexpr int kNear = kLevel + 5;
constexpr int kFar = kNear + 16;
constexpr int kAlong = kFar + 6;
constexpr int kSlope = kAlong + 4 * 4;
constexpr int kCurvature = kSlope + 12;
constexpr int kParent = kCurvature + 10;
constexpr int kLeaf = kParent + 9;
constexpr int kSignCurvature = kLeaf + 20;
constexpr int kSignNear = kSignCurvature + 19;
constexpr int kSignDiagonal = kSignNear + 5 * 9;
constexpr int kSignFar = kSignDiagonal + 5 * 9;
constexpr int kSignParent = kSignFar + 5 * 9;
constexpr int kSizeLevel = kSignParent + 9;
constexpr int kSizeNear = kSizeLevel + 3 * 5;
constexpr int kSizeSlope = kSizeNear + 3 * 8;
constexpr int kSizeCurvature = kSizeSlope + 12;
constexpr int kSizeRest = kSizeCurvature + 19;
constexpr int kEnd = kSizeRest + kGolombClasses;
}  // namespace table

/// The weights of one kind of plane.
using Model = std::array<Weight, table::kEnd>;

Model initial_model();

/// What the pictures and the coarser level say of a pixel.
struct Site {
  int slope;
  /// From -9 to 9.
  int curvature;
  /// 0 where the picture is flat, or which of four directions its gradient has.
  int direction;
  /// The coarser level's value over the pixel, and the sum of the three next nearest.
  int parent;
  int uncles;
};

class Contexts {
 public:
  Contexts(Pyramid& pyramid, int level)
      : level_(pyramid.levels()[level]),
        coarser_(level + 1 < std::ssize(pyramid.levels()) ? &pyramid.levels()[level + 1] : nullptr),
        parents_(coarser_ != nullptr ? coarser_->landmarks.values().rows() : Plane::zeros(0, 0)),
        rank_(std::min(level, 4)),
        stride_(level_.start.rows().stride),
        inverse_step_((1 << 24) / level_.step) {}

  /// `split` marks the nodes of this size that have landmarks, from the row `top` on. It reads the
  /// earlier ones.
  std::array<int, 5> node(int size, int x, int y, const NodeMap& split, int top) const;

  void prefetch(int x, int y) const {
    __builtin_prefetch(level_.start.row(y) + x);
    __builtin_prefetch(level_.landmarks.values().row(y) + x);
    __builtin_prefetch(level_.guide.data + y * level_.guide.stride + x);
  }

  Site site(int x, int y) const {
    const int above = std::max(y - 1, 0);
    const int below = std::min(y + 1, level_.height() - 1);
    const int west = edges_at(x - 1, y), east = edges_at(x + 1, y);
    const int north = edges_at(x, above), south = edges_at(x, below);
    const int across = std::abs(east - west), down = std::abs(south - north);
    const int curvature = 4 * edges_at(x, y) - west - east - north - south;
    const int slope = size_class(across + down, 11);
    const int diagonal = (east > west) == (south > north) ? 3 : 4;
    const int direction = across > 2 * down ? 1 : down > 2 * across ? 2 : diagonal;
    const int* const parent = parents_.data + (y >> 1) * parents_.stride + (x >> 1);
    const int side = (x & 1) * 2 - 1;
    const long row = ((y & 1) * 2 - 1) * parents_.stride;
    return {slope, size_class(2 * std::abs(curvature), 9) * sign_of(curvature),
            slope < 3 ? 0 : direction, *parent, parent[side] + parent[row] + parent[row + side]};
  }

  /// `at` points into the values. With `way` = 1 it reads the pixels before, as the format does,
  /// and with -1 those after, whose bits the encoder must foresee. `leaf` is the pixel's place in
  /// its leaf, or 16 + its row there once the leaf has a landmark.
  std::array<int, 8> presence(const Site& site, const int* at, int leaf, int way = 1) const {
    const long up = way * stride_;
    const auto has = [&](long back) { return at[-back] != 0 ? 1 : 0; };
    const int near = has(way) | has(up) << 1 | has(up + way) << 2 | has(up - way) << 3;
    const int far = has(2L * way) + has(2 * up) + has(up + 2) + has(up - 2) + has(2 * up + 1) +
                    has(2 * up - 1) + has(2 * up + 2) + has(2 * up - 2);
    const std::array<long, 5> along{way, up, way, up - way, up + way};
    const long next = along[site.direction];
    return {table::kLevel + rank_,
            table::kNear + near,
            table::kFar + std::min(far, 5),
            table::kAlong + std::min(site.direction, 3) * 4 + has(next) +
                2 * (has(2 * next) | has(3 * next)),
            table::kSlope + site.slope,
            table::kCurvature + std::abs(site.curvature),
            table::kParent + 3 * std::min(std::abs(site.parent), 2) +
                std::min(std::abs(site.uncles), 2),
            table::kLeaf + leaf};
  }

  std::array<int, 5> sign(const Site& site, const int* at) const {
    const long up = stride_;
    const auto pair = [](int a, int b) { return 3 * sign_of(a) + sign_of(b) + 4; };
    const int direction = 9 * site.direction;
    return {table::kSignCurvature + site.curvature + 9,
            table::kSignNear + direction + pair(at[-1], at[-up]),
            table::kSignDiagonal + direction + pair(at[-up - 1], at[-up + 1]),
            table::kSignFar + direction + pair(at[-2], at[-2 * up]),
            table::kSignParent + pair(site.parent, site.uncles)};
  }

  /// The contexts of the bit that says whether the value's size passes `size`.
  std::array<int, 4> larger(const Site& site, const int* at, int sign, int size) const {
    const int near = std::abs(at[-1]) + std::abs(at[-stride_]) + std::abs(at[-stride_ - 1]) +
                     std::abs(at[-stride_ + 1]) + std::abs(at[-2]) + std::abs(at[-2 * stride_]);
    const int turn = std::min(size - 1, 2);
    return {table::kSizeLevel + 5 * turn + rank_,
            table::kSizeNear + 8 * turn + std::min(half_octaves(near), 7),
            table::kSizeSlope + site.slope, table::kSizeCurvature + sign * site.curvature + 9};
  }

 private:
  static int sign_of(int value) {
    return static_cast<int>(value > 0) - static_cast<int>(value < 0);
  }
  /// 0, 1, 2, 3, then two classes for each doubling.
  static int half_octaves(std::uint64_t value) {
    const int bits = static_cast<int>(std::bit_width(value));
    return static_cast<int>(value < 4 ? value : 2 * bits - 2 + (value >> (bits - 2) & 1));
  }
  /// The class of a difference, which is measured in quarters of the step.
  int size_class(int difference, int last) const {
    return std::min(half_octaves(std::uint64_t{1} * difference * inverse_step_ >> 22), last);
  }
  int edges_at(int x, int y) const {
    return level_.start.row(y)[x] + level_.guide.data[y * level_.guide.stride + x];
  }

  const Level& level_;
  const Level* coarser_;
  Rows parents_;
  int rank_;
  long stride_;
  int inverse_step_;
};

inline std::array<int, 5> Contexts::node(int size, int x, int y, const NodeMap& split,
                                         int top) const {
  const auto has = [&](int dx, int dy) { return split.at(x + dx, y - top + dy) != 0 ? 1 : 0; };
  const int siblings = ((x & 1) & has(-1, 0)) | ((y & 1) & (has(0, -1) | has(1 - 2 * (x & 1), -1)));
  int parents = 0;
  if (size == 0) {
    const int* const at = parents_.data + 2L * y * parents_.stride + 2L * x;
    for (const long i : {0L, 1L, parents_.stride, parents_.stride + 1}) parents += std::abs(at[i]);
  } else if (coarser_ != nullptr) {
    parents = coarser_->landmarks.counts()[size - 1].at(x, y);
  }
  const int half = 2 << size;
  int low = INT32_MAX, high = INT32_MIN;
  for (int j = 0; j < 3; ++j) {
    const int row = std::min((2 * y + j) * half, level_.height() - 1);
    for (int i = 0; i < 3; ++i) {
      const int value = edges_at(std::min((2 * x + i) * half, level_.width() - 1), row);
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  const int inner = std::min(size, 1);
  return {
      table::kNodeLevel + 5 * size + rank_,
      table::kNodeNeighbours + 12 * inner + 3 * (has(-1, 0) + 2 * has(0, -1)) + has(-1, -1) +
          has(1, -1),
      table::kNodeSiblings + (size + 1 == kTreeDepth ? 4 : 4 * siblings + (x & 1) + 2 * (y & 1)),
      table::kNodeParent + 5 * size + std::min<int>(std::bit_width(unsigned(parents)), 4),
      table::kNodeActivity + 12 * inner + size_class((high - low) >> 1, 11)};
}

}  // namespace voxphys::physics::codec
