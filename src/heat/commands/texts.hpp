// From the texts and tables that the options give to materials and conditions. None of it needs the
// scan, so a mistake shows before that is read.
#pragma once

#include "heat/problem/conditions.hpp"

namespace voxphys::physics::heat {

/// One material for the whole body has the label 1.
MaterialsByLabel materials_of(const HeatScanOptions& options);

Conditions conditions_of(const HeatScanOptions& options);

}  // namespace voxphys::physics::heat
