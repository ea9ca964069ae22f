// report.html for a test past yield.
#pragma once

#include "bone/commands/outputs.hpp"
#include "report/views.hpp"
#include "voxphys/plasticity.hpp"

namespace voxphys::physics::bone {

/// All that the report shows.
struct PlasticityReport {
  /// It has the numbers alone, and keeps no outputs.
  PlasticityResult result;
  Sketch sketch;
  std::shared_ptr<const KeptCells> cells;
  /// The plastic strain of each cell, in percent.
  Array<float> strain;
};

/// All ranks call it.
void write_plasticity_report(const PlasticityReport& report, JobRun& run);

}  // namespace voxphys::physics::bone
