#include "job/job_run.hpp"

#include <nlohmann/json.hpp>

#include "app/case.hpp"
#include "job/job_energy.hpp"
#include "job/memory_output.hpp"
#include "job/private_paths.hpp"

namespace voxphys {

void add_record(Json& json, const RunRecord& record) {
  add_facts(json, record.facts);
  json["device"] = record.device;
  json["ranks"] = record.ranks;
  json["threads"] = record.threads;
  json["notes"] = record.notes;
  json["files"] = record.files;
  json["stage_seconds"] = Json::object();
  for (const auto& [name, seconds] : record.stage_seconds) {
    json["stage_seconds"][name] = json["stage_seconds"].value(name, 0.0) + seconds;
  }
  add_provenance(json, record.command, record.options, record.seconds);
  if (!record.checksums.empty()) json["checksums"] = Json::parse(record.checksums);
}

JobRun::JobRun(std::string command, const OptionList& options, const RunOptions& run,
               Session& session)
    : session_(session),
      inputs_(input_paths(options)),
      energy_(std::make_shared<JobEnergy>(run.watts, session.ranks)),
      record_{
          .command = std::move(command), .options = frozen(options), .ranks = session.ranks.size()},
      writes_(run.out.has_value()),
      reports_(!run.no_report),
      threads_(thread_count(run, session.ranks)),
      chooser_(run.device, session) {
  for (const Option& each : options) each.check_range();
  record_.threads = thread_count();
  if (run.out && session.ranks.is_root()) folder_.emplace(*run.out, run.overwrite);
}

bool JobRun::gives_fields() const {
  if (memory() == nullptr) return writes_;
  memory()->has_fields = true;
  return writes_ || memory()->wants_fields;
}

bool JobRun::reports() const {
  if (memory() == nullptr) return writes_ && reports_;
  memory()->has_report = true;
  return (writes_ && reports_) || memory()->wants_report;
}

Device& JobRun::open_device(const Workload& work) {
  device_ = chooser_.open(work);
  record_.device = describe_device(device_->info());
  energy_->add_device(device_->info());
  return *device_;
}

void JobRun::add_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    record_.notes.push_back(without_folders(note, inputs_.paths()));
  }
}

void JobRun::amend_options(const OptionList& options) {
  for (const Option& each : frozen(options)) {
    const auto recorded = std::ranges::find(record_.options, each.name, &Option::name);
    if (recorded != record_.options.end()) recorded->get = each.get;
  }
}

void JobRun::end_stage(const std::string& name) {
  record_.stage_seconds.emplace_back(name, stage_timer_.lap());
  monitor().check();
}

RunRecord JobRun::record() const {
  RunRecord record = record_;
  if (folder_) record.files = folder_->names();
  for (const Fact& fact : energy_->facts()) record.facts.push_back(fact);
  record.seconds = timer_.seconds();
  return record;
}

std::string JobRun::commit(const std::function<void(Json&)>& describe) {
  Json json;
  describe(json);
  monitor().check();
  folder_->commit(json);
  return json["checksums"].dump();
}

}  // namespace voxphys
