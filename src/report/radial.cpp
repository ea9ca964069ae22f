#include "report/radial.hpp"

#include <algorithm>
#include <numbers>

#include "report/canvas.hpp"
#include "report/colour_scale.hpp"

namespace voxphys {
namespace {

constexpr int kRadialHeight = 900;
/// The width of an axis's line.
constexpr double kAxisPixels = 3;
constexpr int kRings = 240;
constexpr int kMeridians = 2 * kRings;

/// The quadrilateral runs from corner 0 to 1 along one side, and from 2 to 3 along the other.
void add_quad(Canvas& canvas, const std::array<Vector3, 4>& corners, const Rgb& colour) {
  const auto flat = [&](const Vector3& /*weights*/) { return colour; };
  canvas.add_triangle({corners[0], corners[1], corners[3]}, flat);
  canvas.add_triangle({corners[0], corners[3], corners[2]}, flat);
}

/// The camera for points that count from `centre`, with a sample in the middle of each pixel.
Camera centred(Camera camera, const Vector3& centre) {
  const Spot spot = camera.spot(centre);
  camera.origin = {spot.x - 0.5, spot.y - 0.5};
  return camera;
}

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
  Canvas canvas(centred(camera, reach), picture.height, 1);
  const Vector3 light = normalised(2 * camera.toward + camera.upward - 0.5 * camera.right);
  for (int i = 0; i < kRings * kMeridians; ++i) {
    const int next = i - i % kMeridians + (i + 1) % kMeridians;
    const std::array corners{points[i], points[next], points[i + kMeridians],
                             points[next + kMeridians]};
    const Vector3 normal = normalised(cross(corners[3] - corners[0], corners[2] - corners[1]));
    const Rgb colour = palette()[scale.code(length(corners[0] + corners[3]) / 2)];
    add_quad(canvas, corners, mixed({0, 0, 0}, colour, 0.45 + 0.55 * std::abs(dot(normal, light))));
  }
  std::vector<std::pair<Spot, std::string>> labels;
  for (int axis = 0; axis < 3; ++axis) {
    Vector3 tip{};
    const double sign = camera.toward[axis] < 0 ? -1 : 1;
    tip[axis] = sign * (reach[axis] + 0.4 * largest);
    const Vector3 width = (kAxisPixels / 2 / camera.scale) * normalised(cross(tip, camera.toward));
    add_quad(canvas, {width, tip + width, -1 * width, tip - width}, kInk);
    tip[axis] += sign * 40 / camera.scale;
    labels.emplace_back(camera.spot(tip + reach), std::string(sign < 0 ? "-" : "") + "xyz"[axis]);
  }
  canvas.resolve(picture);
  for (const auto& [spot, text] : labels) draw_text(picture, spot, text);
  draw_colour_bar(picture, scale);
  return picture;
}

}  // namespace voxphys
