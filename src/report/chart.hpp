// Line charts and histograms.
#pragma once

#include "report/picture.hpp"

namespace voxphys {

struct Series {
  /// A short kLine shows its points, and a kBareLine never does.
  enum Style { kLine, kPoints, kBars, kRings, kBareLine };

  /// For the legend, unless it is empty.
  std::string name;
  /// Bars are centred on evenly spaced x.
  std::vector<double> x;
  std::vector<double> y;
  Style style = kLine;
  /// One for each bar, in place of the series' own.
  std::vector<Rgb> colours = {};
  /// One for each point, written beside it.
  std::vector<std::string> labels = {};
};

/// A dashed line across a chart.
struct Guide {
  enum Axis { kAtX, kAtY };

  Axis axis;
  double value;
  std::string name;
};

struct Chart {
  std::string x_label;
  std::string y_label;
  std::vector<Series> series;
  std::vector<Guide> guides = {};
  bool log_y = false;
  bool log_x = false;
};

/// Leaves out points that are not finite, or on a logarithmic axis not positive.
Picture draw_chart(const Chart& chart);

}  // namespace voxphys
