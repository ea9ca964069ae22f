#include "job/job_report.hpp"

#include <fmt/format.h>

#include <numeric>

#include "job/private_paths.hpp"
#include "job/result_json.hpp"
#include "job/result_text.hpp"
#include "voxphys/version.hpp"

namespace voxphys {
namespace {

void add_result_tables(Page& page, const Keys& findings) {
  Cells lines;
  std::vector<Table> tables;
  for (const Key& each : findings) {
    if (each.prominence == Prominence::kStored || !has_content(each)) continue;
    if (const Cells cells = table_cells(each, Prominence::kDetail); cells.empty()) {
      lines.push_back({each.label(), quantity_text(each)});
    } else {
      tables.push_back({cells.front(), {cells.begin() + 1, cells.end()}, heading_text(each)});
    }
  }
  const auto middle = lines.begin() + (std::ssize(lines) + 1) / 2;
  page.add_tables({{{}, {lines.begin(), middle}}, {{}, {middle, lines.end()}}});
  if (!tables.empty()) page.add_tables(tables);
}

/// The case file that repeats a run.
std::string case_text(const RunRecord& record, const OptionList& options) {
  std::string text =
      fmt::format("format_version = {}\ncommand = \"{}\"\n", kCaseFormatVersion, record.command);
  const Keys keys = describe(record, options);
  for (const Key& each : find_key(keys, "options")->value.members) {
    const bool is_off = each.value.kind == Value::Kind::kFlag && each.value.integer == 0;
    if (!has_content(each) || is_off || each.name == "out" || each.name == "overwrite") continue;
    text += fmt::format("{} = {}\n", each.name, json_line(each.value));
  }
  return text;
}

}  // namespace

Page start_report(std::string_view title, std::string_view subtitle, JobRun& run) {
  const std::vector<std::string> inputs = input_paths(run.kept().options);
  Page page(inputs.empty() ? std::string(title) : fmt::format("{}: {}", title, name_of(inputs[0])),
            subtitle);
  std::vector<Headline> tiles;
  for (const Key& each : run.kept().findings) {
    if (each.prominence != Prominence::kFirst || !has_content(each)) continue;
    tiles.push_back({each.label(), value_text(each, 4), each.unit});
  }
  page.add_tiles(tiles);
  for (const std::string& note : run.record().notes) page.add_paragraph("Note: " + note);
  return page;
}

Figure convergence_figure(std::vector<double> errors, double tolerance) {
  std::vector<double> iterations(errors.size());
  std::iota(iterations.begin(), iterations.end(), 1);
  Chart chart{.x_label = "Iteration",
              .y_label = "Estimated relative error",
              .series = {{"", iterations, std::move(errors)}},
              .guides = {{Guide::kAtY, tolerance, "tolerance"}},
              .log_y = true};
  return {"convergence.png", "The solver's estimate of its error after each iteration.",
          [chart = std::move(chart)] { return draw_chart(chart); }};
}

void write_report(Page& page, JobRun& run) {
  const RunRecord record = run.record();
  page.add_heading("All results");
  add_result_tables(page, run.kept().findings);
  page.add_heading("Settings");
  page.add_paragraph(
      "To repeat the run, save this as case.toml beside the files that it names, and give "
      "“voxphys run case.toml”.");
  page.add_code(case_text(record, run.kept().options));
  page.add_paragraph(fmt::format(
      "voxphys {} on {}. Ranks: {}. Threads for each: {}. Time: {:.1f} s.", version(),
      record.device.empty() ? "cpu" : record.device, record.ranks, record.threads, record.seconds));
  if (const std::string energy = energy_text(record.energy); !energy.empty()) {
    page.add_paragraph(energy);
  }
  run.kept().report = page.html();
  if (OutputFolder* folder = run.folder()) {
    folder->write_text("report.html", run.kept().report);
    for (const auto& [name, png] : page.files()) folder->write_text(name, png);
  }
}

std::string energy_text(const EnergyUse& energy) {
  if (energy.sources.empty()) return {};
  return fmt::format(
      "Energy to solution: {} J, {} {}.", value_text(key("", energy.joules, "", ""), 3),
      energy.is_estimate ? "estimated from" : "measured by", fmt::join(energy.sources, ", "));
}

}  // namespace voxphys
