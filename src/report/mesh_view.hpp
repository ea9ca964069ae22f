// A shaded picture of a surface of triangles, with lines inside it and labelled points.
#pragma once

#include "report/colour_scale.hpp"
#include "surface/surface.hpp"

namespace voxphys {

struct MeshView {
  struct Line {
    std::vector<Vector3> points;
    /// There is one for each point, on the view's scale.
    std::vector<float> values;
  };
  struct Marker {
    Vector3 point;
    /// A number, or two or three letters.
    std::string label;
    Rgb colour = kBlue;
  };

  /// There is one for each point of the surface. If empty, the surface is plain.
  std::span<const float> values = {};
  /// It gets a colour bar if there are values or lines.
  ColourScale scale = {};
  /// With lines, the surface is pale and hides none of them.
  std::vector<Line> lines = {};
  /// They are drawn over everything.
  std::vector<Marker> markers = {};
  /// The unit of the coordinates, for the scale bar. It may be empty.
  std::string unit = "mm";
  /// The axis that points upwards. If empty, the one that shows most of the surface.
  std::optional<int> up = {};
  bool from_behind = false;
  /// Looks straight along this axis, in place of those two.
  std::optional<int> along = {};
};

/// Triangles may face either way.
Picture draw_mesh(const Surface& surface, const MeshView& view);

}  // namespace voxphys
