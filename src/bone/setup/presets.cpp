#include "bone/setup/presets.hpp"

namespace voxphys::physics::bone {
namespace {

const std::vector<Preset>& presets() {
  static const std::vector<Preset> kPresets{
      {.name = "xtremect1",
       .source = "MacNeil and Boyd, Bone 42:1203 (2008)",
       .modulus = 6829,
       .voxel_size = 0.082},
      {.name = "xtremect2",
       .source = "the XtremeCTII profile of parosol-py 0.1.21",
       .modulus = 8748,
       .voxel_size = 0.0607},
      {.name = "spine",
       .source =
           "Kopperdahl et al. (2002); caps and supports as in Ogo (Bonelab/Ogo, commit a7e74fc); "
           "strength after Crawford et al., Bone 33:744 (2003), as in parosol-py 0.1.21",
       .density_law = {2980, 1.05},
       .modulus_floor = 1e-4,
       .test = Test::kFreeTop,
       .end_caps = true,
       .crawford_strain = 0.0068},
      {.name = "hip",
       .source = "Keller, J Biomech 27:1159 (1994); ash after Keyak et al., J Biomed Mater Res "
                 "(1994); caps and supports as in Ogo (Bonelab/Ogo, commit a7e74fc)",
       .density_law = {10500, 2.29},
       .ash = {1.06, 38.9},
       .test = Test::kSidewaysFall,
       .end_caps = true},
  };
  return kPresets;
}

}  // namespace

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  std::ranges::transform(presets(), std::back_inserter(names), &Preset::name);
  return names;
}

const Preset& find_preset(std::string_view name) {
  const auto found = std::ranges::find(presets(), name, &Preset::name);
  if (found == presets().end()) throw InputError("there is no preset '{}'", name);
  return *found;
}

}  // namespace voxphys::physics::bone
