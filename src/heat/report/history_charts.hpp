// The report's charts of the temperatures against time.
#pragma once

#include "report/page.hpp"
#include "voxphys/heat.hpp"

namespace voxphys::physics::heat {

/// Adds nothing for a steady solution.
void add_history_charts(Page& page, const HeatHistory& history);

}  // namespace voxphys::physics::heat
