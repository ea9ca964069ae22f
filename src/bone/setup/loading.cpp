#include "bone/setup/loading.hpp"

#include <cmath>
#include <numbers>

#include "bone/model/given_load.hpp"
#include "bone/setup/presets.hpp"
#include "bone/setup/surroundings.hpp"

namespace voxphys::physics::bone {
namespace {

constexpr double kDegree = std::numbers::pi / 180;
/// No small-strain model holds beyond this, so a greater strain was meant as a percentage.
constexpr double kGreatestStrain = 0.2;

/// An option that the test would ignore is a mistake.
void check(const LoadingOptions& options, Test test) {
  const auto only = [&](bool given, bool applies, const char* setting) {
    if (given && !applies) {
      throw InputError("{} does not apply to the {} test", setting, name_of_test(test));
    }
  };
  const bool is_custom = test == Test::kCustom;
  const bool moves = !is_custom && !is_rotation(test);
  // Reports of version 0.1 list the default test beside their supports.
  only(options.test != Test::kAxial, options.test == test, "`test`");
  only(options.strain.given(), moves, "`strain`");
  only(options.force.has_value(), moves, "`force`");
  only(options.angle.given(), is_rotation(test), "`angle`");
  only(options.moment.has_value(), is_rotation(test), "`moment`");
  only(options.direction.has_value(), test == Test::kShear || test == Test::kBending,
       "`direction`");
  only(options.uneven_ends.has_value(), !is_custom && test != Test::kSymmetricShear,
       "`uneven_ends`");
  if (options.uneven_ends && options.ends.end_caps) {
    throw InputError("give `uneven_ends` or `end_caps`, not both");
  }
  if ((options.force && options.strain.given()) || (options.moment && options.angle.given())) {
    throw InputError("give either the load or the deformation, not both");
  }
  if (options.strain == 0 || std::abs(options.strain) > kGreatestStrain) {
    throw InputError("`strain` is a fraction from -{0} to {0} and not 0, such as 0.01 for 1%",
                     kGreatestStrain);
  }
  if (options.angle == 0 || options.force == 0.0 || options.moment == 0.0) {
    throw InputError("`angle`, `force` and `moment` must not be 0");
  }
}

Loading custom_loading(const LoadingOptions& options, ScanModel& scan, Monitor& monitor) {
  Loading loading{Test::kCustom, static_cast<int>(options.axis)};
  Conditions conditions = scan.conditions.value_or(Conditions{});
  for (const BoneSupport& support : options.support) {
    loading.supports.push_back(place_on(scan, support, monitor));
  }
  for (const BoneLoad& load : options.load) {
    loading.loads.push_back(place_on(scan, load, monitor));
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

void add_height(const Specimen& specimen, int axis, ScanModel& scan) {
  const double height = scan.model.voxel_size[axis] * specimen.box.extent(axis);
  const auto [bottom, top] = specimen.trimmed_slices;
  scan.record.height = height;
  scan.record.trimmed_slices = bottom + top;
  if (bottom + top == 0) return;
  scan.add_notes({fmt::format(
      "Partial slices were trimmed, {} at the bottom and {} at the top. The height tested is "
      "{:.4g} mm.",
      bottom, top, height)});
}

Loading standard_loading(const LoadingOptions& options, ScanModel& scan, const ShaftEnd& shaft,
                         const Context& context) {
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
      rule.ends == Ends::kFollowed ? std::nullopt : find_stiff(scan, context.monitor);
  const Specimen specimen =
      keep_load_path(model.bone, rule, surroundings_of(scan, stiff, context.monitor));
  model.box = specimen.box;
  add_height(specimen, axis, scan);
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

LoadingOptions resolve_loading(LoadingOptions options, ScanModel& scan) {
  const bool is_custom = options.test == Test::kCustom || !options.support.empty() ||
                         !options.load.empty() || scan.conditions;
  if (std::optional<PresetRecord>& record = scan.record.preset) {
    const Preset& preset = find_preset(record->name);
    record->set.end_caps = preset.end_caps && !options.ends.end_caps;
    options.ends.end_caps = options.ends.end_caps || preset.end_caps;
    if (!is_custom && !options.test.given()) {
      options.test = preset.test;
      record->set.test = preset.test;
    }
  }
  check(options, is_custom ? Test::kCustom : *options.test);
  if (is_custom) options.test = Test::kCustom;
  return options;
}

Loading mount_specimen(const LoadingOptions& options, ScanModel& scan, const Context& context) {
  const int axis = static_cast<int>(options.axis);
  const bool has_flat_platens = options.test != Test::kCustom && !options.uneven_ends &&
                                !options.ends.end_caps && options.ends.load_direction.empty();
  settle_fill(scan, has_flat_platens ? std::optional(axis) : std::nullopt, context.monitor);
  const ShaftEnd shaft =
      options.test == Test::kSidewaysFall ? find_shaft_end(options.ends, axis, scan) : nullptr;
  const std::int64_t cut_voxels = prepare_ends(options.ends, axis, scan, context);
  Loading loading = options.test == Test::kCustom ? custom_loading(options, scan, context.monitor)
                                                  : standard_loading(options, scan, shaft, context);
  loading.specimen.dropped_voxels += cut_voxels;
  return loading;
}

SpecimenRecord record_of(const Specimen& specimen, const Model& model) {
  SpecimenRecord record{specimen.voxels, specimen.pieces, specimen.dropped_voxels,
                        specimen.dropped_pieces, model.voxel_size};
  for (int axis = 0; axis < 3; ++axis) {
    record.size[axis] = model.voxel_size[axis] * model.box.extent(axis);
  }
  return record;
}

}  // namespace voxphys::physics::bone
