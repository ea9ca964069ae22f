#include "bone/commands/bone_report.hpp"

#include <nlohmann/json.hpp>

#include "bone/commands/bone_sketch.hpp"
#include "engine/grid/transport.hpp"
#include "job/facts.hpp"
#include "job/job_report.hpp"
#include "job/result_text.hpp"
#include "report/slices.hpp"

namespace voxphys {
namespace {

/// The colour scale covers this share of the elements.
constexpr double kShareInScale = 0.99;

std::vector<std::string> main_keys(const BoneResult& result) {
  if (!result.response) return {"failure_factor", "strain_energy_N_mm", "bone_volume_fraction"};
  return {"stiffness_N_per_mm",
          "rotational_stiffness_N_mm_per_rad",
          "failure_load_N",
          "failure_moment_N_mm",
          "force_N",
          "moment_N_mm",
          "apparent_modulus_MPa",
          "bone_volume_fraction"};
}

std::string headline(const BoneResult& result, const Json& json) {
  if (!result.response) return "A test with custom supports and loads.";
  const std::string amount =
      is_rotation(result.test)
          ? quantity_text("angle_deg", json["angle_deg"])
          : fmt::format("a strain of {:.4g}%", 100 * result.response->amplitude);
  return fmt::format("The {} test along {}, to {}.", value_text(json["test"]), "xyz"[result.axis],
                     amount);
}

Figure histogram(const Miniature& field, const BoneOptions& options, const BoneResult& result) {
  Chart chart{field.scale().name, "Share of the elements (%)", {field.histogram()}};
  std::string caption = "The effective strain of all elements";
  if (field.percent_beyond() > 0) {
    caption += fmt::format(", of which {:.2g}% lie beyond the axis", field.percent_beyond());
  }
  caption += fmt::format(
      ". By Pistoia's criterion the bone fails when {:g}% of it exceeds {:g}%: at {:.4g} times "
      "this load.",
      100 * options.critical_volume, 100 * options.critical_strain, result.pistoia_factor);
  const double exceeded = 100 * options.critical_strain / result.pistoia_factor;
  if (exceeded <= chart.series[0].x.back()) {
    chart.guides.push_back(
        {Guide::kAtX, exceeded, fmt::format("{:g}% above", 100 * options.critical_volume)});
  }
  return {"histogram.png", caption, [chart = std::move(chart)] { return draw_chart(chart); }};
}

std::string what_was_dropped(const Specimen& specimen) {
  const auto count = [](std::int64_t number, const char* thing) {
    return fmt::format("{} {}{}", number, thing, number == 1 ? "" : "s");
  };
  const std::string kept = fmt::format("The model has {} in {}.", count(specimen.voxels, "element"),
                                       count(specimen.pieces, "piece"));
  if (specimen.dropped_voxels == 0) return kept + " No bone was dropped.";
  const std::int64_t dropped = specimen.dropped_voxels;
  const std::string pieces =
      specimen.dropped_pieces == 0
          ? ""
          : ", among them " + count(specimen.dropped_pieces, "separate piece");
  return fmt::format("{} Dropped before the test: {} ({:.2g}% of all){}.", kept,
                     count(dropped, "voxel"), 100.0 * dropped / (specimen.voxels + dropped),
                     pieces);
}

}  // namespace

std::optional<Miniature> miniature_of(const std::string& name, const Array<float>& values,
                                      double share, const Analysis& analysis, JobRun& run) {
  const Model& model = analysis.model();
  const double count = run.ranks().reduced(1.0 * values.size());
  const double high = select_value(values, std::llround(share * (count - 1)), run.ranks());
  std::optional<Miniature> field;
  if (run.ranks().is_root()) {
    field.emplace(model.bone, model.box, model.voxel_size, scale_up_to(name, high));
  }
  write_cells(analysis.grid(), values, model.bone.shape(), field ? &*field : nullptr, run.ranks(),
              run.monitor());
  return field;
}

void add_slice_section(Page& page, const Miniature& field) {
  page.add_heading("Slices");
  add_slices(page, field);
  if (field.factor() > 1) {
    page.add_paragraph(
        fmt::format("The views and slices show means over blocks of {0} × {0} × {0} "
                    "voxels. All numbers come from the full model.",
                    field.factor()));
  }
}

void write_bone_report(const BoneOptions& options, const BoneResult& result, const ScanModel& scan,
                       const Loading& loading, Analysis& analysis, double factor, JobRun& run) {
  if (!run.reports()) return;
  const std::optional<Miniature> strain =
      miniature_of("Effective strain (%)", analysis.field(kEffectiveStrain, 100 * factor),
                   kShareInScale, analysis, run);
  if (!strain) return;
  const Json json = result;
  Page page = start_report("Bone mechanics", headline(result, json), json, main_keys(result), run);
  const Sketch sketch = sketch_of(loading, scan, factor);
  const int up = result.axis;
  page.add_heading("Test and strain");
  page.add_figures({
      {"test.png", conditions_of(result.test), [&] { return draw_sketch(*strain, up, sketch); }},
      {"strain.png",
       fmt::format("The effective strain on the surface. The scale covers at least {:g}% of the "
                   "elements, and higher strains have its last colour.",
                   100 * kShareInScale),
       [&] { return draw_view(*strain, up, Part::kWhole); }},
      {"strain_cut.png", "The same with the near half cut away.",
       [&] { return draw_view(*strain, up, Part::kFarHalf); }},
      histogram(*strain, options, result),
  });
  run.monitor().check();
  add_slice_section(page, *strain);
  page.add_heading("Model and solver");
  page.add_paragraph(what_was_dropped(result.specimen));
  page.add_figures({convergence_figure(result.history, options.solver.tolerance)});
  write_report(page, json, run);
  run.end_stage("report");
}

}  // namespace voxphys
