// A tip is a point that lies farther along the surface than its neighbours. Around it:
//
//    tip ( head: up to s away | collar: from s to 2 s away |
//
// It is the end of a tube if, for some s, the collar is a cylinder that the head closes.
#include "surface/tube_tips.hpp"

#include <algorithm>
#include <numbers>
#include <queue>

#include "surface/edges.hpp"

namespace voxphys {
namespace {

using std::numbers::pi;

/// Distances along edges, found as far as they are asked for.
class Walk {
 public:
  Walk(const Surface& surface, const SurfaceEdges& edges)
      : surface_(surface), edges_(edges), distances_(surface.points.size(), Bounds::kFar) {}

  void start(std::span<const std::int32_t> sources) {
    for (; !queue_.empty(); queue_.pop()) distances_[queue_.top().second] = Bounds::kFar;
    for (const std::int32_t point : reached_) distances_[point] = Bounds::kFar;
    reached_.clear();
    for (const std::int32_t point : sources) offer(point, 0);
  }

  /// The points up to there, nearest first.
  const std::vector<std::int32_t>& reach(double farthest) {
    while (!queue_.empty() && queue_.top().first <= farthest) {
      const auto [distance, point] = queue_.top();
      queue_.pop();
      if (distance > distances_[point]) continue;
      reached_.push_back(point);
      for (const auto& [other, unused] : edges_.at(point)) {
        offer(other, distance + length(surface_.points[other] - surface_.points[point]));
      }
    }
    return reached_;
  }

  double distance(std::int32_t point) const { return distances_[point]; }

 private:
  using Entry = std::pair<double, std::int32_t>;

  void offer(std::int32_t point, double distance) {
    if (distance < distances_[point]) queue_.emplace(distances_[point] = distance, point);
  }

  const Surface& surface_;
  const SurfaceEdges& edges_;
  std::vector<double> distances_;
  std::vector<std::int32_t> reached_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
};

class TipCutter {
 public:
  TipCutter(ClosedSurface& surface, const std::vector<Opening>& known)
      : surface_(surface),
        edges_(surface),
        walk_(surface, edges_),
        areas_(surface.points.size()),
        is_end_(surface.points.size()),
        longest_head_(10 * mean_radius(surface)) {
    for (const Triangle& triangle : surface.triangles) {
      for (const std::int32_t point : triangle) {
        areas_[point] = areas_[point] + 1.0 / 3 * surface.area_vector(triangle);
      }
    }
    for (const Opening& opening : known) {
      for (const std::int32_t t : opening.triangles) {
        for (const std::int32_t point : surface.triangles[t]) is_end_[point] = true;
      }
    }
  }

  /// Those seen from a point far out, and that point.
  std::vector<std::int32_t> tips() {
    walk_.start(std::span(surface_.triangles[0]).first(1));
    std::vector<std::int32_t> found{walk_.reach(Bounds::kFar).back()};
    walk_.start(found);
    const std::vector<std::int32_t>& reached = walk_.reach(Bounds::kFar);
    std::copy_if(
        reached.rbegin(), reached.rend(), std::back_inserter(found), [&](std::int32_t point) {
          return std::ranges::all_of(edges_.at(point), [&](const SurfaceEdges::Side& side) {
            return walk_.distance(side.other_end) <= walk_.distance(point);
          });
        });
    return found;
  }

  /// Returns the middle of the new cap.
  std::optional<Vector3> cut(std::int32_t tip) {
    walk_.start({&tip, 1});
    double head = std::max(3 * std::sqrt(length(areas_[tip])), 1e-3 * longest_head_);
    for (; head > 0 && head < longest_head_; head *= 1.15) {
      const std::vector<std::int32_t>& points = walk_.reach(2 * head);
      if (std::ranges::any_of(points, [&](std::int32_t point) { return is_end_[point]; })) break;
      if (const auto axis = tube_axis(points, head)) return flatten(points, head, *axis);
    }
    return std::nullopt;
  }

 private:
  std::optional<Vector3> tube_axis(const std::vector<std::int32_t>& points, double head) const {
    // A sphere's collar has 0.08 or more.
    constexpr double kMaxSquaredSlope = 0.05;
    Vector3 lid{};
    Vector3 taper{};
    double area = 0;
    std::vector<Vector3> normals;
    for (const std::int32_t point : points) {
      const double size = length(areas_[point]);
      if (walk_.distance(point) < head) {
        lid = lid + areas_[point];
      } else if (size > 0) {
        taper = taper + areas_[point];
        area += size;
        normals.push_back(1 / std::sqrt(size) * areas_[point]);
      }
    }
    const double radius = std::sqrt(length(lid) / pi);
    const double girth = area / (2 * pi * radius * head);
    if (!(head > 1.5 * radius && head < 4 * radius && girth > 0.7 && girth < 1.4) ||
        length(taper) > 0.2 * area) {
      return std::nullopt;
    }
    const Vector3 axis = common_direction(normals, lid);
    double slopes = 0;
    for (const Vector3& normal : normals) slopes += dot(normal, axis) * dot(normal, axis);
    return slopes < kMaxSquaredSlope * area ? std::optional(axis) : std::nullopt;
  }

  /// Moves all that lies past the last of the straight wall back into one plane.
  Vector3 flatten(const std::vector<std::int32_t>& points, double head, const Vector3& axis) {
    const auto height = [&](std::int32_t point) { return dot(surface_.points[point], axis); };
    double level = Bounds::kFar;
    for (const std::int32_t point : points) {
      if (walk_.distance(point) < head && dot(areas_[point], axis) > 0.5 * length(areas_[point])) {
        level = std::min(level, height(point));
      }
    }
    level = std::min(level, height(points[0])) - 0.3 * head;
    Vector3 sum{};
    int count = 0;
    for (const std::int32_t point : points) {
      if (height(point) <= level) continue;
      surface_.points[point] = surface_.points[point] - (height(point) - level) * axis;
      is_end_[point] = true;
      sum = sum + surface_.points[point];
      ++count;
    }
    return 1.0 / count * sum;
  }

  ClosedSurface& surface_;
  SurfaceEdges edges_;
  Walk walk_;
  /// Each point's share of its triangles' area vectors.
  std::vector<Vector3> areas_;
  std::vector<bool> is_end_;
  double longest_head_;
};

}  // namespace

std::vector<Vector3> flatten_tube_tips(ClosedSurface& surface, const std::vector<Opening>& known) {
  constexpr std::size_t kMaxTips = 500;
  if (surface.triangles.empty()) return {};
  TipCutter cutter(surface, known);
  std::vector<std::int32_t> tips = cutter.tips();
  tips.resize(std::min(tips.size(), kMaxTips));
  std::vector<Vector3> places;
  for (const std::int32_t tip : tips) {
    if (const auto place = cutter.cut(tip)) places.push_back(*place);
  }
  return places;
}

}  // namespace voxphys
