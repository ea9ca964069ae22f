// Turning a whole bone into the line of its load, and giving it ends to be loaded on.
#pragma once

#include "bone/setup/scan_model.hpp"

namespace voxphys::physics::bone {

/// The nodes on the face where a femur's shaft was cut, given the model's final grid.
using ShaftEnd = std::function<std::function<bool(const Index3&)>(const Geometry&)>;

/// It looks at the bone as it was scanned. Throws an InputError if there is no such face.
ShaftEnd find_shaft_end(const EndOptions& options, int axis, ScanModel& scan);

/// Turns the model and adds caps, as far as the options ask. Its grid may change. Returns the
/// number of voxels that were cut off.
std::int64_t prepare_ends(const EndOptions& options, int axis, ScanModel& scan,
                          const Context& context);

}  // namespace voxphys::physics::bone
