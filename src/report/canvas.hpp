// The one rasteriser of triangles: a depth buffer with supersampling, in a parallel projection.
#pragma once

#include "report/camera.hpp"
#include "surface/surface.hpp"

namespace voxphys {

/// Keeps the colour of the nearest thing at each sample.
class Canvas {
 public:
  /// It is as wide as a figure and `height` pixels high, with `samples` along each side of a pixel.
  Canvas(const Camera& camera, int height, int samples);

  /// `colour(weights)` gives the colour from the barycentric weights of the three corners.
  template <class Colour>
  void add_triangle(const std::array<Vector3, 3>& corners, const Colour& colour) {
    const std::array<Vector3, 3> at{place(corners[0]), place(corners[1]), place(corners[2])};
    const double area = cross(at[1] - at[0], at[2] - at[0])[2];
    if (area == 0) return;
    each_sample(Bounds(at), [&](int x, int y) {
      const Vector3 sample{1.0 * x, 1.0 * y, 0};
      Vector3 weights{};
      for (int i = 0; i < 3; ++i) {
        weights[i] = cross(at[(i + 1) % 3] - sample, at[(i + 2) % 3] - sample)[2] / area;
        if (weights[i] < -kOverlap) return;
      }
      if (claim(x, y, dot(weights, {at[0][2], at[1][2], at[2][2]}))) {
        samples_.at(x, y) = colour(weights);
      }
    });
  }

  /// Adds a piece of a round thread.
  void add_segment(const Vector3& from, const Vector3& to, const Rgb& colour);

  /// What follows lies in front of all that is there.
  void start_layer();

  /// Puts the mean of each pixel's samples at the top of the picture.
  void resolve(Picture& picture);

 private:
  /// Triangles overlap by this share, so that round-off leaves no gap between them.
  static constexpr double kOverlap = 1e-9;

  /// In samples: to the right, down, and towards the viewer.
  Vector3 place(const Vector3& point) const {
    const Spot spot = camera_.spot(point);
    return per_side_ * Vector3{spot.x, spot.y, camera_.nearness(point)};
  }

  template <class Visitor>
  void each_sample(const Bounds& bounds, const Visitor& visit) const {
    // This lies past every picture, and converts to an integer safely.
    constexpr double kOutside = 1e6;
    const auto first = [&](int axis) {
      return std::fmin(std::fmax(bounds.low[axis], 0), kOutside);
    };
    const double right = std::fmin(bounds.high[0], samples_.width - 1);
    const double bottom = std::fmin(bounds.high[1], samples_.height - 1);
    for (int y = std::ceil(first(1)); y <= bottom; ++y) {
      for (int x = std::ceil(first(0)); x <= right; ++x) visit(x, y);
    }
  }

  /// The depth test.
  bool claim(int x, int y, double nearness) {
    double& nearest = nearness_[static_cast<std::size_t>(y) * samples_.width + x];
    if (nearness <= nearest) return false;
    nearest = nearness;
    return true;
  }

  Camera camera_;
  int per_side_;
  Picture samples_;
  std::vector<double> nearness_;
};

}  // namespace voxphys
