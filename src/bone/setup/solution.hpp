// The numbers that users quote: stiffness, failure load, reactions and load shares.
#pragma once

#include "bone/setup/loading.hpp"

namespace voxphys::physics::bone {

/// The analysis has just solved the loading's load case, with this convergence. All ranks call it.
Solution solution_of(Analysis& analysis, const Convergence& convergence, const ScanModel& scan,
                     const Loading& loading, const BoneOptions& options, Monitor& monitor);

/// The factor from the load case that was solved to the load that the solution reports.
inline double load_factor(const Solution& solution) {
  return solution.response ? solution.response->amplitude : 1;
}

}  // namespace voxphys::physics::bone
