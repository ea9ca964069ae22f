#include "surface/openings.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "surface/edges.hpp"

namespace voxphys {
namespace {

using std::numbers::pi;

constexpr int kOutlineAngles = 256;

struct RimEdge {
  Vector3 from, to;
  /// The normal of the triangle outside, and the direction from the edge into it.
  Vector3 normal, onward;

  double size() const { return length(to - from); }
};

/// Some triangles that may be an opening.
struct Patch {
  std::vector<std::int32_t> triangles;
  /// Either way round.
  Vector3 normal{};
  double area = 0;
  double area_of_holes = 0;
  std::vector<RimEdge> rim = {};
  /// The triangle outside each edge of the rim.
  std::vector<std::int32_t> neighbours = {};

  bool is_hole() const { return area_of_holes > 0.9 * area; }
  /// Over the rim's length.
  template <class Term>
  double mean(const Term& term) const {
    double sum = 0;
    for (const RimEdge& edge : rim) sum += edge.size() * term(edge);
    return sum / perimeter();
  }
  Vector3 rim_centre() const {
    Vector3 sum{};
    for (const RimEdge& edge : rim) sum = sum + edge.size() / 2 * (edge.from + edge.to);
    return 1 / perimeter() * sum;
  }
  double perimeter() const {
    double sum = 0;
    for (const RimEdge& edge : rim) sum += edge.size();
    return sum;
  }
};

Vector3 direction_at(const std::array<Vector3, 2>& plane, double turns) {
  return std::cos(2 * pi * turns) * plane[0] + std::sin(2 * pi * turns) * plane[1];
}

/// Sets the outline as seen from the centre, then the area, and returns the area's centroid.
Vector3 trace_outline(Opening& opening, const std::vector<RimEdge>& rim) {
  const std::array<Vector3, 2> plane = across(opening.normal);
  opening.outline.assign(kOutlineAngles, 0);
  opening.area = 0;
  Vector3 moment{};
  for (int i = 0; i < kOutlineAngles; ++i) {
    const Vector3 way = direction_at(plane, 1.0 * i / kOutlineAngles);
    const Vector3 aside = cross(opening.normal, way);
    double& radius = opening.outline[i];
    for (const RimEdge& edge : rim) {
      const Vector3 from = edge.from - opening.centre;
      const Vector3 along = edge.to - edge.from;
      const double share = -dot(from, aside) / dot(along, aside);
      if (share > -1e-9 && share < 1 + 1e-9)
        radius = std::max(radius, dot(from + share * along, way));
    }
    const double sector = pi * radius * radius / kOutlineAngles;
    opening.area += sector;
    moment = moment + sector * 2 / 3 * radius * way;
  }
  return opening.area > 0 ? opening.centre + 1 / opening.area * moment : opening.centre;
}

class Finder {
 public:
  explicit Finder(const ClosedSurface& surface)
      : surface_(surface),
        edges_(surface),
        patch_of_(surface.triangles.size(), -1),
        min_radius_(0.03 * mean_radius(surface)) {}

  SurfaceEnds find() {
    SurfaceEnds ends;
    std::vector<bool> is_taken(surface_.triangles.size());
    const auto take = [&](const Opening& opening) {
      for (const std::int32_t t : opening.triangles) is_taken[t] = true;
      ends.openings.push_back(opening);
    };
    for (const Opening& opening : flat_openings()) take(opening);
    for (int hole = 0; hole < surface_.holes(); ++hole) {
      if (is_taken[surface_.hole_starts[hole]]) continue;
      Patch patch;
      add_hole(patch, hole);
      ++patches_;
      finish(patch);
      if (patch.rim.empty()) continue;
      if (const auto opening = has_sharp_rim(patch) ? as_opening(patch) : std::nullopt) {
        take(*opening);
      } else {
        ends.leaks.push_back({patch.rim_centre(), 2 * patch.area / patch.perimeter()});
      }
    }
    return ends;
  }

 private:
  double area_of(std::int32_t t) const {
    return length(surface_.area_vector(surface_.triangles[t]));
  }

  void add(Patch& patch, std::int32_t t) {
    patch_of_[t] = patches_;
    patch.triangles.push_back(t);
    const Vector3 vector = surface_.area_vector(surface_.triangles[t]);
    patch.normal = dot(patch.normal, vector) < 0 ? patch.normal - vector : patch.normal + vector;
    patch.area += length(vector);
    if (t >= surface_.given_triangles()) patch.area_of_holes += length(vector);
  }

  void add_hole(Patch& patch, int hole) {
    for (auto t = surface_.hole_starts[hole]; t < surface_.hole_starts[hole + 1]; ++t)
      add(patch, t);
  }

  /// A hole is added whole.
  void add_with_hole(Patch& patch, std::int32_t t) {
    const auto& starts = surface_.hole_starts;
    if (t < starts.front()) return add(patch, t);
    add_hole(patch, static_cast<int>(std::ranges::upper_bound(starts, t) - starts.begin() - 1));
  }

  /// Calls `visit(from, to, sides)` for each edge of a triangle.
  template <class Visitor>
  void for_each_edge(std::int32_t t, const Visitor& visit) const {
    const Triangle& triangle = surface_.triangles[t];
    for (int i = 0; i < 3; ++i) {
      visit(triangle[i], triangle[(i + 1) % 3], edges_.between(triangle[i], triangle[(i + 1) % 3]));
    }
  }

  /// The free triangles that hang together with the seed, and lie nearly in its plane.
  Patch grow(std::int32_t seed) {
    constexpr double kFlatCosine = 0.94;
    Patch patch;
    add_with_hole(patch, seed);
    const Vector3 centre = surface_.centre(surface_.triangles[seed]);
    const auto fits = [&](const Triangle& triangle) {
      const Vector3 normal = normalised(patch.normal);
      // A sliver's normal says nothing.
      const auto is_level = [&](std::int32_t point) {
        return std::abs(dot(surface_.points[point] - centre, normal)) <
               2e-3 * std::sqrt(patch.area);
      };
      return std::abs(dot(surface_.normal(triangle), normal)) > kFlatCosine ||
             std::ranges::all_of(triangle, is_level);
    };
    for (std::size_t next = 0; next < patch.triangles.size(); ++next) {
      for_each_edge(patch.triangles[next], [&](std::int32_t, std::int32_t, auto sides) {
        for (const auto& [unused, t] : sides) {
          if (patch_of_[t] < 0 && fits(surface_.triangles[t])) add_with_hole(patch, t);
        }
      });
    }
    ++patches_;
    return patch;
  }

  /// Finds the rim of the newest patch, and gives its normal a length of 1.
  void finish(Patch& patch) const {
    if (!(length(patch.normal) > 0)) return;
    patch.normal = normalised(patch.normal);
    const auto is_outside = [&](const SurfaceEdges::Side& side) {
      return patch_of_[side.triangle] != patches_ - 1;
    };
    for (const std::int32_t t : patch.triangles) {
      for_each_edge(t, [&](std::int32_t from, std::int32_t to, auto sides) {
        if (std::ranges::count_if(sides, is_outside) != 1) return;
        const std::int32_t other = std::ranges::find_if(sides, is_outside)->triangle;
        const Triangle& triangle = surface_.triangles[other];
        RimEdge edge{surface_.points[from], surface_.points[to], surface_.normal(triangle)};
        if (edge.size() == 0) return;
        edge.onward = cross(edge.normal, normalised(edge.to - edge.from));
        if (dot(edge.onward, surface_.centre(triangle) - edge.from) < 0)
          edge.onward = -1 * edge.onward;
        patch.rim.push_back(edge);
        patch.neighbours.push_back(other);
      });
    }
  }

  /// Whether the wall turns sharply away at the rim, all to one side.
  bool has_sharp_rim(const Patch& patch) const {
    if (patch.rim.empty() || patch.area < pi * min_radius_ * min_radius_) return false;
    // The mean sine of the turn. A few triangles of a coarse wall can turn by 60 degrees.
    const double min_cosine = patch.rim.size() <= 4 ? 0.88 : patch.is_hole() ? 0.55 : 0.7;
    return std::abs(patch.mean(
               [&](const RimEdge& edge) { return dot(edge.onward, patch.normal); })) > min_cosine;
  }

  /// Whether the wall, a little way behind the opening, is about as far from the axis as its rim.
  bool leads_into_tube(const Opening& opening) const {
    constexpr int kRays = 8;
    constexpr double kMaxWidening = 1.6;
    const Vector3 behind = opening.centre - 0.7 * std::ranges::min(opening.outline) * opening.axis;
    Surface section;
    for (const Triangle& triangle : surface_.triangles) {
      const auto is_ahead = [&](std::int32_t point) {
        return dot(surface_.points[point] - behind, opening.normal) > 0;
      };
      if (std::ranges::count_if(triangle, is_ahead) % 3 == 0) continue;
      const auto first = static_cast<std::int32_t>(section.points.size());
      for (const Vector3& corner : surface_.corners(triangle)) section.points.push_back(corner);
      section.triangles.push_back({first, first + 1, first + 2});
    }
    int near = 0;
    for (int i = 0; i < kRays; ++i) {
      const auto hits =
          ray_hits(section, behind, direction_at(across(opening.normal), 1.0 * i / kRays));
      near += !hits.empty() && hits[0] < kMaxWidening * opening.outline[i * kOutlineAngles / kRays];
    }
    return near >= kRays - 2;
  }

  std::optional<Opening> as_opening(const Patch& patch) const {
    Opening opening{.normal = patch.normal, .triangles = patch.triangles};
    if (patch.mean([&](const RimEdge& edge) { return dot(edge.onward, patch.normal); }) > 0) {
      opening.normal = -1 * patch.normal;
    }
    opening.centre = patch.rim_centre();
    opening.centre = trace_outline(opening, patch.rim);
    trace_outline(opening, patch.rim);
    // The floor of a pit has the fluid in front of it. The end of a thick wall is a ring.
    const double convexity = patch.mean([&](const RimEdge& edge) {
      return dot(edge.normal, normalised(0.5 * (edge.from + edge.to) - opening.centre));
    });
    if (!(convexity > 0.3) || patch.area < 0.8 * opening.area) return std::nullopt;
    std::vector<Vector3> normals;
    normals.reserve(patch.rim.size());
    for (const RimEdge& edge : patch.rim) normals.push_back(std::sqrt(edge.size()) * edge.normal);
    opening.axis = common_direction(normals, opening.normal);
    if (!(dot(opening.axis, opening.normal) > 0.3)) opening.axis = opening.normal;
    if (!leads_into_tube(opening)) return std::nullopt;
    return opening;
  }

  /// Whether the fluid behind is deeper than the opening is wide, as at the ends of a duct and not
  /// at its sides.
  bool is_deep(const Opening& opening) const {
    const double reach = std::ranges::max(opening.outline);
    const auto hits =
        ray_hits(surface_, opening.centre - 0.01 * reach * opening.axis, -1 * opening.axis);
    return !hits.empty() && hits[0] > 1.5 * reach;
  }

  std::vector<Opening> flat_openings() {
    // Each costs a pass over the triangles.
    constexpr std::size_t kMaxCandidates = 1000;
    std::vector<std::pair<double, std::int32_t>> seeds;
    seeds.reserve(patch_of_.size());
    for (std::int32_t t = 0; t < std::ssize(patch_of_); ++t) seeds.emplace_back(area_of(t), t);
    std::ranges::sort(seeds, std::greater{});
    std::vector<Patch> candidates;
    for (const auto& [area, seed] : seeds) {
      if (patch_of_[seed] >= 0 || area == 0) continue;
      Patch patch = grow(seed);
      finish(patch);
      if (has_sharp_rim(patch)) candidates.push_back(std::move(patch));
    }
    std::ranges::stable_sort(candidates, std::greater{}, &Patch::area);
    candidates.resize(std::min(candidates.size(), kMaxCandidates));
    std::vector<bool> is_candidate(patches_);
    for (const Patch& patch : candidates) is_candidate[patch_of_[patch.triangles[0]]] = true;
    std::vector<Opening> openings;
    for (const Patch& patch : candidates) {
      const bool is_face_of_box = std::ranges::any_of(patch.neighbours, [&](std::int32_t t) {
        return patch_of_[t] >= 0 && is_candidate[patch_of_[t]];
      });
      const auto opening = as_opening(patch);
      if (opening && (patch.is_hole() || !is_face_of_box || is_deep(*opening))) {
        openings.push_back(*opening);
      }
    }
    return openings;
  }

  const ClosedSurface& surface_;
  SurfaceEdges edges_;
  std::vector<std::int32_t> patch_of_;
  std::int32_t patches_ = 0;
  double min_radius_;
};

/// Two ends that lie against each other are a crack round the vessel.
void drop_seams(std::vector<Opening>& openings) {
  const std::vector<Opening> all = openings;
  std::erase_if(openings, [&](const Opening& one) {
    return std::ranges::any_of(all, [&](const Opening& other) {
      return dot(one.normal, other.normal) < -0.99 &&
             length(one.centre - other.centre) < 0.02 * one.radius();
    });
  });
}

}  // namespace

double Opening::radius() const {
  return std::sqrt(area * dot(axis, normal) / pi);
}

double Opening::radial_share(const Vector3& point) const {
  const Vector3 offset = point - centre - dot(point - centre, normal) / dot(axis, normal) * axis;
  const auto [first, second] = across(normal);
  const double turns = 1 + std::atan2(dot(offset, second), dot(offset, first)) / (2 * pi);
  const double place = turns * outline.size();
  const auto i = static_cast<std::size_t>(place);
  const double rim =
      std::lerp(outline[i % outline.size()], outline[(i + 1) % outline.size()], place - i);
  return length(offset) < rim ? length(offset) / rim : 1;
}

Vector3 common_direction(std::span<const Vector3> normals, Vector3 guess) {
  // The eigenvector of the least eigenvalue of M, the sum of n n^T, by powers of trace(M) - M.
  std::array<Vector3, 3> matrix{};
  for (const Vector3& normal : normals) {
    for (int i = 0; i < 3; ++i) {
      matrix[i] = matrix[i] - normal[i] * normal;
      matrix[i][i] += dot(normal, normal);
    }
  }
  for (int power = 0; power < 200; ++power) {
    guess = normalised({dot(matrix[0], guess), dot(matrix[1], guess), dot(matrix[2], guess)});
  }
  return guess;
}

SurfaceEnds find_openings(const ClosedSurface& surface) {
  SurfaceEnds ends = Finder(surface).find();
  drop_seams(ends.openings);
  // Ends that are all but equal go by their place, so rounding cannot swap them.
  std::vector<Opening>& openings = ends.openings;
  std::ranges::stable_sort(openings, std::greater{}, &Opening::radius);
  for (auto first = openings.begin(); first != openings.end();) {
    const auto last = std::find_if(first + 1, openings.end(), [&](const Opening& opening) {
      return opening.radius() < 0.995 * first->radius();
    });
    std::ranges::stable_sort(first, last, {}, [](const Opening& opening) {
      return dot(opening.centre, {1, 0.7548776, 0.5698403});
    });
    first = last;
  }
  return ends;
}

}  // namespace voxphys
