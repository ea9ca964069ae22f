#include "job/job.hpp"

#include "core/threads.hpp"
#include "io/file/stored_result.hpp"
#include "job/private_paths.hpp"
#include "voxphys/version.hpp"

namespace voxphys {
namespace {

constexpr Range kThreadCounts{.low = 1, .high = 4096};
constexpr Range kMachineWatts{.low = 0, .high = 1e9, .excludes_low = true};

struct OptionAsValue {
  Value operator()(std::monostate /*absent*/) const { return {}; }
  template <class T>
  Value operator()(const T& value) const {
    return KeyType<T>::value(value);
  }
};

Named<Value> recorded_options(const OptionList& options) {
  const std::vector<std::string> inputs = input_paths(options);
  Named<Value> values;
  for (const Option& each : options) {
    values.emplace_back(each.name, std::visit(OptionAsValue{}, recorded_value(each, inputs)));
  }
  return values;
}

template <int kExitCode>
void rethrow_as(const Error& error, const OptionList& options) {
  if (error.exit_code() != kExitCode) return;
  throw ErrorWithCode<kExitCode>("{}", with_flags(error.what(), options));
}

}  // namespace

Session& quiet_session() {
  static Monitor silent;
  static Communicator alone;
  static Session session{silent, alone};
  return session;
}

OptionList describe(RunOptions& options) {
  const OptionList list{
      option("out", options.out, output_file("DIR"), "Write the results to this folder"),
      option("overwrite", options.overwrite, "", "Replace earlier results"),
      option("threads", options.threads, "N",
             "Threads for each rank; by default the cores that the process may use")
          .within(kThreadCounts),
      choice("device", options.device, {"auto", "cpu", "opencl", "cuda"},
             "Where to solve. auto takes a GPU where the job gains from it"),
      option("no_report", options.no_report, "", "Leave report.html out"),
      option("watts", options.watts, quantity("W", "W"),
             "A machine's mean power, to estimate the energy from where no sensor can be read")
          .within(kMachineWatts),
  };
  return grouped("Running", list);
}

Keys describe(const RunRecord& record, const OptionList& options) {
  const EnergyUse& energy = record.energy;
  Keys keys =
      when(!energy.sources.empty(),
           {key("energy_J", energy.joules, "J", "The energy to solution"),
            key("energy_is_estimate", energy.is_estimate, "", "Whether any of it was not measured"),
            key("energy_sources", energy.sources, "", "The sensors that were read")}) +
      Keys{
          key("device", record.device, "", "Where the job was solved"),
          key("ranks", record.ranks, "", "The processes that shared it"),
          key("threads", record.threads, "", "The threads of each"),
          key("notes", record.notes, "", "What the reader of the result should know"),
          key("files", record.files, "", "The names of the files in the output folder"),
          key("stage_seconds", record.stage_seconds, "", "The time of each stage"),
          key("seconds", record.seconds, "", "The time of the whole job"),
          key("command", record.command, "", "The command's name"),
          key("version", std::string(version()), "", "The version of voxphys"),
          key("format_version", kResultFormatVersion, "", "The version of this format"),
          key("options", recorded_options(options), "",
              "The value of every option. A path has only its last name"),
          key("checksums", record.checksums, "", "The size and CRC of each file that was written")
              .when(!record.checksums.empty()),
      };
  for (Key& each : keys) each.prominence = Prominence::kStored;
  return keys;
}

int thread_count(const RunOptions& options, const Communicator& ranks) {
  return options.threads ? static_cast<int>(*options.threads)
                         : default_thread_count(ranks.machine_size());
}

Result Job::run(Session& session) const {
  try {
    return function(session);
  } catch (const Error& error) {
    rethrow_as<2>(error, options);
    rethrow_as<3>(error, options);
    rethrow_as<4>(error, options);
    throw;
  }
}

}  // namespace voxphys
