// Points are rounded to 1/4096 of a cell. Whether a line of cell centres meets a triangle is then
// decided in whole numbers, so a line through an edge or a corner meets the surface exactly once.
#include "surface/voxelise.hpp"

#include "core/memory.hpp"
#include "core/sort.hpp"
#include "core/union_find.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

constexpr std::int64_t kUnit = 4096;
/// Keeps the products of two differences within 63 bits.
constexpr int kAxisBits = 16;
constexpr std::int64_t kMaxCells = std::int64_t{1} << kAxisBits;

/// One of each pair of opposite links. The first entry that is not 0 is 1.
constexpr std::array<Index3, 9> kSteps{{{1, 0, 0},
                                        {0, 1, 0},
                                        {0, 0, 1},
                                        {1, 1, 0},
                                        {1, -1, 0},
                                        {0, 1, 1},
                                        {0, 1, -1},
                                        {1, 0, 1},
                                        {1, 0, -1}}};

Index3 moved(const Index3& cell, const Index3& step, std::int64_t times) {
  return {cell[0] + times * step[0], cell[1] + times * step[1], cell[2] + times * step[2]};
}

std::vector<Index3> snapped(const Surface& surface, const Geometry& grid) {
  std::vector<Index3> points(surface.points.size());
  parallel_each(std::ssize(points), [&](std::int64_t i) {
    const Vector3 index = grid.index_of(surface.points[i]);
    for (int axis = 0; axis < 3; ++axis) points[i][axis] = std::llround(kUnit * index[axis]);
  });
  return points;
}

/// A triangle as it is seen along a step, in which each line of centres is a point (u, v).
class Shadow {
 public:
  Shadow(const std::vector<Index3>& points, const Triangle& triangle, const Index3& step)
      : step_(step),
        along_(step[0] != 0   ? 0
               : step[1] != 0 ? 1
                              : 2) {
    for (int i = 0; i < 3; ++i) {
      const Index3& point = points[triangle[i]];
      const Index3 foot = moved(point, step, -point[along_]);
      corners_[i] = {foot[(along_ + 1) % 3], foot[(along_ + 2) % 3], point[along_]};
    }
    area_ = weight(0, corners_[0].u, corners_[0].v);
    if (area_ < 0) std::swap(corners_[1], corners_[2]);
    area_ = std::abs(area_);
  }

  /// Calls `visit(cell, fraction)` for each line that meets the triangle, which it does that far
  /// past the cell's centre: more than 0 steps, and at most 1.
  template <class Visitor>
  void for_each_hit(const Visitor& visit) const {
    if (area_ == 0) return;
    const auto [low, high] = std::minmax({corners_[0].v, corners_[1].v, corners_[2].v});
    for (std::int64_t v = low / kUnit; v * kUnit <= high; ++v) {
      const auto [first, last] = span_at(v * kUnit);
      for (std::int64_t u = first; u <= last; ++u) {
        if (!covers(u * kUnit, v * kUnit)) continue;
        double rise = 0;
        for (const int i : {1, 2}) {
          rise += 1.0 * weight(i, u * kUnit, v * kUnit) * (corners_[i].height - corners_[0].height);
        }
        const double height = (corners_[0].height + rise / area_) / kUnit;
        const auto before = static_cast<std::int64_t>(std::ceil(height)) - 1;
        Index3 foot{};
        foot[(along_ + 1) % 3] = u;
        foot[(along_ + 2) % 3] = v;
        visit(moved(foot, step_, before), height - before);
      }
    }
  }

 private:
  struct Corner {
    std::int64_t u, v, height;
  };

  /// Twice the area between the point and the edge opposite a corner.
  std::int64_t weight(int corner, std::int64_t u, std::int64_t v) const {
    const Corner& a = corners_[(corner + 1) % 3];
    const Corner& b = corners_[(corner + 2) % 3];
    return (b.u - a.u) * (v - a.v) - (b.v - a.v) * (u - a.u);
  }

  /// A point on an edge counts as shifted by (e, e^2), for a vanishing e.
  bool covers(std::int64_t u, std::int64_t v) const {
    for (int i = 0; i < 3; ++i) {
      const Corner& a = corners_[(i + 1) % 3];
      const Corner& b = corners_[(i + 2) % 3];
      const std::int64_t side = weight(i, u, v);
      if (side != 0 ? side < 0 : a.v != b.v ? a.v < b.v : b.u < a.u) return false;
    }
    return true;
  }

  /// The lines of a row that may be covered.
  std::pair<std::int64_t, std::int64_t> span_at(std::int64_t v) const {
    double low = 4.0 * kMaxCells;
    double high = -low;
    for (int i = 0; i < 3; ++i) {
      const Corner& a = corners_[i];
      const Corner& b = corners_[(i + 1) % 3];
      if (a.v == b.v || v < std::min(a.v, b.v) || v > std::max(a.v, b.v)) continue;
      const double u = (a.u + 1.0 * (b.u - a.u) * (v - a.v) / (b.v - a.v)) / kUnit;
      low = std::min(low, u);
      high = std::max(high, u);
    }
    return {std::ceil(low - 1e-6), std::floor(high + 1e-6)};
  }

  Index3 step_;
  int along_;
  std::array<Corner, 3> corners_{};
  std::int64_t area_;
};

/// What `record(found, cell, step, fraction, triangle)` adds for each hit along the steps, sorted.
template <class Item, class Record, class Less>
Array<Item> gather_hits(const Surface& surface, const Geometry& grid, std::span<const Index3> steps,
                        const Record& record, const Less& less) {
  constexpr std::int64_t kGrain = 64;
  const std::vector<Index3> points = snapped(surface, grid);
  const std::int64_t count = std::ssize(surface.triangles);
  auto parts = parallel_for_with<Array<Item>>(
      (count + kGrain - 1) / kGrain, [&](Array<Item>& found, std::int64_t chunk) {
        for (auto t = static_cast<std::int32_t>(chunk * kGrain);
             t < std::min(count, (chunk + 1) * kGrain); ++t) {
          for (const Index3& step : steps) {
            Shadow(points, surface.triangles[t], step)
                .for_each_hit([&](const Index3& cell, double fraction) {
                  record(found, cell, step, fraction, t);
                });
          }
        }
      });
  Array<Item> items = std::move(parts[0]);
  for (std::size_t i = 1; i < parts.size(); ++i) {
    items.insert(items.end(), parts[i].begin(), parts[i].end());
    parts[i] = {};
  }
  parallel_sort(items, less);
  return items;
}

struct RowHit {
  std::int64_t z, y;
  double x;
  std::int32_t triangle;
  auto operator<=>(const RowHit&) const = default;
};

/// A part that is met both inside another and outside all others runs through one.
void refuse_overlaps(const Surface& surface, const Geometry& grid, const Array<RowHit>& hits) {
  UnionFind sets(surface.points.size());
  for (const Triangle& triangle : surface.triangles) {
    for (const int i : {1, 2}) sets.unite(triangle[0], triangle[i]);
  }
  std::uint32_t count = 0;
  const Array<std::uint32_t> part_of = std::move(sets).number(count);
  struct Part {
    bool is_entered, was_alone;
    const RowHit* within;
  };
  std::vector<Part> parts(count);
  int entered = 0;
  for (std::size_t i = 0; i < hits.size(); ++i) {
    const auto touches = [&](std::size_t j) {
      return j < hits.size() && hits[j].y == hits[i].y && std::abs(hits[j].x - hits[i].x) < 0.5;
    };
    Part& part = parts[part_of[surface.triangles[hits[i].triangle][0]]];
    entered -= part.is_entered ? 1 : 0;
    if (!touches(i - 1) && !touches(i + 1)) {
      part.was_alone |= entered == 0;
      if (entered > 0) part.within = &hits[i];
    }
    part.is_entered = !part.is_entered;
    entered += part.is_entered ? 1 : 0;
    if (!part.was_alone || part.within == nullptr) continue;
    throw InputError(
        "two parts of the surface run through each other near {} mm. Unite them into one surface",
        point_text(grid.position({part.within->x, 1.0 * part.within->y, 1.0 * part.within->z})));
  }
}

}  // namespace

Geometry grid_around(const Surface& surface, double cell_size) {
  const Bounds bounds(surface.points);
  Geometry grid{.voxel_size = Vector3{cell_size, cell_size, cell_size}};
  double box_bytes = 1.0 / 8;
  for (int axis = 0; axis < 3; ++axis) {
    const double cells = std::ceil(bounds.size()[axis] / cell_size - 1e-3) + 2;
    if (!(cells < kMaxCells)) {
      throw ResourceError(
          "the surface is {:.4g} mm long, which makes {:.3g} cells, and {} is the most. Check its "
          "unit, or give larger cells",
          bounds.size()[axis], cells, kMaxCells - 1);
    }
    grid.shape[axis] = static_cast<std::int64_t>(cells);
    grid.origin[axis] = (bounds.low[axis] + bounds.high[axis] - (cells - 1) * cell_size) / 2;
    box_bytes *= cells;
  }
  constexpr double kBytesPerFace = 300;
  double area = 0;
  for (const Triangle& triangle : surface.triangles) area += length(surface.area_vector(triangle));
  require_memory(box_bytes + kBytesPerFace * area / (cell_size * cell_size),
                 "Cutting the surface into cells", "Check its unit, or give larger cells.");
  return grid;
}

Mask voxelise(const Surface& surface, const Geometry& grid) {
  const Array<RowHit> hits = gather_hits<RowHit>(
      surface, grid, std::span(kSteps).first(1),
      [](Array<RowHit>& found, const Index3& cell, const Index3&, double fraction, std::int32_t t) {
        found.push_back({cell[2], cell[1], cell[0] + fraction, t});
      },
      std::less{});
  refuse_overlaps(surface, grid, hits);
  Mask inside(grid.shape);
  for (std::size_t i = 0; i + 1 < hits.size(); i += 2) {
    const RowHit& entry = hits[i];
    const RowHit& exit = hits[i + 1];
    if (entry.y != exit.y || entry.z != exit.z) throw std::logic_error("a surface is not closed");
    inside.set_run(std::ceil(entry.x), std::ceil(exit.x), entry.y, entry.z);
  }
  return inside;
}

std::int64_t part_at_thin_walls(const ClosedSurface& surface, const Geometry& grid, Mask& inside) {
  // Walls that meet at a blunter angle form a crease, past which a link may go.
  constexpr double kFacing = -0.8;
  struct Hit {
    Index3 cell, step;
    double fraction;
    std::int32_t triangle;
    bool operator<(const Hit& other) const {
      return std::tie(cell, step, fraction, triangle) <
             std::tie(other.cell, other.step, other.fraction, other.triangle);
    }
  };
  const Array<Hit> hits = gather_hits<Hit>(
      surface, grid, kSteps,
      [&](Array<Hit>& found, const Index3& cell, const Index3& step, double at, std::int32_t t) {
        if (t < surface.given_triangles() && inside.has(cell) && inside.has(moved(cell, step, 1))) {
          found.push_back({cell, step, at, t});
        }
      },
      std::less{});
  std::int64_t cleared = 0;
  for (std::size_t i = 1; i < hits.size(); ++i) {
    const Hit& first = hits[i - 1];
    const Hit& second = hits[i];
    const Index3 next = moved(first.cell, first.step, 1);
    if (first.cell != second.cell || first.step != second.step || !inside.has(first.cell) ||
        !inside.has(next) ||
        dot(surface.normal(surface.triangles[first.triangle]),
            surface.normal(surface.triangles[second.triangle])) > kFacing) {
      continue;
    }
    const auto [x, y, z] = first.fraction < 1 - second.fraction ? first.cell : next;
    inside.row(y, z)[x / 64] &= ~(std::uint64_t{1} << x % 64);
    ++cleared;
  }
  return cleared;
}

LinkCuts::LinkCuts(const Surface& surface, const Geometry& grid, const Mask& inside) {
  const auto record = [&](Array<Entry>& found, const Index3& cell, const Index3& step,
                          double fraction, std::int32_t triangle) {
    // A surface through a centre cuts the links on both sides of it.
    constexpr double kTouching = 1e-6;
    for (int shift = fraction < kTouching ? -1 : 0; shift <= (fraction > 1 - kTouching); ++shift) {
      const Index3 from = moved(cell, step, shift);
      const Index3 to = moved(from, step, 1);
      const bool leaves = inside.has(from);
      if (leaves == inside.has(to)) continue;
      const auto share = static_cast<float>(std::clamp(fraction - shift, 0.0, 1.0));
      found.push_back(leaves ? Entry{key_of(from, step), {share, triangle}}
                             : Entry{key_of(to, moved({}, step, -1)), {1 - share, triangle}});
    }
  };
  entries_ = gather_hits<Entry>(surface, grid, kSteps, record, [](const Entry& a, const Entry& b) {
    return std::tie(a.key, a.cut.fraction, a.cut.triangle) <
           std::tie(b.key, b.cut.fraction, b.cut.triangle);
  });
  const auto same_link = [](const Entry& a, const Entry& b) { return a.key == b.key; };
  entries_.erase(std::unique(entries_.begin(), entries_.end(), same_link), entries_.end());
}

std::optional<LinkCuts::Cut> LinkCuts::find(const Index3& cell, const Index3& step) const {
  const std::int64_t key = key_of(cell, step);
  const auto found = std::ranges::lower_bound(entries_, key, {}, &Entry::key);
  if (found == entries_.end() || found->key != key) return std::nullopt;
  return found->cut;
}

// A key's bits: | z, y and x, with kAxisBits each | the step along each, plus 1, with 2 each |
std::int64_t LinkCuts::key_of(const Index3& cell, const Index3& step) {
  std::int64_t key = 0;
  for (int axis = 0; axis < 3; ++axis) {
    key |= cell[axis] << (6 + kAxisBits * axis) | (step[axis] + 1) << 2 * axis;
  }
  return key;
}

Index3 LinkCuts::cell_of(std::int64_t key) {
  key >>= 6;
  return {key % kMaxCells, key / kMaxCells % kMaxCells, key / kMaxCells / kMaxCells};
}

Index3 LinkCuts::step_of(std::int64_t key) {
  return {(key & 3) - 1, (key >> 2 & 3) - 1, (key >> 4 & 3) - 1};
}

}  // namespace voxphys
