#include "job/job_run.hpp"

#include "job/job_energy.hpp"
#include "job/private_paths.hpp"
#include "job/result_json.hpp"

namespace voxphys {
namespace {

std::shared_ptr<KeptResult> checked_start(const OptionList& options, const RunOptions& run) {
  for (const Option& each : options) each.check_range();
  return std::make_shared<KeptResult>(KeptResult{.options = frozen(options), .run = run});
}

}  // namespace

void JobResources::Relay::progress(std::string_view stage, double fraction) {
  if (target != nullptr) target->progress(stage, fraction);
}

void JobResources::Relay::note(std::string_view message) {
  if (target != nullptr) target->note(with_flags(message, *options));
}

JobRun::JobRun(std::string command, const OptionList& options, const RunOptions& run,
               Session& session, std::shared_ptr<JobResources> resources)
    : resources_(resources ? std::move(resources) : std::make_shared<JobResources>(session.ranks)),
      turn_(resources_->mutex_),
      kept_(checked_start(options, run)),
      inputs_(input_paths(options)),
      energy_(std::make_unique<JobEnergy>(run.watts, ranks())),
      record_{.command = std::move(command), .ranks = ranks().size()},
      keeps_(session.keeps_outputs),
      threads_(thread_count(run, ranks())) {
  record_.threads = thread_count();
  if (!resources_->device_) {
    chooser_.emplace(run.device, session_.emplace(Session{monitor(), ranks()}));
  }
  start(session.monitor);
}

JobRun::JobRun(const Result& result, const RunOptions& run, Monitor& monitor)
    : resources_(result.kept->resources ? result.kept->resources
                                        : std::make_shared<JobResources>(quiet_session().ranks)),
      turn_(resources_->mutex_),
      kept_(std::make_shared<KeptResult>(*result.kept)),
      inputs_(kept_->inputs),
      record_(result.record),
      threads_(result.record.threads) {
  kept_->run = run;
  RunOptions recorded = run;
  amend_options(describe(recorded));
  record_.checksums.clear();
  start(monitor);
}

JobRun::~JobRun() {
  resources_->monitor_.target = nullptr;
}

void JobRun::start(Monitor& monitor) {
  if (writes() && ranks().is_root()) folder_.emplace(*kept_->run.out, kept_->run.overwrite);
  resources_->monitor_.target = &monitor;
  resources_->monitor_.options = &kept_->options;
}

Device& JobRun::open_device(const Workload& work) {
  std::unique_ptr<Device>& device = resources_->device_;
  if (!device) device = chooser_->open(work);
  record_.device = describe_device(device->info());
  if (energy_) energy_->add_device(device->info());
  return *device;
}

void JobRun::record_cpu() {
  record_.device = describe_device(list_devices(Backend::kCpu).front());
}

void JobRun::add_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    record_.notes.push_back(with_flags(without_folders(note, inputs_.paths()), kept_->options));
  }
}

void JobRun::amend_options(const OptionList& options) {
  for (const Option& each : frozen(options)) {
    const auto recorded = std::ranges::find(kept_->options, each.name, &Option::name);
    if (recorded != kept_->options.end()) recorded->get = each.get;
  }
}

void JobRun::end_stage(const std::string& name) {
  if (energy_) {
    Named<double>& stages = record_.stage_seconds;
    const auto stage = std::ranges::find(stages, name, &Named<double>::value_type::first);
    (stage != stages.end() ? *stage : stages.emplace_back(name, 0)).second += stage_timer_.lap();
  }
  monitor().check();
}

RunRecord JobRun::record() const {
  RunRecord record = record_;
  if (folder_) record.files = folder_->names();
  if (energy_) {
    record.energy = energy_->use();
    record.seconds = timer_.seconds();
  }
  return record;
}

RunRecord JobRun::write_outputs() {
  const Outputs& outputs = kept_->outputs;
  if (writes() && outputs.fields) outputs.fields(*this);
  if (writes() && outputs.report && !kept_->run.no_report) {
    outputs.report(*this);
    kept_->is_drawn = true;
  }
  RunRecord written = record();
  if (folder_) {
    monitor().check();
    written.checksums = commit(*folder_, kept_->findings + describe(written, kept_->options));
  }
  return written;
}

void JobRun::complete(Result& result, Keys findings, Outputs outputs) {
  kept_->findings = std::move(findings);
  kept_->resources = resources_;
  kept_->outputs = std::move(outputs);
  // From here on, gives_fields() and reports() say what is wanted now.
  const bool keeps = std::exchange(keeps_, false);
  result.record = write_outputs();
  for (const Path& input : inputs_.paths()) {
    std::error_code ignored;
    if (keeps) kept_->inputs.push_back(std::filesystem::absolute(input, ignored));
  }
  const bool has_outputs = kept_->outputs.fields || kept_->outputs.report;
  kept_->has_lost_outputs = has_outputs ? !keeps : !result.record.files.empty();
  if (!keeps || !has_outputs) {
    kept_->outputs = {};
    kept_->resources = nullptr;
  }
  result.kept = kept_;
}

}  // namespace voxphys
