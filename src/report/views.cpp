#include "report/views.hpp"

#include <fmt/core.h>

#include "report/surface.hpp"

namespace voxphys {
namespace {

constexpr Rgb kFrame{176, 182, 191};
constexpr Rgb kBody{238, 230, 212};

/// The height of the part above the legend, which is lower for a flat body.
int view_height(const Vector3& size, int up) {
  const double across = size[(up + 1) % 3] + size[(up + 2) % 3];
  return static_cast<int>(std::min(900.0, 560 + 1300 * size[up] / across));
}

/// The corners of the box's face across an axis, in order.
std::vector<Spot> face_of(const Camera& camera, const Vector3& low, const Vector3& high, int axis,
                          bool is_near) {
  const int a = (axis + 1) % 3;
  const int b = (axis + 2) % 3;
  Vector3 corner{};
  corner[axis] = (camera.toward[axis] > 0) == is_near ? high[axis] : low[axis];
  std::vector<Spot> spots;
  for (int i = 0; i < 4; ++i) {
    corner[a] = i == 1 || i == 2 ? high[a] : low[a];
    corner[b] = i >= 2 ? high[b] : low[b];
    spots.push_back(camera.spot(corner));
  }
  return spots;
}

void draw_outline(Picture& picture, const std::vector<Spot>& spots, double width, const Rgb& ink) {
  for (std::size_t i = 0; i < spots.size(); ++i) {
    draw_line(picture, spots[i], spots[(i + 1) % spots.size()], width, ink);
  }
}

/// The three far faces, and the length of an outer edge along each axis.
void draw_frame(Picture& picture, const Camera& camera, const Vector3& size, int up) {
  const int a = (up + 1) % 3;
  for (int axis = 0; axis < 3; ++axis) {
    draw_outline(picture, face_of(camera, {}, size, axis, false), 1.5, kFrame);
    Vector3 middle{};
    middle[a] = axis == up ? 0 : size[a];
    middle[axis] = size[axis] / 2;
    const Spot spot = camera.spot(middle);
    const std::string text = fmt::format("{}: {:.3g} mm", "xyz"[axis], size[axis]);
    if (axis == up) {
      draw_text(picture, {spot.x - 40, spot.y}, text, {.upright = true});
    } else if (axis == a) {
      draw_text(picture, {spot.x - 6, spot.y + 38}, text, {.anchor = 1});
    } else {
      draw_text(picture, {spot.x + 18, spot.y + 34}, text, {.anchor = 0});
    }
  }
}

/// Whether all of a box lies on one of the body's far faces.
bool is_behind(const Camera& camera, const Vector3& size, const Vector3& low, const Vector3& high) {
  for (int axis = 0; axis < 3; ++axis) {
    if (camera.toward[axis] > 0 ? high[axis] <= 0 : low[axis] >= size[axis]) return true;
  }
  return false;
}

void draw_patch(Picture& picture, const Camera& camera, const Sketch::Patch& patch) {
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<Spot> face = face_of(camera, patch.low, patch.high, axis, true);
    fill_polygon(picture, face, patch.colour, 0.2);
    draw_outline(picture, face, patch.low == patch.high ? 16 : 3, patch.colour);
  }
}

void draw_marks(Picture& picture, const Camera& camera, const Vector3& size, const Sketch& sketch,
                double arrow_length, bool behind) {
  for (const Sketch::Patch& patch : sketch.patches) {
    if (is_behind(camera, size, patch.low, patch.high) == behind)
      draw_patch(picture, camera, patch);
  }
  for (const auto& [point, way, colour] : sketch.arrows) {
    const Vector3 shift = arrow_length * way;
    bool enters = false;
    for (int axis = 0; axis < 3; ++axis) {
      enters |= (point[axis] <= 0 && way[axis] > 0.01) ||
                (point[axis] >= size[axis] && way[axis] < -0.01);
    }
    const Vector3 tail = enters ? point - shift : point;
    const Vector3 middle = tail + 0.5 * shift;
    const bool is_seen = !is_behind(camera, size, middle, middle) ||
                         is_behind(camera, size, size - middle, size - middle);
    if (is_seen != behind)
      draw_arrow(picture, camera.spot(tail), camera.spot(tail + shift), 7, colour);
  }
}

void draw_legend(Picture& picture, const Sketch& sketch) {
  constexpr double kSwatch = 44;
  constexpr double kGap = 50;
  Spot spot{(kFigureWidth + kGap) / 2, picture.height - kColourBarHeight / 2.0};
  for (const auto& entry : sketch.legend) spot.x -= (kSwatch + text_width(entry.second) + kGap) / 2;
  for (const auto& [colour, text] : sketch.legend) {
    fill_rectangle(picture, {spot.x, spot.y - 14}, {spot.x + 28, spot.y + 14}, colour);
    draw_text(picture, {spot.x + kSwatch, spot.y}, text, {.anchor = 0});
    spot.x += kSwatch + text_width(text) + kGap;
  }
}

}  // namespace

Picture draw_view(const Miniature& field, int up, Part part) {
  const int height = view_height(field.size(), up);
  const Camera camera(field.size(), up, 0, height);
  Picture picture{kFigureWidth, height + kColourBarHeight};
  Box blocks{{}, field.shape()};
  if (const int away = (up + 2) % 3; part == Part::kFarHalf) blocks.low[away] = field.middle(away);
  draw_frame(picture, camera, field.size(), up);
  draw_surface(picture, field, blocks, camera, palette());
  draw_colour_bar(picture, field.scale());
  return picture;
}

Picture draw_sketch(const Miniature& field, int up, const Sketch& sketch) {
  const int height = view_height(field.size(), up);
  const double arrow_length = 0.11 * length(field.size());
  const Camera camera(field.size(), up, 0.8 * arrow_length, height);
  Picture picture{kFigureWidth, height + kColourBarHeight};
  draw_frame(picture, camera, field.size(), up);
  draw_marks(picture, camera, field.size(), sketch, arrow_length, true);
  draw_surface(picture, field, {{}, field.shape()}, camera, std::vector(palette().size(), kBody));
  draw_marks(picture, camera, field.size(), sketch, arrow_length, false);
  draw_legend(picture, sketch);
  return picture;
}

}  // namespace voxphys
