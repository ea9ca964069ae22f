// What every solver's report.html has. On the first rank, in the `report` of a job's Outputs:
//
//   Page page = start_report("Title", "A sentence.", run);
//   page.add_figures({{"curve.png", "A caption.", [&] { return draw_chart(chart); }}});
//   write_report(page, run);
#pragma once

#include "job/job_run.hpp"
#include "report/chart.hpp"
#include "report/page.hpp"

namespace voxphys {

/// A page that opens with a tile for each of the result's first keys, and the run's notes. The
/// title gets the name of the input.
Page start_report(std::string_view title, std::string_view subtitle, JobRun& run);

/// The estimated error after each iteration, as convergence.png.
Figure convergence_figure(std::vector<double> errors, double tolerance);

/// Adds tables of the whole result and the settings that reproduce it, and writes the page and its
/// pictures.
void write_report(Page& page, JobRun& run);

/// A sentence on the energy that a job used, or nothing if that is not known.
std::string energy_text(const EnergyUse& energy);

}  // namespace voxphys
