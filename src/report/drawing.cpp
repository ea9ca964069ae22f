#include "report/drawing.hpp"

#include <algorithm>
#include <cmath>

#include "report/font.hpp"

namespace voxphys {
namespace {

/// Blends the colour into the pixels around the spots, by `cover(x, y)` at each pixel's centre.
template <class Cover>
void paint(Picture& picture, const std::vector<Spot>& spots, double margin, const Rgb& colour,
           const Cover& cover) {
  const auto range = [&](double Spot::* axis, double size) {
    const auto [low, high] = std::ranges::minmax(spots, {}, axis);
    return std::pair<int, int>(std::fmin(std::fmax(low.*axis - margin, 0), size),
                               std::fmin(std::fmax(high.*axis + margin + 1, 0), size));
  };
  const auto [left, right] = range(&Spot::x, picture.width);
  const auto [top, bottom] = range(&Spot::y, picture.height);
  for (int y = top; y < bottom; ++y) {
    for (int x = left; x < right; ++x) {
      const double share = cover(x + 0.5, y + 0.5);
      if (share > 0) picture.at(x, y) = mixed(picture.at(x, y), colour, std::min(share, 1.0));
    }
  }
}

}  // namespace

void draw_line(Picture& picture, Spot from, Spot to, double width, const Rgb& colour) {
  const Spot way{to.x - from.x, to.y - from.y};
  const double inverse = 1 / std::max(way.x * way.x + way.y * way.y, 1e-12);
  const double reach = width / 2 + 0.5;
  paint(picture, {from, to}, reach, colour, [&](double x, double y) {
    x -= from.x;
    y -= from.y;
    const double along = std::clamp((x * way.x + y * way.y) * inverse, 0.0, 1.0);
    x -= along * way.x;
    y -= along * way.y;
    return x * x + y * y < reach * reach ? reach - std::sqrt(x * x + y * y) : 0;
  });
}

void draw_arrow(Picture& picture, Spot tail, Spot tip, double width, const Rgb& colour) {
  const double length = std::hypot(tip.x - tail.x, tip.y - tail.y);
  if (length < 1) return;
  const double share = std::min(4.5 * width / length, 0.7);
  const Spot head{share * (tip.x - tail.x), share * (tip.y - tail.y)};
  const Spot neck{tip.x - head.x, tip.y - head.y};
  draw_line(picture, tail, neck, width, colour);
  fill_polygon(picture,
               {tip,
                {neck.x - 0.4 * head.y, neck.y + 0.4 * head.x},
                {neck.x + 0.4 * head.y, neck.y - 0.4 * head.x}},
               colour);
}

void fill_rectangle(Picture& picture, Spot corner, Spot opposite, const Rgb& colour) {
  const auto inside = [](double at, double one, double other) {
    return at >= std::min(one, other) && at < std::max(one, other);
  };
  paint(picture, {corner, opposite}, 0, colour, [&](double x, double y) {
    return inside(x, corner.x, opposite.x) && inside(y, corner.y, opposite.y) ? 1 : 0;
  });
}

void fill_polygon(Picture& picture, const std::vector<Spot>& corners, const Rgb& colour,
                  double opacity) {
  // Each edge as a x + b y + c, the distance to its left.
  std::vector<std::array<double, 3>> edges;
  double area = 0;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const Spot from = corners[i];
    const Spot to = corners[(i + 1) % corners.size()];
    const double length = std::max(std::hypot(to.x - from.x, to.y - from.y), 1e-12);
    const double cross = from.x * to.y - to.x * from.y;
    edges.push_back({(from.y - to.y) / length, (to.x - from.x) / length, cross / length});
    area += cross / 2;
  }
  if (std::abs(area) < 0.5) return;
  paint(picture, corners, 1, colour, [&, sense = area > 0 ? 1 : -1](double x, double y) {
    double depth = 0.5;
    for (const auto& [a, b, c] : edges) depth = std::min(depth, sense * (a * x + b * y + c));
    return opacity * (depth + 0.5);
  });
}

void draw_text(Picture& picture, Spot spot, std::string_view text, const TextStyle& style) {
  const Lettering line = set_text(text, kTextSize);
  paint(picture, {spot}, line.width + line.height, style.colour, [&](double x, double y) {
    const double along = (style.upright ? spot.y - y : x - spot.x) + style.anchor * line.width;
    const double down = (style.upright ? x - spot.x : y - spot.y) + line.height / 2.0;
    if (along < 0 || along >= line.width || down < 0 || down >= line.height) return 0.0;
    return line.coverage[static_cast<int>(down) * line.width + static_cast<int>(along)] / 255.0;
  });
}

double text_width(std::string_view text) {
  return set_text(text, kTextSize).width;
}

double round_step(double minimum) {
  const double power = std::pow(10, std::floor(std::log10(minimum)));
  for (const double digit : {1, 2, 5}) {
    if (digit * power >= minimum * (1 - 1e-9)) return digit * power;
  }
  return 10 * power;
}

std::vector<double> round_values(double low, double high, int max_steps) {
  const double step = round_step((high - low) / max_steps);
  const double first = std::ceil(low / step - 1e-9);
  std::vector<double> values;
  for (int i = 0; i <= max_steps && (first + i - 1e-9) * step <= high; ++i) {
    values.push_back((first + i) * step);
  }
  return values;
}

}  // namespace voxphys
