// The fields and the report of a permeability, which are gathered one axis at a time.
#pragma once

#include "flow/porous/permeameter.hpp"
#include "job/job_run.hpp"
#include "report/miniature.hpp"

namespace voxphys::physics::flow {

inline std::string axis_name(int axis) {
  return {"xyz"[axis]};
}

class PermeabilityOutputs {
 public:
  PermeabilityOutputs(const PermeabilityOptions& options, const Geometry& geometry);

  /// Keeps the chosen fields if the result keeps its outputs. Otherwise it writes them at once, so
  /// that only one axis is in memory at a time.
  void add(AxisFields fields, JobRun& run);
  /// The outputs own all that was added.
  Outputs finish(const PermeabilityResult& result) &&;

 private:
  void write(const AxisFields& fields, JobRun& run) const;
  void report(const PermeabilityResult& result, JobRun& run) const;

  bool has_velocity_;
  bool has_pressure_;
  std::string format_;
  Geometry geometry_;
  std::vector<AxisFields> kept_;
  /// Each axis that has a flow, and its speeds.
  std::vector<std::pair<int, Miniature>> speeds_;
};

}  // namespace voxphys::physics::flow
