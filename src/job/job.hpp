// What the front ends see of a job: its options, and its result as JSON.
//
// A job named foo has `FooOptions`, `OptionList describe(FooOptions&)`, a function
// `FooResult foo(const FooOptions&, Session&)` and `void to_json(Json&, const FooResult&)`.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "core/monitor.hpp"
#include "job/option.hpp"

namespace voxphys {

using Json = nlohmann::ordered_json;

struct MemoryOutput;

/// Whom a job reports to, and the ranks that it runs on.
struct Session {
  Monitor& monitor;
  Communicator& ranks;
  /// If not null, fields and the report can return there.
  MemoryOutput* memory = nullptr;
};

enum class DeviceChoice { kAuto, kCpu, kOpenCl, kCuda };

/// The options that every command has.
struct RunOptions {
  std::optional<std::string> out;
  bool overwrite = false;
  std::optional<std::int64_t> threads;
  DeviceChoice device = DeviceChoice::kAuto;
  bool no_report = false;
  std::optional<double> watts = {};
};

OptionList describe(RunOptions& options);

/// The thread count to run with: the user's, or this rank's share of the machine.
int thread_count(const RunOptions& options, const Communicator& ranks);

/// Adds what every result has: `command`, `version`, `format_version`, `seconds` and `options`.
void add_provenance(Json& result, const std::string& command, const OptionList& options,
                    double seconds);

/// One run of a command, with an options struct of its own.
struct Job {
  OptionList options;
  std::function<void(Session&, Json&)> run;
};

struct Command {
  std::string name;
  std::string summary;
  /// A whole command line.
  std::string example;
  std::function<Job()> new_job;
};

template <class Options, class Result>
std::function<Job()> job_of(Result (*function)(const Options&, Session&)) {
  return [function] {
    const auto options = std::make_shared<Options>();
    return Job{describe(*options), [function, options](Session& session, Json& result) {
                 to_json(result, function(*options, session));
               }};
  };
}

/// Every command, in the order of the help text.
const std::vector<Command>& commands();

}  // namespace voxphys
