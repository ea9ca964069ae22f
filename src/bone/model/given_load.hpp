// What supports and loads amount to when another program has listed them node by node.
#pragma once

#include "bone/model/conditions.hpp"
#include "bone/model/mechanical_test.hpp"

namespace voxphys::physics::bone {

/// Keeps only the last entry for each direction of each node.
void keep_last(std::vector<NodalValue>& values);

/// Throws an InputError if no force acts on a free direction and the supports only carry each body
/// along, so that nothing is strained, or if a force turns a piece about an edge or a corner.
void require_load_path(const Model& model, const Conditions& conditions, const LoadCase& load);

/// One end is held along an axis, and the other is moved along it as a whole.
struct Compression {
  /// kCustom unless the supports are exactly those of a standard test.
  Test test;
  int axis;
  /// Negative for tension.
  double strain;
  /// At a strain of 1. It has platens only if the ends are flat.
  MechanicalTest mechanics;
};

/// The conditions are all listed node by node, `load` is their load case, and the model has its
/// box.
std::optional<Compression> find_compression(const Model& model, const Conditions& conditions,
                                            const LoadCase& load);

/// Directions to hold, as few as can be, so that `load` leaves no body free to move. They take no
/// reaction, and a direct solver needs them.
std::vector<NodalValue> pins_for(const Model& model, const LoadCase& load);

/// `factor` times the load.
LoadCase scaled(const LoadCase& load, double factor);

}  // namespace voxphys::physics::bone
