#include "bone/commands/plasticity_keys.hpp"

#include <numbers>

#include "bone/commands/records.hpp"
#include "io/table/csv.hpp"

namespace voxphys::physics::bone {
namespace {

/// How the keys speak of a test that moves the ends, and of one that turns them.
struct CurveTerms {
  /// The names of keys, or their endings.
  std::string displacement, force, load, stiffness;
  const char* displacement_unit;
  const char* load_unit;
  const char* stiffness_unit;
  /// These two stand in sentences.
  std::string displacement_word, load_word;
  /// It converts the displacement of a CurvePoint.
  double factor;
};

CurveTerms curve_terms(bool rotates) {
  return {.displacement = rotates ? "angle_deg" : "displacement_mm",
          .force = rotates ? "moment_N_mm" : "force_N",
          .load = rotates ? "moment_N_mm" : "load_N",
          .stiffness = rotates ? "rotational_stiffness_N_mm_per_rad" : "stiffness_N_per_mm",
          .displacement_unit = rotates ? "degrees" : "mm",
          .load_unit = rotates ? "N mm" : "N",
          .stiffness_unit = rotates ? "N mm/rad" : "N/mm",
          .displacement_word = rotates ? "angle" : "displacement",
          .load_word = rotates ? "moment" : "force",
          .factor = rotates ? 180 / std::numbers::pi : 1};
}

/// Declares the keys in both terms, and leaves out those that do not apply.
Keys in_curve_terms(bool rotates, const std::function<Keys(const CurveTerms&)>& keys) {
  return when(!rotates, keys(curve_terms(false))) + when(rotates, keys(curve_terms(true)));
}

Keys load_keys(const PlasticityResult& result, const CurvePoint& end, const CurveTerms& terms) {
  const CurvePoint yield = result.yield.value_or(CurvePoint{});
  return {key(terms.stiffness, result.stiffness, terms.stiffness_unit,
              "The elastic slope of the " + terms.load_word)
              .first(),
          key("yield_" + terms.load, yield.load, terms.load_unit,
              "The " + terms.load_word + " at the offset yield point, if the test gets that far")
              .when(result.yield.has_value())
              .or_null()
              .first(),
          key("yield_" + terms.displacement, terms.factor * yield.displacement,
              terms.displacement_unit, "The " + terms.displacement_word + " at that point")
              .when(result.yield.has_value())
              .or_null(),
          key("ultimate_" + terms.load, result.ultimate_load, terms.load_unit,
              "The maximum " + terms.load_word + " of the test")
              .first(),
          key(terms.displacement, terms.factor * end.displacement, terms.displacement_unit,
              "The " + terms.displacement_word + " at the end of the test")};
}

}  // namespace

/// A point of the curve, with what its keys depend on.
struct CurveRow {
  CurvePoint point;
  bool rotates = false;
  double strain = 0;

  friend Keys describe(const CurveRow& row) {
    const auto position = [&](const CurveTerms& terms) {
      return Keys{key(terms.displacement, terms.factor * row.point.displacement,
                      terms.displacement_unit, "The " + terms.displacement_word),
                  key(terms.force, row.point.load, terms.load_unit, "The " + terms.load_word)};
    };
    return in_curve_terms(row.rotates, position) +
           Keys{key("strain", row.strain, "", "The apparent strain"),
                key("iterations", row.point.iterations, "", "The iterations of this step")};
  }
};

namespace {

std::vector<CurveRow> curve_rows(const PlasticityResult& result) {
  std::vector<CurveRow> rows;
  rows.reserve(result.curve.size());
  for (const CurvePoint& point : result.curve) {
    rows.push_back({point, is_rotation(result.test), point.displacement / result.gauge});
  }
  return rows;
}

}  // namespace

std::string curve_table(const PlasticityResult& result) {
  const CurveTerms terms = curve_terms(is_rotation(result.test));
  CsvWriter table;
  table.row(terms.displacement, terms.force, "strain", "iterations");
  for (const CurveRow& row : curve_rows(result)) {
    table.row(terms.factor * row.point.displacement, row.point.load, row.strain,
              row.point.iterations);
  }
  return table.take();
}

}  // namespace voxphys::physics::bone

namespace voxphys {

Keys describe(const PlasticityResult& result) {
  namespace ours = physics::bone;
  // At the default tolerance, the slope of a level curve scatters by about this share.
  constexpr double kSlopeNoise = 1e-5;
  const CurvePoint end = result.curve.empty() ? CurvePoint{} : result.curve.back();
  const SpecimenRecord& specimen = result.specimen;
  const std::string law = result.law.tension_ratio == 1 ? "von-mises" : "drucker-prager";
  std::int64_t iterations = 0;
  for (const CurvePoint& point : result.curve) iterations += point.iterations;
  return Keys{ours::test_key(result.test), ours::axis_key(result.axis),
              key("law", law, "", "The yield surface: von-mises or drucker-prager")} +
         ours::in_curve_terms(
             is_rotation(result.test),
             [&](const ours::CurveTerms& terms) { return ours::load_keys(result, end, terms); }) +
         Keys{
             key("strain", end.displacement / result.gauge, "", "The apparent strain at the end"),
             key("final_slope_ratio", result.final_slope_ratio, "",
                 "The last slope of the curve over the elastic one")
                 .zero_below(kSlopeNoise),
             key("yielded_fraction",
                 1.0 * result.yielded_elements / std::max<std::int64_t>(specimen.voxels, 1), "",
                 "The share of the elements with any plastic strain"),
             key("max_plastic_strain", result.max_plastic_strain, "",
                 "The maximum accumulated plastic strain of an element"),
             key("curve", ours::curve_rows(result), "", "The end of each load step, as magnitudes")
                 .stored(),
             ours::elements_key(specimen),
             ours::dropped_voxels_key(specimen),
             ours::voxel_size_key(specimen),
             key("steps", std::ssize(result.curve) - 1, "", "The load steps").on_model(),
             key("resumed_steps", result.resumed_steps, "", "Those that came from a checkpoint")
                 .on_model(),
             key("iterations", iterations, "", "The multigrid cycles of all steps").on_model(),
             ours::precision_key(result.precision),
         } +
         describe(result.model) + Keys{ours::pieces_key(specimen)};
}

}  // namespace voxphys
