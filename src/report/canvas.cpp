#include "report/canvas.hpp"

#include <algorithm>

namespace voxphys {
namespace {

constexpr double kFarAway = std::numeric_limits<float>::lowest();

}  // namespace

Canvas::Canvas(const Camera& camera, int height, int samples)
    : camera_(camera),
      per_side_(samples),
      samples_{samples * kFigureWidth, samples * height},
      nearness_(samples_.pixels.size(), kFarAway) {}

void Canvas::add_segment(const Vector3& from, const Vector3& to, const Rgb& colour) {
  constexpr double kThreadPixels = 1.8;
  const double radius = kThreadPixels * per_side_;
  const std::array<Vector3, 2> ends{place(from), place(to)};
  const Vector3 way = ends[1] - ends[0];
  const double square = std::max(way[0] * way[0] + way[1] * way[1], 1e-12);
  Bounds bounds(ends);
  bounds.low = bounds.low - Vector3{radius, radius, 0};
  bounds.high = bounds.high + Vector3{radius, radius, 0};
  each_sample(bounds, [&](int x, int y) {
    const double along = ((x - ends[0][0]) * way[0] + (y - ends[0][1]) * way[1]) / square;
    const Vector3 axis = ends[0] + std::clamp(along, 0.0, 1.0) * way;
    const double rim = std::hypot(x - axis[0], y - axis[1]) / radius;
    if (rim < 1 && claim(x, y, axis[2] + radius * (1 - rim * rim))) {
      samples_.at(x, y) = mixed(colour, kInk, 0.4 * rim * rim);
    }
  });
}

void Canvas::start_layer() {
  std::ranges::fill(nearness_, kFarAway);
}

void Canvas::resolve(Picture& picture) {
  for (int y = 0; y < samples_.height / per_side_; ++y) {
    for (int x = 0; x < kFigureWidth; ++x) {
      std::array<int, 3> sums{};
      for (int row = per_side_ * y; row < per_side_ * (y + 1); ++row) {
        for (int column = per_side_ * x; column < per_side_ * (x + 1); ++column) {
          for (int channel = 0; channel < 3; ++channel)
            sums[channel] += samples_.at(column, row)[channel];
        }
      }
      for (int channel = 0; channel < 3; ++channel) {
        picture.at(x, y)[channel] = sums[channel] / (per_side_ * per_side_);
      }
    }
  }
}

}  // namespace voxphys
