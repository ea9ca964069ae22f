#include "report/mesh_view.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/canvas.hpp"

namespace voxphys {
namespace {

constexpr int kMeshViewHeight = 860;
/// Samples along each side of a pixel.
constexpr int kSamples = 2;
constexpr Rgb kPlain{226, 200, 190};
constexpr Rgb kGrey{150, 156, 166};

/// A camera that is fitted to the points themselves, since a vessel fills little of its box.
Camera fitted_camera(const Surface& surface, Camera camera) {
  constexpr double kMargin = 56;
  std::vector<Vector3> seen;
  seen.reserve(surface.points.size());
  for (const Vector3& point : surface.points) {
    seen.push_back({dot(point, camera.right), dot(point, camera.upward), 0});
  }
  const Bounds bounds(seen);
  camera.scale = 1 / std::max({bounds.size()[0] / (kFigureWidth - 2 * kMargin),
                               bounds.size()[1] / (kMeshViewHeight - 2 * kMargin), 1e-300});
  const Vector3 centre = 0.5 * camera.scale * (bounds.low + bounds.high);
  camera.origin = {kFigureWidth / 2.0 - centre[0], kMeshViewHeight / 2.0 + centre[1]};
  return camera;
}

Camera fitted_camera(const Surface& surface, int up, bool from_behind) {
  Camera camera({1, 1, 1}, up, 0, kMeshViewHeight);
  if (from_behind) {
    camera.right = -1 * camera.right;
    camera.toward = -1 * camera.toward;
  }
  return fitted_camera(surface, camera);
}

Camera choose_camera(const Surface& surface, const MeshView& view) {
  if (view.along) {
    Camera camera({1, 1, 1}, 2, 0, kMeshViewHeight);
    camera.right = camera.upward = {};
    camera.right[*view.along == 0 ? 1 : 0] = 1;
    camera.upward[*view.along == 2 ? 1 : 2] = 1;
    camera.toward = cross(camera.right, camera.upward);
    return fitted_camera(surface, camera);
  }
  int up = view.up.value_or(2);
  double largest = 0;
  for (int axis = 2; axis >= 0 && !view.up; --axis) {
    const Camera camera = fitted_camera(surface, axis, false);
    double pixels = 0;
    for (const Triangle& triangle : surface.triangles) {
      pixels += std::abs(dot(surface.area_vector(triangle), camera.toward));
    }
    pixels *= camera.scale * camera.scale;
    if (pixels > 1.1 * largest) std::tie(largest, up) = std::pair(pixels, axis);
  }
  return fitted_camera(surface, up, view.from_behind);
}

/// Each point's normal, whichever way its triangles face.
std::vector<Vector3> point_normals(const Surface& surface) {
  std::vector<Vector3> normals(surface.points.size());
  for (const Triangle& triangle : surface.triangles) {
    const Vector3 area = surface.area_vector(triangle);
    for (const std::int32_t point : triangle) {
      Vector3& sum = normals[point];
      sum = dot(sum, area) < 0 ? sum - area : sum + area;
    }
  }
  return normals;
}

void add_surface(Canvas& canvas, const Surface& surface, const MeshView& view,
                 const Camera& camera) {
  // The cosine beyond which a point lies on a crease, and the triangle's own normal counts.
  constexpr double kSmooth = 0.85;
  const Vector3 light = normalised(camera.toward + 0.45 * camera.upward - 0.3 * camera.right);
  const std::vector<Vector3> normals = point_normals(surface);
  const std::vector<Rgb>& colours = palette();
  for (const Triangle& triangle : surface.triangles) {
    const Vector3 flat = normalised(surface.area_vector(triangle));
    Vector3 shade{};
    Vector3 values{};
    for (int i = 0; i < 3; ++i) {
      const Vector3 smooth = normalised(normals[triangle[i]]);
      shade[i] = 1 - std::abs(dot(std::abs(dot(smooth, flat)) > kSmooth ? smooth : flat, light));
      if (!view.values.empty()) values[i] = view.values[triangle[i]];
    }
    if (std::isnan(shade[0])) continue;
    canvas.add_triangle(surface.corners(triangle), [&](const Vector3& weights) {
      const double dark = dot(weights, shade);
      if (!view.lines.empty()) return mixed(kWhite, kGrey, 0.14 + 0.5 * dark * dark);
      const double value = dot(weights, values);
      const bool is_plain = view.values.empty() || std::isnan(value);
      return mixed(is_plain ? kPlain : colours[view.scale.code(value)], kInk, 0.5 * dark);
    });
  }
}

void draw_marker(Picture& picture, const Camera& camera, const MeshView::Marker& marker) {
  const Spot spot = camera.spot(marker.point);
  const double half = std::max(text_width(marker.label) / 2 - 12, 0.0);
  const Spot left{spot.x - half, spot.y};
  const Spot right{spot.x + half, spot.y};
  draw_line(picture, left, right, 52, kWhite);
  draw_line(picture, left, right, 46, marker.colour);
  draw_text(picture, spot, marker.label, {.colour = kWhite});
}

/// A bar of a round length in the lower right corner, and the axes in the lower left.
void draw_bearings(Picture& picture, const Camera& camera, const std::string& unit) {
  const double bar = round_step(90 / camera.scale);
  const Spot end{kFigureWidth - 30, kMeshViewHeight - 14};
  draw_line(picture, {end.x - bar * camera.scale, end.y}, end, 4, kInk);
  draw_text(picture, {end.x, end.y - 24},
            fmt::format("{:g}{}{}", bar, unit.empty() ? "" : " ", unit), {.anchor = 1});
  const Spot origin{95, kMeshViewHeight - 90};
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(camera.toward[axis]) == 1) continue;
    const auto at = [&](double pixels) {
      return Spot{origin.x + pixels * camera.right[axis], origin.y - pixels * camera.upward[axis]};
    };
    draw_arrow(picture, origin, at(60), 3, kGrey);
    draw_text(picture, at(84), std::string(1, "xyz"[axis]), {.colour = kGrey});
  }
}

}  // namespace

Picture draw_mesh(const Surface& surface, const MeshView& view) {
  const bool has_bar = !view.values.empty() || !view.lines.empty();
  Picture picture{kFigureWidth, kMeshViewHeight + (has_bar ? kColourBarHeight : 0)};
  if (surface.triangles.empty()) return picture;
  const Camera camera = choose_camera(surface, view);
  Canvas canvas(camera, kMeshViewHeight, kSamples);
  add_surface(canvas, surface, view, camera);
  canvas.start_layer();
  for (const MeshView::Line& line : view.lines) {
    for (std::size_t i = 1; i < line.points.size(); ++i) {
      canvas.add_segment(line.points[i - 1], line.points[i],
                         palette()[view.scale.code(line.values[i])]);
    }
  }
  canvas.resolve(picture);
  draw_bearings(picture, camera, view.unit);
  for (const MeshView::Marker& marker : view.markers) draw_marker(picture, camera, marker);
  if (has_bar) draw_colour_bar(picture, view.scale);
  return picture;
}

}  // namespace voxphys
