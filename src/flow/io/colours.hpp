// The colour scale of a flow's pictures.
#pragma once

#include "engine/grid/transport.hpp"
#include "report/colour_scale.hpp"

namespace voxphys::physics::flow {

/// A scale from 0 to the 98th percentile, so that a few extreme points do not set it.
inline ColourScale robust_scale(std::string name, std::span<const float> values) {
  constexpr std::int64_t kPercentile = 98;
  if (values.empty()) return scale_up_to(std::move(name), 0);
  Communicator alone;
  return scale_up_to(std::move(name),
                     select_value(values, std::ssize(values) * kPercentile / 100, alone));
}

}  // namespace voxphys::physics::flow
