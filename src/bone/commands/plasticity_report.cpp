#include "bone/commands/plasticity_report.hpp"

#include <numbers>

#include "bone/commands/sketch.hpp"
#include "job/job_report.hpp"
#include "job/result_text.hpp"

namespace voxphys::physics::bone {
namespace {

/// The colour scale covers this share of the elements that have yielded.
constexpr double kYieldedInScale = 0.95;

Figure curve_figure(const PlasticityResult& result) {
  const auto percent = [&](double displacement) { return 100 * displacement / result.gauge; };
  Series curve{"Load curve", {}, {}};
  for (const CurvePoint& point : result.curve) {
    curve.x.push_back(percent(point.displacement));
    curve.y.push_back(point.load);
  }
  Chart chart{"Strain (%)", is_rotation(result.test) ? "Moment (N mm)" : "Force (N)", {curve}};
  const double one_percent = result.gauge / 100;
  const Key amount = is_rotation(result.test)
                         ? key("angle_deg", one_percent * 180 / std::numbers::pi, "degrees", "")
                         : key("displacement_mm", one_percent, "mm", "");
  std::string caption =
      fmt::format("The load at each step. A strain of 1% is {}.", quantity_text(amount));
  if (const auto& yield = result.yield) {
    chart.series.push_back({fmt::format("{:g}% offset", percent(result.offset)),
                            {percent(result.offset), percent(yield->displacement)},
                            {0, yield->load}});
    caption += " The offset line meets the curve at the yield load.";
  }
  return {"curve.png", caption, [chart = std::move(chart)] { return draw_chart(chart); }};
}

}  // namespace

void write_plasticity_report(const PlasticityReport& report, JobRun& run) {
  const PlasticityResult& result = report.result;
  const double share = 1 - (1 - kYieldedInScale) * result.yielded_elements / result.specimen.voxels;
  const auto field = miniature_of("Plastic strain (%)", report.strain, share, *report.cells, run);
  if (!field) return;
  const std::string headline =
      fmt::format("The {} test to a strain of {:.4g}%, with the {} law.", name_of_test(result.test),
                  100 * result.curve.back().displacement / result.gauge,
                  result.law.tension_ratio == 1 ? "von Mises" : "Drucker-Prager");
  Page page = start_report("Bone plasticity", headline, run);
  const int up = static_cast<int>(result.axis);
  page.add_heading("Load curve and plastic strain");
  page.add_figures({
      curve_figure(result),
      {"test.png", conditions_of(result.test),
       [&] { return draw_sketch(*field, up, report.sketch); }},
      {"plastic_strain.png",
       fmt::format("The plastic strain at the end. The scale covers at least {:g}% of the elements "
                   "that have yielded.",
                   100 * kYieldedInScale),
       [&] { return draw_view(*field, up, Part::kWhole); }},
      {"plastic_strain_cut.png", "The same with the near half cut away.",
       [&] { return draw_view(*field, up, Part::kFarHalf); }},
  });
  add_slice_section(page, *field);
  write_report(page, run);
  run.end_stage("report");
}

}  // namespace voxphys::physics::bone
