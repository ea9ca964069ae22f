// A mechanical test as a drawing and in words.
#pragma once

#include "bone/setup/loading.hpp"
#include "report/views.hpp"

namespace voxphys::physics::bone {

/// From the load case itself, at a load of this sign.
Sketch sketch_of(const Loading& loading, const ScanModel& scan, double factor);

/// What the test holds and what it moves.
std::string conditions_of(Test test);

}  // namespace voxphys::physics::bone
