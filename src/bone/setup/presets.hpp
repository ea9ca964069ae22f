// Published protocols under one name each.
#pragma once

#include "bone/model/mechanical_test.hpp"

namespace voxphys::physics::bone {

/// Its members stand for the options of the same names.
struct Preset {
  std::string name;
  std::string source;
  std::optional<double> modulus = {};
  std::vector<double> density_law = {};
  std::vector<double> ash = {};
  std::optional<double> modulus_floor = {};
  Test test = Test::kAxial;
  bool end_caps = false;
  /// In mm, if the modulus was fitted at one.
  std::optional<double> voxel_size = {};
  /// If the source defines strength after Crawford et al., Bone 33:744 (2003): the factor on the
  /// stiffness in compression times the bone's height.
  std::optional<double> crawford_strain = {};
};

std::vector<std::string> preset_names();

/// Throws an InputError for another name.
const Preset& find_preset(std::string_view name);

}  // namespace voxphys::physics::bone
