// Smooth lines, shapes and text on a picture. Whatever falls outside it is left out.
#pragma once

#include <string_view>

#include "report/picture.hpp"

namespace voxphys {

/// In pixels, from the top left corner.
struct Spot {
  double x, y;
};

/// Figures are about this wide, and are shown at a half to a third of that.
constexpr int kFigureWidth = 1200;
constexpr double kTextSize = 30;

struct TextStyle {
  /// The part of the text that lies at the spot: 0 is its start, and 1 its end.
  double anchor = 0.5;
  Rgb colour = kInk;
  /// It reads from the bottom up.
  bool upright = false;
};

void draw_line(Picture& picture, Spot from, Spot to, double width, const Rgb& colour);
void draw_arrow(Picture& picture, Spot tail, Spot tip, double width, const Rgb& colour);
void fill_rectangle(Picture& picture, Spot corner, Spot opposite, const Rgb& colour);
/// The polygon is convex.
void fill_polygon(Picture& picture, const std::vector<Spot>& corners, const Rgb& colour,
                  double opacity = 1);
/// The line's middle lies at the spot's height.
void draw_text(Picture& picture, Spot spot, std::string_view text, const TextStyle& style = {});
double text_width(std::string_view text);

/// The smallest of 1, 2 and 5 times a power of ten that is not below `minimum`.
double round_step(double minimum);
/// The multiples of a round step from `low` to `high`: at most `max_steps` + 1 of them.
std::vector<double> round_values(double low, double high, int max_steps);

}  // namespace voxphys
