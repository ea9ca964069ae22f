// The history of a deck: its initial temperatures, and its steps with their loads.
#pragma once

#include "heat/io/inp_sets.hpp"

namespace voxphys::physics::heat::inp {

/// Sets the model's initial temperatures, constants and steps. A `time_step` replaces the
/// increments of every transient step.
void read_history(const Deck& deck, const Outline& outline, Names& names,
                  std::optional<double> time_step, fem::MeshModel& model, Monitor& monitor);

}  // namespace voxphys::physics::heat::inp
