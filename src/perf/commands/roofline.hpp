// The roofline of Williams, Waterman and Patterson (2009), for a report.
#pragma once

#include "perf/prediction.hpp"
#include "report/page.hpp"

namespace voxphys::perf {

struct RooflinePoint {
  std::string label;
  double flops_per_byte;
  double predicted_gflops;
  std::optional<double> measured_gflops;
};

RooflinePoint roofline_point(const KernelTask& task, const Prediction& prediction,
                             std::optional<double> measured_gflops = {});

/// A roof for each level of the machine's memory, under its arithmetic peak.
Figure roofline_figure(std::string file, const Machine& machine, Precision precision,
                       const std::vector<RooflinePoint>& points, std::string_view caption);

}  // namespace voxphys::perf
