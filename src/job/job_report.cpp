#include "job/job_report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "core/version.hpp"
#include "app/case_file.hpp"
#include "job/memory_output.hpp"
#include "job/result_text.hpp"

namespace voxphys {
namespace {

void add_result_tables(Page& page, const Json& result) {
  std::vector<std::vector<std::string>> lines;
  std::vector<Table> tables;
  for (const auto& [key, value] : result.items()) {
    if (is_bookkeeping(key) || value.empty()) continue;
    const auto [label, unit] = caption_of(key);
    const auto cells = table_cells(value);
    if (cells.empty()) {
      lines.push_back({label, quantity_text(key, value)});
    } else {
      tables.push_back({cells.front(),
                        {cells.begin() + 1, cells.end()},
                        unit.empty() ? label : fmt::format("{} ({})", label, unit)});
    }
  }
  const auto middle = lines.begin() + (std::ssize(lines) + 1) / 2;
  page.add_tables({{{}, {lines.begin(), middle}}, {{}, {middle, lines.end()}}});
  if (!tables.empty()) page.add_tables(tables);
}

}  // namespace

Page start_report(std::string_view title, std::string_view subtitle, const Json& result,
                  const std::vector<std::string>& main_keys, const JobRun& run) {
  const RunRecord record = run.record();
  const std::vector<std::string> inputs = input_paths(record.options);
  Page page(inputs.empty() ? std::string(title) : fmt::format("{}: {}", title, name_of(inputs[0])),
            subtitle);
  std::vector<Headline> tiles;
  for (const std::string& key : main_keys) {
    if (!result.contains(key) || result[key].is_null()) continue;
    const auto [label, unit] = caption_of(key);
    tiles.push_back({label, value_text(result[key], 4), unit});
  }
  page.add_tiles(tiles);
  for (const std::string& note : record.notes) page.add_paragraph("Note: " + note);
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

void write_report(Page& page, const Json& result, JobRun& run) {
  const RunRecord record = run.record();
  page.add_heading("All results");
  Json whole = result;
  add_record(whole, record);
  add_result_tables(page, whole);
  page.add_heading("Settings");
  page.add_paragraph(
      "To repeat the run, save this as case.toml beside the files that it names, and give "
      "“voxphys run case.toml”.");
  page.add_code(case_text(record.command, record.options));
  page.add_paragraph(fmt::format(
      "voxphys {} on {}. Ranks: {}. Threads for each: {}. Time: {:.1f} s.", version(),
      record.device.empty() ? "cpu" : record.device, record.ranks, record.threads, record.seconds));
  if (const std::string energy = energy_text(whole); !energy.empty()) page.add_paragraph(energy);
  std::string html = page.html();
  if (OutputFolder* folder = run.folder()) {
    folder->write_text("report.html", html);
    for (const auto& [name, png] : page.files()) folder->write_text(name, png);
  }
  if (MemoryOutput* memory = run.memory()) memory->report = std::move(html);
}

}  // namespace voxphys
