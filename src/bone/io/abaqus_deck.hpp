// A bone model and its load as an input deck that Abaqus and CalculiX both read.
#pragma once

#include "bone/model/mechanical_test.hpp"
#include "io/file/bytes.hpp"

namespace voxphys::physics::bone {

/// Coordinates run along the scan's axes, from its first corner. With `platens` the nodes of the
/// ends are the sets BOTTOM and TOP.
DeckCounts write_abaqus_deck(const Path& path, const Model& model, const LoadCase& load,
                             const Platens* platens, Monitor& monitor);

}  // namespace voxphys::physics::bone
