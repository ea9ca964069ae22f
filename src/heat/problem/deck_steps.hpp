// Takes a finite element model through its steps, and records its temperatures on the way.
#pragma once

#include "heat/mesh/analysis.hpp"
#include "heat/problem/environment.hpp"
#include "voxphys/heat.hpp"

namespace voxphys::physics::heat {

struct DeckProblem {
  fem::Scheme scheme;
  /// The temperature is recorded at these points, and then at these nodes.
  std::vector<HeatProbe> probes;
  std::vector<std::uint32_t> watched_nodes;
  /// `take_frame` gets the nodal temperatures at the start and after so many equal intervals.
  std::int64_t frames;
  std::function<void(double time, Array<double> temperatures)> take_frame;
};

/// Returns the final state, and fills in the result's numbers.
fem::MeshState solve_steps(const fem::MeshModel& model, const DeckProblem& problem,
                           const Environment& environment, HeatResult& result);

}  // namespace voxphys::physics::heat
