// voxphys heat DECK.inp
#pragma once

#include "jobs/heat_result.hpp"
#include "jobs/heat_settings.hpp"

namespace voxphys {

struct HeatDeckOptions {};

OptionList describe(HeatDeckOptions& options);

/// Ends with finish_heat().
HeatResult heat_deck(const std::string& path, const HeatDeckOptions& options,
                     const HeatSettings& settings, JobRun& run);

}  // namespace voxphys
