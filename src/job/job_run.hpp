// What every command does around its physics: threads, device, clock, outputs and their folder.
//
//   JobRun run("foo", describe(given), options.run, session);
//   const auto solved = std::make_shared<Solved>(solve(...));
//   FooResult result{...};
//   run.finish(result, {.fields = [solved](JobRun& out) { write_fields(..., out); },
//                       .report = [solved](JobRun& out) { write_report(..., out); }});
#pragma once

#include <mutex>

#include "core/file_log.hpp"
#include "core/threads.hpp"
#include "core/timer.hpp"
#include "io/file/output_folder.hpp"
#include "job/device_choice.hpp"
#include "job/job.hpp"

namespace voxphys {

class JobEnergy;
class JobRun;

/// How a result gives its outputs: at once if the job has a folder, and later whenever the caller
/// asks. Each function owns all that it needs, solves nothing, reads no input again, and may be
/// called any number of times, by all ranks together. Of the job's own run it may hold on to the
/// monitor, the ranks and the device, but not to the JobRun.
struct Outputs {
  /// Writes every file but the report into folder(), and puts the fields into memory(), where
  /// those are not null.
  std::function<void(JobRun&)> fields = {};
  /// Ends in write_report().
  std::function<void(JobRun&)> report = {};
};

/// What solvers hold on to, and what therefore lives as long as any model or result that uses it.
class JobResources {
 public:
  explicit JobResources(Communicator& ranks) : ranks_(ranks.size() > 1 ? &ranks : &alone_) {
    alone_.machine = {ranks.machine_rank(), ranks.machine_size()};
  }

 private:
  friend class JobRun;

  /// Passes everything on to the monitor of the run that is going on.
  struct Relay final : Monitor {
    void progress(std::string_view stage, double fraction) override;
    void note(std::string_view message) override;
    bool cancelled() override { return target != nullptr && target->cancelled(); }

    Monitor* target = nullptr;
    const OptionList* options = nullptr;
  };

  /// One rank, which may still share its machine with others.
  struct Alone final : Communicator {
    int machine_rank() const override { return machine[0]; }
    int machine_size() const override { return machine[1]; }

    std::array<int, 2> machine{};
  };

  /// One run uses them at a time.
  std::mutex mutex_;
  Relay monitor_;
  Alone alone_;
  Communicator* ranks_;
  std::unique_ptr<Device> device_;
};

/// The part of a Result that callers do not see.
struct KeptResult {
  /// The keys before those of the record.
  Keys findings;
  /// The values as they were given. They cannot be set.
  OptionList options;
  RunOptions run = {};
  /// The files that the job read, which save() must not replace.
  std::vector<std::string> inputs = {};
  /// It is declared before the outputs, so that it outlives what they own.
  std::shared_ptr<JobResources> resources = {};
  Outputs outputs = {};
  /// The job has files beside result.json that this result cannot write again.
  bool has_lost_outputs = false;
  /// The first rank keeps the report once it has been drawn.
  bool is_drawn = false;
  std::string report = {};
  /// Lines for the summary, before the findings and after all else.
  std::string preface = {};
  std::string postscript = {};
  /// What a command that prepares or generates a scan has made.
  std::optional<Scan> scan = {};
};

class JobRun {
 public:
  /// Fails here, before any work, if an option is out of range or the folder cannot be used. A
  /// model that is solved many times gives each run the `resources` of its first.
  JobRun(std::string command, const OptionList& options, const RunOptions& run, Session& session,
         std::shared_ptr<JobResources> resources = nullptr);
  JobRun(const JobRun&) = delete;
  JobRun& operator=(const JobRun&) = delete;
  ~JobRun();

  Monitor& monitor() const { return resources_->monitor_; }
  Communicator& ranks() const { return *resources_->ranks_; }
  const std::shared_ptr<JobResources>& resources() const { return resources_; }

  /// On every rank: whether this run writes files.
  bool writes() const { return kept_->run.out.has_value(); }
  /// On every rank: whether the result will be able to give its outputs after this run.
  bool keeps() const { return keeps_; }
  /// On every rank: whether fields, or a report, are wanted now or can be asked for later.
  bool gives_fields() const { return writes() || keeps_ || memory_ != nullptr; }
  bool reports() const { return (writes() && !kept_->run.no_report) || keeps_; }
  /// Null unless this run writes and this is the first rank.
  OutputFolder* folder() { return folder_ ? &*folder_ : nullptr; }
  /// Null unless the caller is asking for the fields.
  Fields* memory() const { return memory_; }

  /// The device lives as long as the resources. If they have one, that is returned.
  Device& open_device(const Workload& work);
  /// For a job that runs on the host without opening a device.
  void record_cpu();
  /// Keeps remarks for the result.
  void add_notes(const std::vector<std::string>& notes);
  /// Records the values that some options came to have, such as by a preset.
  void amend_options(const OptionList& options);
  /// Books the time since the last stage ended.
  void end_stage(const std::string& name);

  /// The run so far.
  RunRecord record() const;
  /// Its findings are there from finish() on.
  KeptResult& kept() { return *kept_; }

  /// Fills in the result's record. If the run has a folder, writes the outputs and result.json, and
  /// lets all files appear. The result keeps the outputs if the session asks for that.
  template <class CommandResult>
  void finish(CommandResult& result, Outputs outputs = {}) {
    complete(result, describe(std::as_const(result)), std::move(outputs));
  }

 private:
  friend struct Result;

  /// A later run, for the outputs of a finished one.
  JobRun(const Result& result, const RunOptions& run, Monitor& monitor);

  void start(Monitor& monitor);
  void complete(Result& result, Keys findings, Outputs outputs);
  /// Returns the record as result.json has it.
  RunRecord write_outputs();

  std::shared_ptr<JobResources> resources_;
  std::scoped_lock<std::mutex> turn_;
  std::shared_ptr<KeptResult> kept_;
  FileLog inputs_;
  Timer timer_;
  Timer stage_timer_;
  /// Null in a later run, which leaves the record's times as they were.
  std::unique_ptr<JobEnergy> energy_;
  RunRecord record_;
  bool keeps_ = false;
  Fields* memory_ = nullptr;
  ThreadScope threads_;
  std::optional<OutputFolder> folder_;
  std::optional<Session> session_;
  std::optional<DeviceChooser> chooser_;
};

}  // namespace voxphys
