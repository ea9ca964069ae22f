#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numbers>

#include "bone/commands/plasticity.hpp"
#include "bone/commands/records.hpp"

namespace voxphys::physics::bone {
namespace {

/// The words of the keys, for a test that moves the ends and for one that turns them.
struct CurveKeys {
  std::string travel, force, load, stiffness;
  double travel_factor;
};

CurveKeys wording_of(Test test) {
  if (!is_rotation(test)) return {"displacement_mm", "force_N", "load_N", "stiffness_N_per_mm", 1};
  return {"angle_deg", "moment_N_mm", "moment_N_mm", "rotational_stiffness_N_mm_per_rad",
          180 / std::numbers::pi};
}

Json curve_json(const PlasticityResult& result) {
  const CurveKeys words = wording_of(result.test);
  Json json;
  for (const CurvePoint& point : result.curve) {
    json.push_back({{words.travel, words.travel_factor * point.travel},
                    {words.force, point.load},
                    {"strain", point.travel / result.gauge},
                    {"iterations", point.iterations}});
  }
  return json;
}

}  // namespace

std::string curve_table(const PlasticityResult& result) {
  std::string table;
  for (const Json& point : curve_json(result)) {
    std::vector<std::string> names;
    std::vector<std::string> values;
    for (const auto& [name, value] : point.items()) {
      names.push_back(name);
      values.push_back(value.dump());
    }
    if (table.empty()) table = fmt::format("{}\n", fmt::join(names, ","));
    table += fmt::format("{}\n", fmt::join(values, ","));
  }
  return table;
}

void to_json(Json& json, const PlasticityResult& result) {
  const CurveKeys words = wording_of(result.test);
  const Curve& curve = result.curve;
  const std::optional<CurvePoint>& yield = result.yield;
  json["test"] = test_names()[static_cast<std::size_t>(result.test)];
  json["axis"] = std::string(1, "xyz"[result.axis]);
  json["law"] = result.law.tension_ratio == 1 ? "von-mises" : "drucker-prager";
  json[words.stiffness] = slope_before(curve, 1);
  json["yield_" + words.load] = yield ? Json(yield->load) : Json();
  json["yield_" + words.travel] = yield ? Json(words.travel_factor * yield->travel) : Json();
  json["ultimate_" + words.load] = result.ultimate_load;
  json[words.travel] = words.travel_factor * curve.back().travel;
  json["strain"] = curve.back().travel / result.gauge;
  json["final_slope_ratio"] = slope_before(curve, curve.size() - 1) / slope_before(curve, 1);
  json["yielded_fraction"] = 1.0 * result.yielded_elements / result.specimen.voxels;
  json["max_plastic_strain"] = result.max_plastic_strain;
  json["curve"] = curve_json(result);
  json["elements"] = result.specimen.voxels;
  json["dropped_voxels"] = result.specimen.dropped_voxels;
  json["voxel_size_mm"] = result.voxel_size;
  json["steps"] = curve.size() - 1;
  json["resumed_steps"] = result.resumed_steps;
  std::int64_t iterations = 0;
  for (const CurvePoint& point : curve) iterations += point.iterations;
  json["iterations"] = iterations;
  json["precision"] = result.precision == Precision::kSingle ? "mixed" : "double";
  json.update(json_of(describe(result.model)));
  json["pieces"] = result.specimen.pieces;
}

}  // namespace voxphys::physics::bone
