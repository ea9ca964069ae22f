// A parallel view of a box from above, and from the front on the right.
#pragma once

#include "image/vector3.hpp"
#include "report/drawing.hpp"

namespace voxphys {

/// Points are in mm from the box's lowest corner. The next axis after `up` runs to the right, and
/// the one after that away from the viewer.
struct Camera {
  /// The box, with `margin` mm around it, fills a figure's width or this height.
  Camera(const Vector3& size, int up, double margin, int height);

  Spot spot(const Vector3& point) const {
    return {origin.x + scale * dot(point, right), origin.y - scale * dot(point, upward)};
  }
  /// The depth in pixels, which rises towards the viewer.
  double nearness(const Vector3& point) const { return scale * dot(point, toward); }

  Vector3 right{};
  Vector3 upward{};
  Vector3 toward{};
  /// Pixels in a mm.
  double scale = 1;
  Spot origin{};
};

}  // namespace voxphys
