// Values of each cell after the last load step: means over its Gauss points, and what follows from
// the mean stress and strain.
#pragma once

#include "bone/plastic/plastic_cells.hpp"

namespace voxphys::physics::bone {

/// The accumulated plastic strain times `scale`. In uniaxial compression it is the plastic strain
/// along the axis.
Array<float> plastic_strain(PlasticCells& cells, double scale = 1);

/// A component of the stress, or a later quantity of bone/elastic/quantity.h. The energy is the
/// elastic one.
Array<float> stress_field(PlasticCells& cells, std::uint32_t quantity);

}  // namespace voxphys::physics::bone
