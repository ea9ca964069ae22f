// The report's pictures of the temperature on a mesh.
#pragma once

#include "heat/commands/heat_result.hpp"
#include "heat/mesh/mesh.hpp"

namespace voxphys {

void add_mesh_pictures(Page& page, const fem::Mesh& mesh, std::span<const double> temperatures,
                       const std::vector<Probe>& probes);

}  // namespace voxphys
