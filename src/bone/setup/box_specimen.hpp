// The box of bone that is homogenised.
#pragma once

#include "bone/setup/loading.hpp"

namespace voxphys::physics::bone {

/// Gives the model its box, and keeps the bone in it that carries load. The scan's volume fraction
/// becomes that of the box.
Specimen mount_box(Keep keep, ScanModel& scan, Monitor& monitor);

}  // namespace voxphys::physics::bone
