// voxphys load-history: the loads that a bone has adapted to.
#include <set>

#include "bone/commands/commands.hpp"
#include "bone/commands/outputs.hpp"
#include "bone/commands/records.hpp"
#include "bone/commands/stages.hpp"
#include "bone/setup/everyday_loads.hpp"
#include "job/job_report.hpp"
#include "report/views.hpp"

namespace voxphys {
namespace {

/// The colour scale covers this share of the elements.
constexpr double kDensitiesInScale = 0.99;

void check_cases(const std::vector<std::string>& cases) {
  const std::set<std::string> distinct(cases.begin(), cases.end());
  const auto is_known = [](const std::string& name) {
    return std::ranges::count(physics::bone::kHistoryCases, name,
                              &physics::bone::HistoryCase::name) > 0;
  };
  if (cases.empty() || distinct.size() != cases.size() || !std::ranges::all_of(cases, is_known)) {
    throw InputError("--cases must name one case or more, each once");
  }
}

Key case_key(const LoadHistoryResult::Case& each) {
  std::string name = each.name + (each.is_moment ? "_N_mm" : "_N");
  std::ranges::replace(name, '-', '_');
  return key(name, each.load, each.is_moment ? "N mm" : "N",
             "The everyday load of the case " + each.name)
      .first();
}

void write_history_report(const Field& density, const physics::bone::KeptCells& cells, Axis axis,
                          JobRun& run) {
  const auto field = physics::bone::miniature_of("Strain energy density (MPa)", density.values(0),
                                                 kDensitiesInScale, cells, run);
  if (!field) return;
  Page page = start_report("Load history", "The loads that strain the tissue most evenly.", run);
  page.add_figures({{"sed.png", "The energy density under all loads together.",
                     [&] { return draw_view(*field, static_cast<int>(axis), Part::kFarHalf); }}});
  physics::bone::add_slice_section(page, *field);
  write_report(page, run);
}

}  // namespace

OptionList describe(LoadHistoryOptions& options) {
  Option cases =
      option("cases", options.cases, "", "The load cases. x and y are those of --axis z");
  for (const auto& each : physics::bone::kHistoryCases) cases.choices.emplace_back(each.name);
  Option format = option("field_format", options.field_format, "", "The format of the SED map");
  format.choices = field_formats();
  return describe(options.model) +
         OptionList{
             cases,
             physics::bone::axis_option(options.axis),
             option("target_sed", options.target_sed, quantity("MPA", "MPa"),
                    "The energy density that tissue seeks")
                 .within(kPositive),
             physics::bone::keep_option(options.keep),
             format,
         } +
         describe(options.solver) + describe(options.run);
}

Keys describe(const LoadHistoryResult& result) {
  namespace ours = physics::bone;
  Keys loads;
  std::ranges::transform(result.cases, std::back_inserter(loads), case_key);
  for (const ours::HistoryCase& each : ours::kHistoryCases) {
    if (std::ranges::count(result.cases, each.name, &LoadHistoryResult::Case::name) > 0) continue;
    loads.push_back(case_key({each.name, is_rotation(each.test), 0}).when(false));
  }
  return loads +
         Keys{
             key("mean_sed_MPa", result.mean_density, "MPa",
                 "The mean strain energy density under all loads together"),
             key("sd_sed_MPa", result.density_deviation, "MPa", "Its standard deviation"),
             ours::elements_key(result.specimen),
             ours::dropped_voxels_key(result.specimen),
         } +
         describe(result.model) + Keys{ours::pieces_key(result.specimen)};
}

LoadHistoryResult load_history(const LoadHistoryOptions& options, Session& session) {
  namespace ours = physics::bone;
  LoadHistoryOptions given = options;
  JobRun run("load-history", describe(given), options.run, session);
  check_cases(options.cases);
  ours::ScanModel scan = ours::read_model(options.model, run);
  scan.conditions.reset();
  const ours::Loading loading =
      ours::prepare_loading({.axis = options.axis, .keep = options.keep}, scan, run);
  const ours::Accuracy accuracy = ours::accuracy_of(options.solver);
  const double count = 1.0 * options.cases.size();
  const auto analysis =
      ours::start_analysis(scan.model, options.solver, run,
                           {.solves = count,
                            .bytes_per_element = sizeof(float) * count,
                            .ends_in_double = ours::ends_in_double(scan, accuracy, false)});
  ours::EverydayLoads found = ours::find_everyday_loads(*analysis, scan, options, accuracy);
  run.end_stage("solve");

  LoadHistoryResult result{.cases = found.cases,
                           .mean_density = found.mean_density,
                           .density_deviation = found.density_deviation,
                           .specimen = ours::record_of(loading.specimen, scan.model),
                           .model = scan.record};
  const auto values = std::make_shared<const Array<float>>(std::move(found.density));
  const Field density{"sed", Field::kScalar, [values](int /*component*/) { return *values; }};
  const auto cells = ours::keep_cells(*analysis, scan.geometry);
  run.end_stage("evaluate");
  run.finish(result, {ours::field_writer({density}, options.field_format, cells),
                      [density, cells, axis = options.axis](JobRun& out) {
                        write_history_report(density, *cells, axis, out);
                      }});
  return result;
}

Command load_history_command() {
  return command_of(load_history, "load-history",
                    "Estimate the everyday loads that a bone has adapted to",
                    "voxphys load-history tibia.aim --modulus 8748");
}

}  // namespace voxphys
