#include <nlohmann/json.hpp>
#include <numbers>

#include "bone/commands/bone.hpp"

namespace voxphys {
namespace {

void add_response(Json& json, const BoneResult& result) {
  const bool rotates = is_rotation(result.test);
  if (!result.response || rotates) {
    for (const char* key :
         {"stiffness_N_per_mm", "force_N", "failure_load_N", "apparent_modulus_MPa"}) {
      json[key] = nullptr;
    }
  }
  if (!result.response) return;
  const Response& response = *result.response;
  if (rotates) {
    json["rotational_stiffness_N_mm_per_rad"] = response.stiffness;
    json["moment_N_mm"] = response.load;
    json["failure_moment_N_mm"] = response.failure_load;
    json["angle_deg"] = response.amplitude * 180 / std::numbers::pi;
  } else {
    json["stiffness_N_per_mm"] = response.stiffness;
    json["force_N"] = response.load;
    json["failure_load_N"] = response.failure_load;
    if (response.pistoia_load) json["pistoia_load_N"] = *response.pistoia_load;
    json["apparent_modulus_MPa"] = response.apparent_modulus;
    json["section_mm2"] = response.section;
    json["strain"] = response.amplitude;
  }
}

Json label_json(const LabelResult& label) {
  Json json{{"label", label.label}, {"elements", label.elements}};
  if (label.label == std::floor(label.label)) json["label"] = std::llround(label.label);
  if (label.load_shares) {
    json["load_share_bottom"] = label.load_shares->front();
    json["load_share_top"] = label.load_shares->back();
  }
  const auto add = [&](const std::string& name, const Spread& spread) {
    json["mean_" + name] = spread.mean;
    json["sd_" + name] = spread.deviation;
    json["max_" + name] = spread.max;
  };
  add("sed_MPa", label.energy_density);
  add("von_mises_MPa", label.von_mises);
  add("effective_strain", label.effective_strain);
  return json;
}

}  // namespace

void to_json(Json& json, const BoneResult& result) {
  json["test"] = test_names()[static_cast<std::size_t>(result.test)];
  if (result.response) json["axis"] = std::string(1, "xyz"[result.axis]);
  add_response(json, result);
  json["strain_energy_N_mm"] = result.strain_energy;
  json["failure_factor"] = result.failure_factor;
  for (const auto& [text, reaction] : result.supports) {
    json["supports"].push_back({{"support", text}, {"reaction_N", reaction}});
  }
  for (const auto& [text, displacement] : result.loads) {
    json["loads"].push_back({{"load", text}, {"displacement_mm", displacement}});
  }
  for (const LabelResult& label : result.labels) json["labels"].push_back(label_json(label));
  const Specimen& specimen = result.specimen;
  json["elements"] = specimen.voxels;
  json["pieces"] = specimen.pieces;
  json["dropped_voxels"] = specimen.dropped_voxels;
  json["dropped_pieces"] = specimen.dropped_pieces;
  json["bone_volume_fraction"] = result.volume_fraction;
  if (result.threshold) json["threshold"] = *result.threshold;
  json["voxel_size_mm"] = result.voxel_size;
  for (int axis = 0; axis < 3; ++axis) {
    json["size_mm"].push_back(result.voxel_size[axis] * specimen.box.extent(axis));
  }
  json["iterations"] = result.history.size();
  json["estimated_error"] = result.history.back();
  json["history"] = result.history;
  json["precision"] = result.precision == Precision::kSingle ? "mixed" : "double";
}

}  // namespace voxphys
