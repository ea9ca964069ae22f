#include "heat/commands/heat.hpp"

#include "core/text.hpp"
#include "heat/commands/commands.hpp"

namespace voxphys::physics::heat {

Environment environment_of(JobRun& run) {
  const auto open_device = [&run](const Cost& cost) -> Device& {
    return run.open_device({.cpu_seconds = cost.cpu_seconds,
                            .precision = cost.precision,
                            .cpu_bytes = cost.cpu_bytes,
                            .device_bytes = cost.device_bytes,
                            .host_bytes = cost.host_bytes});
  };
  return {.ranks = run.ranks(),
          .monitor = run.monitor(),
          .open_device = open_device,
          .end_stage = [&run](const std::string& name) { run.end_stage(name); },
          .add_note = [&run](const std::string& note) { run.add_notes({note}); }};
}

}  // namespace voxphys::physics::heat

namespace voxphys {

HeatResult heat(const HeatOptions& options, Session& session) {
  const bool is_deck = lower_case(options.scan.scan.name()).ends_with(".inp");
  physics::heat::refuse_idle_options(options, is_deck);
  HeatOptions given = options;
  JobRun run("heat", describe(given), options.run, session);
  return is_deck ? physics::heat::run_deck(options, run) : physics::heat::run_scan(options, run);
}

Command heat_command() {
  return command_of<HeatOptions>(heat, "heat",
                                 "Solve heat conduction on an Abaqus deck or on a scan",
                                 "voxphys heat liver.inp --probe 0.01,0.02,0 --out results");
}

}  // namespace voxphys
