// What the front ends see of a command: its options, the keys of its result, and a way to run it.
//
// A command named foo has, in a public header, `FooOptions`, `FooResult` (which derives from
// Result) and `FooResult foo(const FooOptions&, Session&)`. Its source declares the options with
// `OptionList describe(FooOptions&)`, and the result with `Keys describe(const FooResult&)`.
#pragma once

#include "job/option.hpp"
#include "job/result_keys.hpp"
#include "voxphys/result.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// The version of the case files that reports show and `voxphys run` reads.
constexpr int kCaseFormatVersion = 1;

OptionList describe(RunOptions& options);

/// The keys that tell how a job ran. They come last in every result.
Keys describe(const RunRecord& record, const OptionList& options);

/// The thread count to run with: the user's, or this rank's share of the machine.
int thread_count(const RunOptions& options, const Communicator& ranks);

/// One run of a command, with an options struct of its own.
struct Job {
  /// The messages of its errors name options by their flags.
  Result run(Session& session) const;

  OptionList options;
  std::function<Result(Session&)> function;
};

struct Command {
  std::string name;
  std::string summary;
  /// A whole command line.
  std::string example;
  std::function<Job()> new_job;
  /// Every key that a result can have before those of its record, without values.
  std::function<Keys()> declared_keys;
};

template <class Options, class CommandResult>
Command command_of(CommandResult (*function)(const Options&, Session&), const char* name,
                   const char* summary, const char* example) {
  const auto new_job = [function] {
    const auto options = std::make_shared<Options>();
    return Job{describe(*options), [function, options](Session& session) -> Result {
                 return function(*options, session);
               }};
  };
  return {name, summary, example, new_job, [] { return describe(CommandResult{}); }};
}

}  // namespace VOXPHYS_INTERNAL voxphys
