// What every solver's job does around its physics: threads, device, clock and output folder.
#pragma once

#include "core/file_log.hpp"
#include "core/threads.hpp"
#include "core/timer.hpp"
#include "io/file/output_folder.hpp"
#include "job/device_choice.hpp"
#include "job/facts.hpp"

namespace voxphys {

class JobEnergy;

/// How a job ran.
struct RunRecord {
  std::string command;
  /// The values as they were given. They cannot be set.
  OptionList options;
  std::string device;
  int ranks = 1;
  int threads = 1;
  std::vector<std::string> notes;
  std::vector<std::string> files;
  std::vector<std::pair<std::string, double>> stage_seconds;
  double seconds = 0;
  Facts facts = {};
  /// Those of the files that were written, as JSON text. Empty without an output folder.
  std::string checksums = {};
};

/// Adds the record's keys, which come last in a result.
void add_record(Json& json, const RunRecord& record);

class JobRun {
 public:
  /// Fails here, before any work, if the output folder cannot be used.
  JobRun(std::string command, const OptionList& options, const RunOptions& run, Session& session);

  Monitor& monitor() const { return session_.monitor; }
  Communicator& ranks() const { return session_.ranks; }
  /// On every rank: whether the job writes files.
  bool writes() const { return writes_; }
  /// On every rank: whether fields, or a report, are wanted in the folder or in memory.
  bool gives_fields() const;
  bool reports() const;
  MemoryOutput* memory() const { return session_.memory; }
  /// Null unless the job writes and this is the first rank.
  OutputFolder* folder() { return folder_ ? &*folder_ : nullptr; }

  /// It lives as long as this object.
  Device& open_device(const Workload& work);
  /// Keeps remarks for the result.
  void add_notes(const std::vector<std::string>& notes);
  Facts& facts() { return record_.facts; }
  /// Records the values that some options came to have, such as by a preset.
  void amend_options(const OptionList& options);
  /// Books the time since the last stage ended.
  void end_stage(const std::string& name);

  /// The run so far.
  RunRecord record() const;
  /// Fills in the result's record, writes result.json, and lets all files appear.
  template <class Result>
  void finish(Result& result) {
    result.record = record();
    if (folder_) result.record.checksums = commit([&](Json& json) { to_json(json, result); });
  }

 private:
  /// Returns the checksums.
  std::string commit(const std::function<void(Json&)>& describe);

  Session& session_;
  FileLog inputs_;
  Timer timer_;
  Timer stage_timer_;
  std::shared_ptr<JobEnergy> energy_;
  RunRecord record_;
  bool writes_;
  bool reports_;
  ThreadScope threads_;
  std::optional<OutputFolder> folder_;
  DeviceChooser chooser_;
  std::unique_ptr<Device> device_;
};

}  // namespace voxphys
