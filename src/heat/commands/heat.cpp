#include "heat/commands/heat.hpp"

#include "core/text.hpp"

namespace voxphys {
namespace {

constexpr std::int64_t kMostFrames = 100'000;
constexpr std::size_t kMostProbes = 1000;

OptionList describe_settings(HeatSettings& settings) {
  const OptionList list{
      option("probe", settings.probe, "X,Y,Z",
             "Record the temperature at this point. May be repeated"),
      option("theta", settings.theta, "THETA",
             "The scheme in time: 1 is backward Euler, 0.5 Crank-Nicolson and 0 explicit"),
      option("time_step", settings.time_step, quantity("DT", "s"),
             "A fixed step in time, in s or in a deck's own unit"),
      option("frames", settings.frames, "N",
             "Write the start and so many later states for ParaView, or with 0 none"),
      option("tolerance", settings.tolerance, "ERROR", "The relative error of each linear solve"),
      option("max_iterations", settings.max_iterations, "N",
             "Give up after so many in one linear solve"),
  };
  return grouped("For a deck or a scan", list);
}

OptionList describe_input(ScanOptions& scan) {
  OptionList list = describe(scan);
  list.front().help = "An Abaqus or CalculiX deck (.inp), a scan file, or a folder of slices";
  std::ranges::find(list, "threshold", &Option::name)->help =
      "Above it is label 1 and the rest is label 0: a stored value, such as 63, or 450HU or otsu";
  return list;
}

void check(const HeatSettings& settings) {
  if (settings.theta && !(*settings.theta >= 0 && *settings.theta <= 1)) {
    throw InputError("--theta must lie between 0 and 1, not at {}", *settings.theta);
  }
  if (settings.time_step && !(*settings.time_step > 0)) {
    throw InputError("--time-step must be positive, not {}", *settings.time_step);
  }
  if (settings.frames < 0 || settings.frames > kMostFrames) {
    throw InputError("--frames must lie between 0 and {}", kMostFrames);
  }
  if (settings.tolerance && !(*settings.tolerance >= 1e-14 && *settings.tolerance <= 0.1)) {
    throw InputError("--tolerance must lie between 1e-14 and 0.1, not at {}", *settings.tolerance);
  }
  if (settings.max_iterations < 1) throw InputError("--max-iterations must be positive");
  if (probes_at(settings.probe).size() > kMostProbes) {
    throw InputError("--probe takes at most {} points", kMostProbes);
  }
}

/// The options that only one kind of input takes.
OptionList particular_to(bool deck, HeatOptions& options) {
  return deck ? describe(options.deck) : describe(options.scan) + describe(options.voxels);
}

void refuse_foreign_options(bool is_deck, HeatOptions& options) {
  HeatOptions defaults;
  const OptionList unset = particular_to(!is_deck, defaults);
  const OptionList given = particular_to(!is_deck, options);
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i].positional || given[i].get() == unset[i].get()) continue;
    throw InputError("{} is for {}", given[i].flag(),
                     is_deck ? "scans, and the input is a deck" : "decks, which end in .inp");
  }
}

}  // namespace

OptionList describe(HeatOptions& options) {
  return describe_input(options.scan) + describe_settings(options.settings) +
         describe(options.deck) + describe(options.voxels) + describe(options.run);
}

HeatResult heat(const HeatOptions& options, Session& session) {
  HeatOptions given = options;
  const std::string& path = options.scan.scan.name();
  const bool is_deck = lower_case(path).ends_with(".inp");
  check(options.settings);
  refuse_foreign_options(is_deck, given);
  JobRun run("heat", describe(given), options.run, session);
  return is_deck ? heat_deck(path, options.deck, options.settings, run)
                 : heat_scan(options.scan, options.voxels, options.settings, run);
}

Command heat_command() {
  return command_of<HeatOptions>(heat, "heat",
                                 "Solve heat conduction on an Abaqus deck or on a scan",
                                 "voxphys heat liver.inp --probe 0.01,0.02,0 --out results");
}

}  // namespace voxphys
