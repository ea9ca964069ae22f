// The materials and constraints of an n88model's active problem.
#pragma once

#include "bone/model/cell_table.hpp"
#include "io/scan/n88model_mesh.hpp"

namespace voxphys::physics::bone {

/// Sets the model's materials and properties. Refuses, by its name, a material that an element has
/// and that is not linear and isotropic or orthotropic.
void read_n88_materials(const Hdf5File& file, const N88Mesh& mesh, Model& model);

Conditions read_n88_constraints(const Hdf5File& file, const N88Mesh& mesh);

}  // namespace voxphys::physics::bone
