#include "report/radial.hpp"

#include <algorithm>
#include <numbers>

#include "report/camera.hpp"
#include "report/colour_scale.hpp"

namespace voxphys {
namespace {

constexpr int kRadialHeight = 900;
constexpr int kRings = 240;
constexpr int kMeridians = 2 * kRings;

/// Paints points, keeping the nearest in each pixel.
class RadialCanvas {
 public:
  RadialCanvas(Picture& picture, const Camera& camera, const Vector3& centre)
      : picture_(picture),
        camera_(camera),
        centre_(centre),
        nearest_(picture.pixels.size(), -1e300) {}

  void paint(const Vector3& point, const Rgb& colour) {
    const auto [x, y] = camera_.spot(point + centre_);
    if (x < 0 || y < 0 || x >= picture_.width || y >= picture_.height) return;
    const std::size_t pixel =
        static_cast<std::size_t>(y) * picture_.width + static_cast<std::size_t>(x);
    if (camera_.nearness(point) <= nearest_[pixel]) return;
    nearest_[pixel] = camera_.nearness(point);
    picture_.pixels[pixel] = colour;
  }

  /// From a to b along one side, and from c to d along the other.
  void paint_quad(const Vector3& a, const Vector3& b, const Vector3& c, const Vector3& d,
                  const Rgb& colour) {
    const auto steps = [&](const Vector3& one, const Vector3& other) {
      return 1 + static_cast<int>(2 * camera_.scale * std::max(length(one), length(other)));
    };
    const int along = steps(b - a, d - c);
    const int across = steps(c - a, d - b);
    for (int i = 0; i <= along; ++i) {
      const Vector3 from = a + (1.0 * i / along) * (b - a);
      const Vector3 to = c + (1.0 * i / along) * (d - c);
      for (int j = 0; j <= across; ++j) paint(from + (1.0 * j / across) * (to - from), colour);
    }
  }

 private:
  Picture& picture_;
  const Camera& camera_;
  Vector3 centre_;
  std::vector<double> nearest_;
};

}  // namespace

Picture draw_radial(const std::function<double(const Vector3&)>& value_along,
                    const std::string& name) {
  std::vector<Vector3> points;
  Vector3 reach{};
  double largest = 0;
  for (int i = 0; i < (kRings + 1) * kMeridians; ++i) {
    const int ring = i / kMeridians;
    const double polar = std::numbers::pi * ring / kRings;
    const double azimuth = 2 * std::numbers::pi * (i % kMeridians) / kMeridians;
    const Vector3 way{std::sin(polar) * std::cos(azimuth), std::sin(polar) * std::sin(azimuth),
                      std::cos(polar)};
    const Vector3& point = points.emplace_back(value_along(way) * way);
    largest = std::max(largest, length(point));
    for (int axis = 0; axis < 3; ++axis) reach[axis] = std::max(reach[axis], std::abs(point[axis]));
  }
  for (double& each : reach) each = std::max(each, 0.4 * largest);
  const ColourScale scale = scale_up_to(name, largest);
  const Camera camera(2 * reach, 2, 0, kRadialHeight);
  Picture picture{kFigureWidth, kRadialHeight + kColourBarHeight};
  RadialCanvas canvas(picture, camera, reach);
  const Vector3 light = normalised(2 * camera.toward + camera.upward - 0.5 * camera.right);
  for (int i = 0; i < kRings * kMeridians; ++i) {
    const int next = i - i % kMeridians + (i + 1) % kMeridians;
    const std::array corners{points[i], points[next], points[i + kMeridians],
                             points[next + kMeridians]};
    const Vector3 normal = normalised(cross(corners[3] - corners[0], corners[2] - corners[1]));
    const Rgb colour = palette()[scale.code(length(corners[0] + corners[3]) / 2)];
    canvas.paint_quad(corners[0], corners[1], corners[2], corners[3],
                      mixed({0, 0, 0}, colour, 0.45 + 0.55 * std::abs(dot(normal, light))));
  }
  for (int axis = 0; axis < 3; ++axis) {
    Vector3 tip{};
    const double sign = camera.toward[axis] < 0 ? -1 : 1;
    tip[axis] = sign * (reach[axis] + 0.4 * largest);
    const Vector3 width = (1 / camera.scale) * normalised(cross(tip, camera.toward));
    canvas.paint_quad(width, tip + width, -1 * width, tip - width, kInk);
    tip[axis] += sign * 40 / camera.scale;
    draw_text(picture, camera.spot(tip + reach), std::string(sign < 0 ? "-" : "") + "xyz"[axis]);
  }
  draw_colour_bar(picture, scale);
  return picture;
}

}  // namespace voxphys
