// The result of a test past yield, as keys and as a table.
#pragma once

#include "job/result_keys.hpp"
#include "voxphys/plasticity.hpp"

namespace voxphys {

Keys describe(const PlasticityResult& result);

}  // namespace voxphys

namespace voxphys::physics::bone {

/// The key `curve` as CSV.
std::string curve_table(const PlasticityResult& result);

}  // namespace voxphys::physics::bone
