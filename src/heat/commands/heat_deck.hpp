// voxphys heat DECK.inp
#pragma once

#include "heat/commands/heat_result.hpp"
#include "heat/commands/heat_settings.hpp"

namespace voxphys {

/// How first-order elements are integrated.
enum class CapacityRule { kLumped, kConsistent };
enum class FilmRule { kNodal, kConsistent };

struct HeatDeckOptions {
  std::vector<std::string> probe_nodes;
  CapacityRule capacity = CapacityRule::kLumped;
  FilmRule film = FilmRule::kNodal;
  bool node_table = false;
};

OptionList describe(HeatDeckOptions& options);

/// Ends with finish_heat().
HeatResult heat_deck(const std::string& path, const HeatDeckOptions& options,
                     const HeatSettings& settings, JobRun& run);

}  // namespace voxphys
