#include "bone/commands/bone_loading.hpp"

#include <cmath>
#include <numbers>

#include "bone/commands/bone_presets.hpp"
#include "bone/commands/bone_surroundings.hpp"
#include "bone/model/given_load.hpp"

namespace voxphys {
namespace {

constexpr double kDegree = std::numbers::pi / 180;
/// No small-strain model holds beyond this, so a greater strain was meant as a percentage.
constexpr double kGreatestStrain = 0.2;

/// An option that the test would ignore is a mistake.
void check(const LoadingOptions& options, Test test) {
  const auto only = [&](bool given, bool applies, const char* flag) {
    if (given && !applies) {
      throw InputError("{} does not apply to the {} test", flag,
                       test_names()[static_cast<int>(test)]);
    }
  };
  const bool is_custom = test == Test::kCustom;
  const bool moves = !is_custom && !is_rotation(test);
  only(options.test.given(), options.test == test, "--test");
  only(options.strain.given(), moves, "--strain");
  only(options.force.has_value(), moves, "--force");
  only(options.angle.given(), is_rotation(test), "--angle");
  only(options.moment.has_value(), is_rotation(test), "--moment");
  only(options.direction.has_value(), test == Test::kShear || test == Test::kBending,
       "--direction");
  only(options.uneven_ends.has_value(), !is_custom && test != Test::kSymmetricShear,
       "--uneven-ends");
  if (options.uneven_ends && options.ends.end_caps) {
    throw InputError("give --uneven-ends or --end-caps, not both");
  }
  if ((options.force && options.strain.given()) || (options.moment && options.angle.given())) {
    throw InputError("give either the load or the deformation, not both");
  }
  if (options.strain == 0 || std::abs(options.strain) > kGreatestStrain) {
    throw InputError("--strain is a fraction from -{0} to {0} and not 0, such as 0.01 for 1%",
                     kGreatestStrain);
  }
  if (options.angle == 0 || options.force == 0.0 || options.moment == 0.0) {
    throw InputError("--angle, --force and --moment must not be 0");
  }
  if (options.uneven_ends && *options.uneven_ends <= 0) {
    throw InputError("--uneven-ends must be a positive depth in mm");
  }
}

Loading custom_loading(const LoadingOptions& options, ScanModel& scan, Monitor& monitor) {
  Loading loading{Test::kCustom, static_cast<int>(options.axis)};
  Conditions conditions = scan.conditions.value_or(Conditions{});
  for (const std::string& text : options.support) {
    loading.supports.push_back(read_support(text, scan, monitor));
  }
  for (const std::string& text : options.load) {
    loading.loads.push_back(read_load(text, scan, monitor));
  }
  conditions.supports = loading.supports;
  conditions.loads = loading.loads;
  loading.mechanics.load = load_case(conditions);
  // A file's own elements all count, even those that hang by a corner.
  loading.specimen = keep_supported(
      scan.model, conditions, options.keep == Keep::kSpanning ? Keep::kSpanning : Keep::kLargest,
      scan.conditions ? Contact::kCorner : Contact::kFace);
  require_little_dropped(loading.specimen, options.keep, "support or load");
  require_load_path(scan.model, conditions, loading.mechanics.load);
  if (!options.support.empty() || !options.load.empty()) return loading;
  if (const auto found = find_compression(scan.model, conditions, loading.mechanics.load)) {
    return {found->test, found->axis, loading.specimen, found->mechanics, found->strain};
  }
  return loading;
}

LoadingOptions with_preset(LoadingOptions options, const Preset& preset, bool is_custom,
                           JobRun& run) {
  const OptionList before = frozen(describe(options));
  options.ends.end_caps = options.ends.end_caps || preset.end_caps;
  add_changes(run.facts(), "/preset/set/", before, describe(options));
  if (!is_custom && !options.test.given()) {
    options.test = preset.test;
    run.facts().push_back({"/preset/set/test", test_names()[static_cast<int>(preset.test)]});
  }
  run.amend_options(describe(options));
  return options;
}

void add_height(const Specimen& specimen, int axis, double side, JobRun& run) {
  const double height = side * specimen.box.extent(axis);
  const auto [bottom, top] = specimen.trimmed_slices;
  run.facts().push_back({"/height_mm", height});
  run.facts().push_back({"/trimmed_slices", bottom + top});
  if (bottom + top == 0) return;
  run.add_notes({fmt::format(
      "Partial slices were trimmed, {} at the bottom and {} at the top. The height tested is "
      "{:.4g} mm.",
      bottom, top, height)});
}

Loading standard_loading(const LoadingOptions& options, ScanModel& scan, const ShaftEnd& shaft,
                         JobRun& run) {
  Model& model = scan.model;
  const int axis = static_cast<int>(options.axis);
  const double depth = std::ceil(options.uneven_ends.value_or(0) / model.voxel_size[axis] - 1e-6);
  const TestSetup setup{
      options.test, axis,
      kDegree * options.direction.value_or(options.test == Test::kBending ? 90 : 0),
      static_cast<std::int64_t>(std::min<double>(depth, INT32_MAX)),
      shaft ? shaft(scan.geometry) : nullptr};
  EndRule rule{axis, options.keep, setup.end_depth};
  if (scan.takes_ends_as_is) rule.ends = Ends::kAsIs;
  if (setup.end_depth > 0 || scan.recipe.caps) rule.ends = Ends::kFollowed;
  const std::optional<Mask> stiff =
      rule.ends == Ends::kFollowed ? std::nullopt : find_stiff(scan, run.monitor());
  const Specimen specimen =
      keep_load_path(model.bone, rule, surroundings_of(scan, stiff, run.monitor()));
  model.box = specimen.box;
  add_height(specimen, axis, model.voxel_size[axis], run);
  return {options.test, axis, specimen, mechanical_test(model, setup),
          is_rotation(options.test) ? kDegree * options.angle : *options.strain};
}

}  // namespace

const std::vector<std::string>& test_names() {
  static const std::vector<std::string> kNames{
      "axial",   "uniaxial", "confined", "shear",         "symmetric-shear",
      "bending", "torsion",  "free-top", "sideways-fall", "custom"};
  return kNames;
}

Option axis_option(Axis& axis) {
  return choice("axis", axis, {"x", "y", "z"}, "The axis from one end to the other");
}

Option keep_option(Keep& keep) {
  return choice("keep", keep, {"spanning", "largest", "loaded"},
                "Every piece that carries load, if that drops at most 5% of the bone; only the "
                "largest; or the former, however much it drops");
}

OptionList describe(LoadingOptions& options) {
  const OptionList list{
      choice("test", options.test, test_names(), "The mechanical test"),
      axis_option(options.axis),
      option("strain", options.strain, quantity("STRAIN", "1"),
             "The compression or shear, as a fraction"),
      option("angle", options.angle, quantity("DEGREES", "deg"), "The angle of bending or torsion"),
      option("force", options.force, quantity("N", "N"), "A force to apply in place of the strain"),
      option("moment", options.moment, quantity("N_MM", "N mm"),
             "A moment to apply in place of the angle"),
      option("direction", options.direction, quantity("DEGREES", "deg"),
             "Of shear (by default 0) or of bending's neutral axis (90). 0 is x for --axis z"),
      option("uneven_ends", options.uneven_ends, quantity("MM", "mm"),
             "Load the surfaces that can be seen along the axis, down to this depth"),
      option("support", options.support, "TEXT",
             "Hold nodes, as in 'z=0 x=5:9 ux=0 uz=-0.1' or 'label=2 uz=0'. May be repeated"),
      option("load", options.load, "TEXT", "Spread a force over nodes, as in 'z=40 fz=-100'"),
      keep_option(options.keep),
  };
  return grouped("Mechanical test", list) + describe(options.ends);
}

Loading prepare_loading(const LoadingOptions& given, ScanModel& scan, JobRun& run) {
  const bool is_custom = given.test == Test::kCustom || !given.support.empty() ||
                         !given.load.empty() || scan.conditions;
  const LoadingOptions options =
      scan.preset ? with_preset(given, find_preset(*scan.preset), is_custom, run) : given;
  check(options, is_custom ? Test::kCustom : *options.test);
  const int axis = static_cast<int>(options.axis);
  const bool has_flat_platens = !is_custom && !options.uneven_ends && !options.ends.end_caps &&
                                options.ends.load_direction.empty();
  settle_fill(scan, has_flat_platens ? std::optional(axis) : std::nullopt, run);
  const ShaftEnd shaft =
      options.test == Test::kSidewaysFall ? find_shaft_end(options.ends, axis, scan, run) : nullptr;
  const std::int64_t cut_voxels = prepare_ends(options.ends, axis, scan, run);
  Loading loading = is_custom ? custom_loading(options, scan, run.monitor())
                              : standard_loading(options, scan, shaft, run);
  loading.specimen.dropped_voxels += cut_voxels;
  run.facts().push_back({"/pieces", loading.specimen.pieces});
  run.end_stage("pieces");
  return loading;
}

}  // namespace voxphys
