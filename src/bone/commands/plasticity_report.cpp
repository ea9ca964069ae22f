#include "bone/commands/plasticity_report.hpp"

#include <nlohmann/json.hpp>
#include <numbers>

#include "bone/commands/report.hpp"
#include "bone/commands/sketch.hpp"
#include "job/facts.hpp"
#include "job/job_report.hpp"
#include "job/result_text.hpp"

namespace voxphys::physics::bone {
namespace {

/// The colour scale covers this share of the elements that have yielded.
constexpr double kYieldedInScale = 0.95;

Figure curve_figure(const PlasticityResult& result) {
  const auto percent = [&](double travel) { return 100 * travel / result.gauge; };
  Series curve{"Load curve", {}, {}};
  for (const CurvePoint& point : result.curve) {
    curve.x.push_back(percent(point.travel));
    curve.y.push_back(point.load);
  }
  Chart chart{"Strain (%)", is_rotation(result.test) ? "Moment (N mm)" : "Force (N)", {curve}};
  std::string caption = fmt::format(
      "The load at each step. A strain of 1% is {}.",
      is_rotation(result.test) ? quantity_text("angle_deg", 1.8 / std::numbers::pi * result.gauge)
                               : quantity_text("displacement_mm", result.gauge / 100));
  if (const auto& yield = result.yield) {
    chart.series.push_back({fmt::format("{:g}% offset", percent(result.offset)),
                            {percent(result.offset), percent(yield->travel)},
                            {0, yield->load}});
    caption += " The offset line meets the curve at the yield load.";
  }
  return {"curve.png", caption, [chart = std::move(chart)] { return draw_chart(chart); }};
}

}  // namespace

void write_plasticity_report(const PlasticityResult& result, const ScanModel& scan,
                             const Loading& loading, double sense, Array<float> strains,
                             const Analysis& analysis, JobRun& run) {
  if (!run.reports()) return;
  for (float& value : strains) value *= 100;
  const double share = 1 - (1 - kYieldedInScale) * result.yielded_elements / result.specimen.voxels;
  const auto field =
      miniature_of("Plastic strain (%)", strains, share, *keep_cells(analysis, scan.geometry), run);
  if (!field) return;
  const Json json = result;
  const std::string headline =
      fmt::format("The {} test to a strain of {:.4g}%, with the {} law.", value_text(json["test"]),
                  100 * json["strain"].get<double>(),
                  result.law.tension_ratio == 1 ? "von Mises" : "Drucker-Prager");
  Page page =
      start_report("Bone plasticity", headline, json,
                   {"ultimate_load_N", "ultimate_moment_N_mm", "yield_load_N", "yield_moment_N_mm",
                    "stiffness_N_per_mm", "rotational_stiffness_N_mm_per_rad", "yielded_fraction"},
                   run);
  const Sketch sketch = sketch_of(loading, scan, sense);
  page.add_heading("Load curve and plastic strain");
  page.add_figures({
      curve_figure(result),
      {"test.png", conditions_of(result.test),
       [&] { return draw_sketch(*field, result.axis, sketch); }},
      {"plastic_strain.png",
       fmt::format("The plastic strain at the end. The scale covers at least {:g}% of the elements "
                   "that have yielded.",
                   100 * kYieldedInScale),
       [&] { return draw_view(*field, result.axis, Part::kWhole); }},
      {"plastic_strain_cut.png", "The same with the near half cut away.",
       [&] { return draw_view(*field, result.axis, Part::kFarHalf); }},
  });
  add_slice_section(page, *field);
  write_report(page, json, run);
  run.end_stage("report");
}

}  // namespace voxphys::physics::bone
