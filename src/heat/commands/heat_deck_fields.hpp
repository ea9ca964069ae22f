// The fields of a deck's mesh, in files and in memory.
#pragma once

#include "heat/mesh/mesh_model.hpp"
#include "job/facts.hpp"

namespace voxphys {

/// For each node.
struct MeshState {
  Array<double> temperatures, reactions;
};

void write_frame(const std::filesystem::path& path, const fem::MeshModel& model,
                 std::span<const double> temperatures);

/// Writes result.vtu and perhaps nodes.csv if there is a folder, and fills the caller's memory.
void give_fields(const fem::MeshModel& model, const MeshState& state, bool node_table, JobRun& run);

}  // namespace voxphys
