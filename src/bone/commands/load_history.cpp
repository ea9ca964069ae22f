#include "bone/commands/load_history.hpp"

#include <nlohmann/json.hpp>
#include <numbers>
#include <set>

#include "bone/commands/bone_report.hpp"
#include "bone/elastic/load_history.hpp"
#include "job/facts.hpp"
#include "job/field_files.hpp"
#include "job/job_report.hpp"
#include "report/views.hpp"

namespace voxphys {
namespace {

struct CaseOffer {
  const char* name;
  Test test;
  double direction;
};

constexpr std::array<CaseOffer, 6> kCaseOffers{{
    {"axial", Test::kAxial, 0},
    {"shear-x", Test::kShear, 0},
    {"shear-y", Test::kShear, std::numbers::pi / 2},
    {"bending-x", Test::kBending, 0},
    {"bending-y", Test::kBending, std::numbers::pi / 2},
    {"torsion", Test::kTorsion, 0},
}};

void check(const LoadHistoryOptions& options) {
  const std::set<std::string> distinct(options.cases.begin(), options.cases.end());
  if (distinct.empty() || distinct.size() != options.cases.size()) {
    throw InputError("--cases must name one case or more, each once");
  }
  if (options.target_sed <= 0) throw InputError("--target-sed must be positive");
}

/// The values of the cells that adapt to their load, which soft fill and excluded labels do not.
Array<float> of_tissue(Array<float> values, const Array<std::uint8_t>& excluded) {
  if (excluded.empty()) return values;
  std::size_t kept = 0;
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    if (excluded[cell] == 0) values[kept++] = values[cell];
  }
  values.resize(kept);
  return values;
}

/// The inverse of of_tissue(), with 0 in the other cells.
Array<float> of_all_cells(Array<float> tissue, const Array<std::uint8_t>& excluded) {
  if (excluded.empty()) return tissue;
  Array<float> values(excluded.size(), 0);
  std::size_t next = 0;
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    if (excluded[cell] == 0) values[cell] = tissue[next++];
  }
  return values;
}

Array<std::uint8_t> excluded_cells(const ScanModel& scan, const Analysis& analysis) {
  if (!scan.recipe.excludes_cells()) return {};
  Array<std::uint8_t> excluded = scan.model.properties(analysis.grid()).excluded;
  if (analysis.ranks().reduced(1.0 * std::ranges::count(excluded, 0)) == 0) {
    throw InputError("--exclude-labels leaves out every element");
  }
  return excluded;
}

void add_spread(LoadHistoryResult& result, const Array<float>& density, Communicator& ranks) {
  std::array<double, 3> sums{0, 0, 1.0 * density.size()};
  for (const double value : density) sums = {sums[0] + value, sums[1] + value * value, sums[2]};
  ranks.reduce(sums, Reduction::kSum);
  const double mean = result.mean_density = sums[0] / sums[2];
  result.density_deviation = std::sqrt(std::max(0.0, sums[1] / sums[2] - mean * mean));
}

void report(const LoadHistoryResult& result, const Analysis& analysis, const Array<float>& density,
            const LoadHistoryOptions& options, JobRun& run) {
  if (!run.reports()) return;
  const auto field = miniature_of("Strain energy density (MPa)", density, 0.99, analysis, run);
  if (!field) return;
  const Json json = result;
  std::vector<std::string> loads;
  for (auto each = json.begin(); loads.size() < result.cases.size(); ++each)
    loads.push_back(each.key());
  Page page = start_report("Load history", "The loads that strain the tissue most evenly.", json,
                           loads, run);
  page.add_figures({{"sed.png", "The energy density under all loads together.", [&] {
                       return draw_view(*field, static_cast<int>(options.axis), Part::kFarHalf);
                     }}});
  add_slice_section(page, *field);
  write_report(page, json, run);
}

}  // namespace

OptionList describe(LoadHistoryOptions& options) {
  Option cases =
      option("cases", options.cases, "", "The load cases. x and y are those of --axis z");
  for (const CaseOffer& offer : kCaseOffers) cases.choices.emplace_back(offer.name);
  Option format = option("field_format", options.field_format, "", "The format of the SED map");
  format.choices = field_formats();
  return describe(options.model) +
         OptionList{
             cases,
             axis_option(options.axis),
             option("target_sed", options.target_sed, quantity("MPA", "MPa"),
                    "The energy density that tissue seeks"),
             keep_option(options.keep),
             format,
         } +
         describe(options.solver) + describe(options.run);
}

LoadHistoryResult load_history(const LoadHistoryOptions& options, Session& session) {
  LoadHistoryOptions given = options;
  JobRun run("load-history", describe(given), options.run, session);
  check(options);
  const Accuracy accuracy = accuracy_of(options.solver);
  ScanModel scan = read_model(options.model, run);
  scan.conditions.reset();
  const Loading loading = prepare_loading({.axis = options.axis, .keep = options.keep}, scan, run);
  const double count = 1.0 * options.cases.size();
  const auto analysis = start_analysis(scan.model, options.solver, run, {count, 4 * count});
  LoadHistoryResult result{.specimen = loading.specimen};
  const Array<std::uint8_t> excluded = excluded_cells(scan, *analysis);
  std::vector<Array<float>> densities;
  for (const std::string& name : options.cases) {
    const CaseOffer& offer = *std::ranges::find(kCaseOffers, name, &CaseOffer::name);
    const MechanicalTest test =
        mechanical_test(scan.model, {offer.test, loading.axis, offer.direction});
    const double load = analysis->solve(test.load, accuracy).energy / test.travel;
    densities.push_back(of_tissue(analysis->field(kEnergyDensity, 1 / load), excluded));
    result.cases.push_back({name, is_rotation(offer.test), 0});
  }
  run.end_stage("solve");

  const std::vector<double> weights = fit_load_history(densities, options.target_sed, run.ranks());
  Array<float> combined(densities.front().size(), 0);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    result.cases[i].load = std::sqrt(weights[i]);
    parallel_each(std::ssize(combined),
                  [&](auto cell) { combined[cell] += weights[i] * densities[i][cell]; });
  }
  add_spread(result, combined, run.ranks());
  combined = of_all_cells(std::move(combined), excluded);
  run.end_stage("evaluate");
  write_fields({{"sed", Field::kScalar, [&](int /*component*/) { return combined; }}},
               options.field_format, analysis->grid(), scan.model.bone, scan.geometry, run);
  report(result, *analysis, combined, options, run);
  run.finish(result);
  return result;
}

void to_json(Json& json, const LoadHistoryResult& result) {
  for (auto [key, is_moment, load] : result.cases) {
    std::ranges::replace(key, '-', '_');
    json[key + (is_moment ? "_N_mm" : "_N")] = load;
  }
  json["mean_sed_MPa"] = result.mean_density;
  json["sd_sed_MPa"] = result.density_deviation;
  json["elements"] = result.specimen.voxels;
  json["dropped_voxels"] = result.specimen.dropped_voxels;
}

Command load_history_command() {
  return command_of(load_history, "load-history",
                    "Estimate the everyday loads that a bone has adapted to",
                    "voxphys load-history tibia.aim --modulus 8748");
}

}  // namespace voxphys
