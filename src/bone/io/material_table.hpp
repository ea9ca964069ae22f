// A table of materials by label, from CSV or TOML. docs/materials.md describes both.
#pragma once

#include <map>

#include "bone/model/elasticity.hpp"
#include "io/file/bytes.hpp"

namespace voxphys::physics::bone {

struct TableMaterial {
  std::string name;
  bool is_orthotropic = false;
  /// As orthotropic() takes them, in MPa. An isotropic material has three equal moduli and ratios.
  Vector3 moduli{}, ratios{}, shear{};
  /// For a largest modulus of 1.
  Elasticity elasticity{};
};

struct MaterialTable {
  std::map<double, TableMaterial> by_label;
  /// What a result should say of how the file was read.
  std::vector<std::string> notes;
};

/// A file that ends in .toml is TOML. Every fault is an InputError that names its row or line.
MaterialTable read_material_table(const Path& path);

}  // namespace voxphys::physics::bone
