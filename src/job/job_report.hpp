// What every solver's report.html has. On the first rank, if the run reports:
//
//   Page page = start_report("Title", "A sentence.", json, {"stiffness_N_per_mm"}, run);
//   page.add_figures({{"curve.png", "A caption.", [&] { return draw_chart(chart); }}});
//   write_report(page, json, run);
#pragma once

#include "job/job_run.hpp"
#include "report/chart.hpp"
#include "report/page.hpp"

namespace voxphys {

/// A page that opens with a tile for each of these keys that the result has, and the run's notes.
/// The title gets the name of the input.
Page start_report(std::string_view title, std::string_view subtitle, const Json& result,
                  const std::vector<std::string>& main_keys, const JobRun& run);

/// The estimated error after each iteration, as convergence.png.
Figure convergence_figure(std::vector<double> errors, double tolerance);

/// Adds tables of the whole result and the settings that reproduce it, and writes the page and its
/// pictures.
void write_report(Page& page, const Json& result, JobRun& run);

}  // namespace voxphys
