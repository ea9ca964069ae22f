#include "job/job.hpp"

#include <nlohmann/json.hpp>

#include "core/threads.hpp"
#include "core/version.hpp"
#include "io/file/stored_result.hpp"
#include "app/case.hpp"
#include "job/facts.hpp"
#include "job/private_paths.hpp"

namespace voxphys {
namespace {

constexpr std::int64_t kMostThreads = 4096;

struct ToJson {
  Json operator()(std::monostate /*absent*/) const { return nullptr; }
  Json operator()(const auto& value) const { return value; }
};

}  // namespace

OptionList describe(RunOptions& options) {
  const OptionList list{
      option("out", options.out, output_file("DIR"), "Write the results to this folder"),
      option("overwrite", options.overwrite, "", "Replace earlier results"),
      option("threads", options.threads, "N",
             "Threads for each rank; by default the cores that the process may use"),
      choice("device", options.device, {"auto", "cpu", "opencl", "cuda"},
             "Where to solve. auto takes a GPU where the job gains from it"),
      option("no_report", options.no_report, "", "Leave report.html out"),
      option("watts", options.watts, quantity("W", "W"),
             "A machine's mean power, to estimate the energy from where no sensor can be read"),
  };
  return grouped("Running", list);
}

int thread_count(const RunOptions& options, const Communicator& ranks) {
  if (!options.threads) return default_thread_count(ranks.machine_size());
  if (*options.threads < 1 || *options.threads > kMostThreads) {
    throw InputError("--threads must lie between 1 and {}", kMostThreads);
  }
  return static_cast<int>(*options.threads);
}

void add_facts(Json& json, const Facts& facts) {
  for (const Fact& fact : facts) {
    json[Json::json_pointer(fact.place)] = std::visit(ToJson{}, fact.value);
  }
}

void add_provenance(Json& result, const std::string& command, const OptionList& options,
                    double seconds) {
  result["seconds"] = seconds;
  result["command"] = command;
  result["version"] = version();
  result["format_version"] = kResultFormatVersion;
  Json& values = result["options"] = Json::object();
  const std::vector<std::string> inputs = input_paths(options);
  for (const Option& each : options) {
    values[each.name] = std::visit(ToJson{}, recorded_value(each, inputs));
  }
}

}  // namespace voxphys
