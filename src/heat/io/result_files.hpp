// The files of a result that are particular to heat.
#pragma once

#include "heat/mesh/model.hpp"
#include "io/file/bytes.hpp"
#include "voxphys/heat.hpp"

namespace voxphys::physics::heat {

/// The extremes and the probes against time, as CSV.
std::string history_table(const HeatHistory& history);

/// Writes a .vtu file with only the nodal temperatures.
void write_mesh_frame(const Path& path, const fem::Mesh& mesh,
                      std::span<const double> temperatures);

/// Writes a .vtu file with the whole state, the deck's numbers and fem::heat_fluxes().
void write_mesh_state(const Path& path, const fem::MeshModel& model, const fem::MeshState& state,
                      std::span<const float> fluxes);

/// Writes each node's position, temperature and reaction, as CSV.
void write_node_table(const Path& path, const fem::MeshModel& model, const fem::MeshState& state,
                      Monitor& monitor);

}  // namespace voxphys::physics::heat
