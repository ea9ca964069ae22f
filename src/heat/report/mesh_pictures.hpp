// The report's pictures of the temperature on a mesh.
#pragma once

#include "heat/mesh/mesh.hpp"
#include "report/page.hpp"
#include "voxphys/heat.hpp"

namespace voxphys::physics::heat {

void add_mesh_pictures(Page& page, const fem::Mesh& mesh, std::span<const double> temperatures,
                       const std::vector<HeatProbe>& probes);

}  // namespace voxphys::physics::heat
