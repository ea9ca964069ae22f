// Shaded pictures of a field in three dimensions, in a frame that gives its size.
#pragma once

#include "report/miniature.hpp"

namespace voxphys {

/// What is drawn beside a body. Points are in mm from the lowest corner of its box.
struct Sketch {
  /// A translucent box, which may be flat.
  struct Patch {
    Vector3 low, high;
    Rgb colour;
  };
  /// It starts at the point, or ends there if it would run into the body. The longest `way` has a
  /// length of 1.
  struct Arrow {
    Vector3 point, way;
    Rgb colour;
  };

  std::vector<Patch> patches;
  std::vector<Arrow> arrows;
  std::vector<std::pair<Rgb, std::string>> legend;
};

enum class Part { kWhole, kFarHalf };

/// Draws the body in the field's colours, with a colour bar. The axis `up` points upwards.
Picture draw_view(const Miniature& field, int up, Part part);

/// Draws the body in a plain colour.
Picture draw_sketch(const Miniature& field, int up, const Sketch& sketch);

}  // namespace voxphys
