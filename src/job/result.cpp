#include "voxphys/result.hpp"

#include "job/job_report.hpp"
#include "job/result_json.hpp"
#include "job/result_text.hpp"

namespace voxphys {
namespace {

const KeptResult& kept_of(const Result& result) {
  if (!result.kept) throw InputError("this result comes from no run");
  return *result.kept;
}

RunOptions without_folder(RunOptions run) {
  run.out.reset();
  return run;
}

/// The notes, the cost of the run, and where its files are.
std::string footer(const RunRecord& record, const RunOptions& run) {
  std::string text;
  for (const std::string& note : record.notes) text += "Note: " + note + "\n";
  if (!record.device.empty()) {
    text += fmt::format("Took {:.2f} s on {}.\n", record.seconds, record.device);
  }
  if (const std::string energy = energy_text(record.energy); !energy.empty()) text += energy + "\n";
  if (run.out) {
    Path main = *run.out;
    for (const std::string& file : record.files) {
      if (file == "report.html" || file == "study.csv") main /= file;
    }
    text += fmt::format("Results: {}\n", main.string());
  }
  return text.empty() ? text : "\n" + text;
}

}  // namespace

std::string Result::json() const {
  return json_text(kept_of(*this).findings + describe(record, kept->options));
}

std::string Result::summary() const {
  const KeptResult& whole = kept_of(*this);
  return whole.preface + findings_text(whole.findings) + footer(record, whole.run) +
         whole.postscript;
}

bool Result::has_fields() const {
  return kept && kept->outputs.fields;
}

bool Result::has_report() const {
  return kept && kept->outputs.report;
}

Fields Result::fields(Monitor& monitor) const {
  Fields found;
  if (!has_fields()) return found;
  JobRun run(*this, without_folder(kept->run), monitor);
  run.memory_ = &found;
  kept->outputs.fields(run);
  return found;
}

std::string Result::report(Monitor& monitor) const {
  if (!has_report()) return {};
  JobRun run(*this, without_folder(kept->run), monitor);
  if (!kept->is_drawn) {
    kept->outputs.report(run);
    kept->report = std::move(run.kept().report);
    kept->is_drawn = true;
  }
  return kept->report;
}

void Result::save(const std::filesystem::path& folder, bool overwrite, Monitor& monitor) const {
  RunOptions options = kept_of(*this).run;
  if (kept->has_lost_outputs) {
    throw InputError("this result has not kept its outputs{}",
                     options.out ? ". They are in " + *options.out + ": copy that folder" : "");
  }
  options.out = folder;
  options.overwrite = overwrite;
  JobRun(*this, options, monitor).write_outputs();
}

}  // namespace voxphys
