#include "report/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "report/drawing.hpp"

namespace voxphys {
namespace {

constexpr int kHeight = 880;
constexpr Rgb kGrid{230, 233, 237};
constexpr std::array<Rgb, 6> kSeriesColours{kBlue, {222, 123, 36}, {46, 145, 100},
                                            kRed,  {128, 92, 170}, {110, 116, 124}};

/// From values, or their logarithms, to pixels.
struct Ruler {
  bool is_log = false;
  double low = INFINITY;
  double high = -INFINITY;
  double start = 0;
  double end = 0;

  double scaled(double value) const { return is_log ? std::log10(value) : value; }
  double pixel(double value) const {
    return start + (scaled(value) - low) / (high - low) * (end - start);
  }

  void include(double value) {
    if (!std::isfinite(scaled(value))) return;
    low = std::min(low, scaled(value));
    high = std::max(high, scaled(value));
  }

  /// Gives an empty range a width, and may move the ends out to ticks.
  void settle(bool to_ticks) {
    if (low > high) low = high = 0;
    if (high - low <= 1e-9 * std::abs(high)) {
      const double margin = high == 0 || is_log ? 1 : std::abs(high) / 2;
      low -= margin;
      high += margin;
    }
    if (!to_ticks) return;
    const double step = is_log ? 1 : round_step((high - low) / 10);
    low = step * std::floor(low / step + 1e-9);
    high = step * std::ceil(high / step - 1e-9);
  }

  std::vector<std::pair<double, std::string>> ticks(bool whole) const {
    std::vector<std::pair<double, std::string>> found;
    for (const double value : round_values(low, high, 8)) {
      if ((is_log || whole) && std::abs(value - std::round(value)) > 1e-9) continue;
      found.emplace_back(is_log ? std::pow(10, value) : value,
                         is_log ? power_of_ten(std::lround(value)) : fmt::format("{:g}", value));
    }
    return found;
  }

  static std::string power_of_ten(long exponent) {
    constexpr std::array kRaised{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    std::string text = "10";
    for (const char digit : std::to_string(exponent)) {
      text += digit == '-' ? "⁻" : kRaised[digit - '0'];
    }
    return text;
  }
};

double bar_width(const Series& series) {
  return series.x.size() > 1 ? series.x[1] - series.x[0] : 1;
}

std::pair<Ruler, Ruler> rulers_of(const Chart& chart) {
  Ruler x{chart.log_x};
  Ruler y{chart.log_y};
  for (const Series& series : chart.series) {
    const double half = series.style == Series::kBars ? bar_width(series) / 2 : 0;
    if (half > 0) y.include(0);
    for (const double value : series.y) y.include(value);
    for (const double value : series.x) {
      x.include(value - half);
      x.include(value + half);
    }
  }
  for (const Guide& guide : chart.guides) (guide.axis == Guide::kAtX ? x : y).include(guide.value);
  x.settle(chart.log_x);
  y.settle(true);
  double widest = 0;
  for (const auto& tick : y.ticks(false)) widest = std::max(widest, text_width(tick.second));
  x.start = std::round(widest + 90);
  x.end = kFigureWidth - 50;
  y.start = kHeight - 115;
  y.end = 30;
  return {x, y};
}

void draw_axes(Picture& picture, const Chart& chart, const Ruler& x, const Ruler& y) {
  const bool counts = std::ranges::all_of(chart.series, [](const Series& series) {
    return std::ranges::all_of(series.x, [](double at) { return at == std::round(at); });
  });
  for (const auto& [value, text] : y.ticks(false)) {
    const double at = std::round(y.pixel(value));
    draw_line(picture, {x.start, at}, {x.end, at}, 2, kGrid);
    draw_line(picture, {x.start - 10, at}, {x.start, at}, 2, kInk);
    draw_text(picture, {x.start - 18, at}, text, {.anchor = 1});
  }
  for (const auto& [value, text] : x.ticks(counts)) {
    const double at = std::round(x.pixel(value));
    draw_line(picture, {at, y.start}, {at, y.start + 10}, 2, kInk);
    draw_text(picture, {at, y.start + 34}, text);
  }
  draw_text(picture, {(x.start + x.end) / 2, kHeight - 30}, chart.x_label);
  draw_text(picture, {30, (y.start + y.end) / 2}, chart.y_label, {.upright = true});
}

bool is_line(const Series& series) {
  return series.style == Series::kLine || series.style == Series::kBareLine;
}

void draw_marker(Picture& picture, const Spot& spot, const Series& series, const Rgb& colour) {
  if (series.style != Series::kRings) return draw_line(picture, spot, spot, 12, colour);
  constexpr int kSides = 16;
  const auto corner = [&](int i) {
    const double angle = 2 * std::numbers::pi * i / kSides;
    return Spot{spot.x + 12 * std::cos(angle), spot.y + 12 * std::sin(angle)};
  };
  for (int i = 0; i < kSides; ++i) draw_line(picture, corner(i), corner(i + 1), 3, colour);
}

/// Each label takes the first place around its point that covers no other point or label. A line
/// leads to one that is not level with it.
void draw_labels(Picture& picture, const Series& series, const Ruler& x, const Ruler& y) {
  constexpr double kLine = 30;
  // The middle of each, and half of its width.
  std::vector<std::pair<Spot, double>> taken;
  taken.reserve(2 * series.labels.size());
  for (std::size_t i = 0; i < series.labels.size(); ++i) {
    taken.emplace_back(Spot{x.pixel(series.x[i]), y.pixel(series.y[i])}, 12);
  }
  for (std::size_t i = 0; i < series.labels.size(); ++i) {
    const Spot point = taken[i].first;
    if (!std::isfinite(point.x + point.y)) continue;
    const double half = text_width(series.labels[i]) / 2;
    std::vector<Spot> places;
    for (const double drop : {0.0, 1.5, -1.5, 3.0, -3.0, 4.5}) {
      const double reach = half + (drop == 0 ? 20 : 50);
      for (const double side : {1, -1})
        places.push_back({point.x + side * reach, point.y + drop * kLine});
    }
    const Spot place = *std::find_if(places.begin(), places.end() - 1, [&](const Spot& at) {
      return at.x + half < x.end && at.x - half > x.start &&
             std::ranges::none_of(taken, [&](const auto& other) {
               return std::abs(at.x - other.first.x) < half + other.second &&
                      std::abs(at.y - other.first.y) < kLine;
             });
    });
    taken.emplace_back(place, half);
    if (place.y != point.y) {
      draw_line(picture, point, {place.x + (place.x > point.x ? -1 : 1) * (half + 6), place.y}, 1,
                kInk);
    }
    draw_text(picture, place, series.labels[i]);
  }
}

void draw_series(Picture& picture, const Series& series, const Ruler& x, const Ruler& y,
                 const Rgb& colour) {
  std::vector<Spot> line;
  for (std::size_t i = 0; i < std::min(series.x.size(), series.y.size()); ++i) {
    const Spot spot{x.pixel(series.x[i]), y.pixel(series.y[i])};
    if (!std::isfinite(spot.x + spot.y)) continue;
    if (series.style == Series::kBars) {
      const double half = x.pixel(series.x[i] + bar_width(series) / 2) - spot.x;
      fill_rectangle(picture, {spot.x - half + 1, y.is_log ? y.start : y.pixel(0)},
                     {spot.x + half, spot.y}, series.colours.empty() ? colour : series.colours[i]);
      continue;
    }
    if (is_line(series) && !line.empty()) {
      draw_line(picture, line.back(), spot, 4, colour);
    }
    if (!is_line(series) || (series.style == Series::kLine && series.x.size() <= 40)) {
      draw_marker(picture, spot, series, colour);
    }
    line.push_back(spot);
  }
}

void draw_guide(Picture& picture, const Guide& guide, const Ruler& x, const Ruler& y, int row) {
  const bool upright = guide.axis == Guide::kAtX;
  const double at = std::round((upright ? x : y).pixel(guide.value));
  if (!std::isfinite(at)) return;
  const int last = static_cast<int>(upright ? y.start : x.end);
  for (int from = static_cast<int>(upright ? y.end : x.start); from + 12 <= last; from += 22) {
    const auto spot = [&](double along) { return upright ? Spot{at, along} : Spot{along, at}; };
    draw_line(picture, spot(from), spot(from + 12), 2, kInk);
  }
  if (!upright) {
    draw_text(picture, {x.start + 16, at + (at < y.end + 40 ? 26 : -24)}, guide.name, {0});
  } else if (const double height = y.end + 26 + 44 * row;
             at + 12 + text_width(guide.name) > x.end) {
    draw_text(picture, {at - 12, height}, guide.name, {1});
  } else {
    draw_text(picture, {at + 12, height}, guide.name, {0});
  }
}

/// On the right: at the bottom if the first series ends high, and otherwise at the top.
void draw_legend(Picture& picture, const Chart& chart, const Ruler& x, const Ruler& y) {
  if (chart.series.empty() || chart.series.front().y.empty()) return;
  double widest = 0;
  for (const Series& series : chart.series) widest = std::max(widest, text_width(series.name));
  const bool ends_high = y.pixel(chart.series.front().y.back()) < (y.start + y.end) / 2;
  Spot spot{x.end - widest - 10, ends_high ? y.start - 44.0 * chart.series.size() : y.end + 30};
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    const Series& series = chart.series[i];
    if (series.name.empty()) continue;
    const Rgb& colour = kSeriesColours[i % kSeriesColours.size()];
    if (is_line(series)) {
      draw_line(picture, {spot.x - 56, spot.y}, {spot.x - 14, spot.y}, 4, colour);
    } else {
      draw_marker(picture, {spot.x - 34, spot.y}, series, colour);
    }
    draw_text(picture, spot, series.name, {0});
    spot.y += 44;
  }
}

}  // namespace

Picture draw_chart(const Chart& chart) {
  Picture picture{kFigureWidth, kHeight};
  const auto [x, y] = rulers_of(chart);
  draw_axes(picture, chart, x, y);
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    draw_series(picture, chart.series[i], x, y, kSeriesColours[i % kSeriesColours.size()]);
  }
  draw_line(picture, {x.start, y.start}, {x.end, y.start}, 2, kInk);
  draw_line(picture, {x.start, y.start}, {x.start, y.end}, 2, kInk);
  for (const Series& series : chart.series) draw_labels(picture, series, x, y);
  int row = 0;
  for (const Guide& guide : chart.guides) draw_guide(picture, guide, x, y, row++);
  draw_legend(picture, chart, x, y);
  return picture;
}

}  // namespace voxphys
