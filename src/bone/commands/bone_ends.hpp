// Turning a whole bone into the line of its load, and giving it ends to be loaded on.
#pragma once

#include "bone/commands/bone_model.hpp"

namespace voxphys {

struct EndOptions {
  std::vector<double> load_direction;
  bool end_caps = false;
  Defaulted<double> cap_thickness = by_default(10.0);
  Defaulted<double> cap_depth = by_default(6.0);
  Defaulted<double> cap_modulus = by_default(2500.0);
  std::vector<double> cap_labels;
};

OptionList describe(EndOptions& options);

/// The nodes on the face where a femur's shaft was cut, given the model's final grid.
using ShaftEnd = std::function<std::function<bool(const Index3&)>(const Geometry&)>;

/// It looks at the bone as it was scanned. Throws an InputError if there is no such face.
ShaftEnd find_shaft_end(const EndOptions& options, int axis, const ScanModel& scan, JobRun& run);

/// Turns the model and adds caps, as far as the options ask. Its grid may change. Returns the
/// number of voxels that were cut off.
std::int64_t prepare_ends(const EndOptions& options, int axis, ScanModel& scan, JobRun& run);

}  // namespace voxphys
