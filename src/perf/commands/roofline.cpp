#include "perf/commands/roofline.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "report/chart.hpp"

namespace voxphys::perf {

RooflinePoint roofline_point(const KernelTask& task, const Prediction& prediction,
                             std::optional<double> measured_gflops) {
  std::string label(kernel_name(task.kernel));
  if (task.steps > 1) label += fmt::format(" x{}", task.steps);
  return {label, prediction.flops / prediction.bytes, prediction.gflops(), measured_gflops};
}

Figure roofline_figure(std::string file, const Machine& machine, Precision precision,
                       const std::vector<RooflinePoint>& points, std::string_view caption) {
  const double peak = machine.peak_flops(precision) / 1e9;
  Series predicted{"predicted", {}, {}, Series::kRings};
  Series measured{"measured", {}, {}, Series::kPoints};
  double low = 0.1;
  double high = 3e9 * peak / machine.bytes_per_second();
  for (const RooflinePoint& point : points) {
    low = std::min(low, point.flops_per_byte);
    high = std::max(high, point.flops_per_byte);
    predicted.x.push_back(point.flops_per_byte);
    predicted.y.push_back(point.predicted_gflops);
    predicted.labels.push_back(point.label);
    if (!point.measured_gflops) continue;
    measured.x.push_back(point.flops_per_byte);
    measured.y.push_back(*point.measured_gflops);
  }
  low = std::pow(10, std::floor(std::log10(low)));
  high = std::pow(10, std::ceil(std::log10(high)));
  Chart chart{.x_label = "Operations for each byte moved",
              .y_label = "Gflop/s",
              .series = {},
              .guides = {},
              .log_y = true,
              .log_x = true};
  const std::vector<MemoryLevel> levels = machine.levels();
  double end = high;
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    const double rate = level->bytes_per_second / 1e9;
    const double ridge = std::clamp(peak / rate, low, high);
    chart.series.push_back({fmt::format("{}, {:.4g} GB/s", level->name, std::round(rate * 10) / 10),
                            {low, ridge, std::exchange(end, ridge)},
                            {std::min(low * rate, peak), std::min(ridge * rate, peak), peak},
                            Series::kBareLine});
  }
  chart.series.push_back(predicted);
  if (!measured.x.empty()) chart.series.push_back(measured);
  return {std::move(file),
          fmt::format("The roofline in {} precision, with a peak of {:.1f} Gflop/s. {}",
                      precision_name(precision), peak, caption),
          [chart] { return draw_chart(chart); }};
}

}  // namespace voxphys::perf
