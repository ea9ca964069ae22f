// What heat on a voxel grid needs beside the engine's kernels. Temperatures are rises above a
// reference.
#pragma once

#include "engine/tiles/edge_element.h"

// These build on the choice above.
#include "engine/tiles/multigrid_kernels.h"
#include "engine/tiles/shift_kernels.h"

/// Where heat has hardly arrived, rises would shrink to subnormal numbers, which are slow.
INLINE Real without_dust(Real rise) {
  return rise > (Real)1e-15F || rise < (Real)-1e-15F ? rise : 0;
}

#define STEP_PARAMETERS \
  Real dt, GLOBAL const Real *gains, Real factor, GLOBAL const Real *load, GLOBAL Real *rises

/// An explicit step in place. A gain is 1 over a node's heat capacity, and 0 where it is held.
KERNEL(step_tiles, LEVEL_PARAMETERS, STEP_PARAMETERS) {
  START_WORK(w);
#ifdef PACKED_TILES
  multiply_cells(&w, &element, rises, gains, load);
#else
  multiply_cells(&w, &element, rises, gains);
#endif
  EACH_LANE(node, w.begin.node, w.end.node, ) {
    const Real inflow = factor * load[node] - node_product(&w, node);
    rises[node] = without_dust(node_input(&w, rises, node) + dt * gains[node] * inflow);
  }
  leave_partials(&w, 1);
}

KERNEL(step_border, BORDER_PARAMETERS, STEP_PARAMETERS) {
  EACH_ITEM(i, count) {
    const uint node = first_node + i;
    const Real inflow = factor * load[node] - sum_slots(starts, slots, partials, i);
    rises[node] = without_dust(rises[node] + dt * gains[node] * inflow);
  }
}

/// y += `rate` times the heat capacity of each free node.
KERNEL(add_capacity, uint count, Real rate, GLOBAL const Real* gains, GLOBAL Real* y) {
  EACH_ITEM(i, count) y[i] += gains[i] > 0 ? rate / gains[i] : 0;
}

/// y += `rate` times the heat that each free node stores in a change of temperature.
KERNEL(add_stored, uint count, Real rate, GLOBAL const Real* gains, GLOBAL const Real* change,
       GLOBAL Real* y) {
  EACH_VALUE(i, count) y[i] += rate * change[i] / (gains[i] > 0 ? gains[i] : (Real)1e38F);
}

/// rises += factor change
KERNEL(add_change, uint count, Real factor, GLOBAL const Real* change, GLOBAL Real* rises) {
  EACH_VALUE(i, count) rises[i] = without_dust(rises[i] + factor * change[i]);
}

/// Sets each held node to the value of its holder.
KERNEL(set_held, uint count, GLOBAL const uint* nodes, GLOBAL const uint* holders,
       GLOBAL const Real* values, GLOBAL Real* y) {
  EACH_ITEM(i, count) y[nodes[i]] = values[holders[i]];
}

#ifdef VOXPHYS_CPU
#define EACH_EXTREME(i, count)                                                       \
  EACH_LANE(i, size_t{count} * group / groups, size_t{count} * (group + 1) / groups, \
            reduction(max : below, above))
#else
#define EACH_EXTREME(i, count) EACH_ITEM(i, count)
#endif

INLINE Real larger(Real a, Real b) {
  return a > b ? a : b;
}

INLINE void leave_extremes(LOCAL Real* scratch, Real below, Real above, GLOBAL Real* pair) {
  below = group_max(scratch, below);
  above = group_max(scratch, above);
  if (LEADER) {
    pair[0] = -below;
    pair[1] = above;
  }
}

/// The least and the greatest of x - factor y in each group.
KERNEL(find_extremes, uint count, GLOBAL const Real* x, Real factor, GLOBAL const Real* y,
       GLOBAL Real* pairs) {
  Real below = -1e38F;
  Real above = -1e38F;
  EACH_EXTREME(i, count) {
    const Real value = x[i] - factor * y[i];
    below = larger(below, -value);
    above = larger(above, value);
  }
  leave_extremes(SHARED, below, above, pairs + 2 * (size_t)GROUP);
}

INLINE float magnitude(float value) {
  return as_float(as_uint(value) & 0x7fffffffU);
}

/// Minutes at 43 C that do the harm of one minute at `excess` above it (Sapareto and Dewey, 1984):
/// twice as many for each kelvin above, and a quarter for each below. It stays within 2^+-80.
INLINE Real dose_rate(Real excess) {
  // Comparisons would keep the CPU from taking a vector at a time.
  const float exponent = 1.5F * (float)excess - 0.5F * magnitude((float)excess);
  const float biased = 0.5F * (magnitude(exponent + 80) - magnitude(exponent - 80)) + 127.5F;
  const int whole = (int)biased;
  // Taylor's series of 2^f, which is good to 3e-6 for f between -1/2 and 1/2.
  const float f = 0.69314718F * (biased - 0.5F - (float)whole);
  const float power = 1 + f * (1 + f * (0.5F + f * (1 / 6.0F + f * (1 / 24.0F + f / 120))));
  return power * as_float((uint)(whole < 207 ? whole : 207) << 23);
}

/// Adds the dose of so many minutes, keeps each node's highest rise, and finds the extremes.
/// `excess` is the reference temperature less 43 C.
KERNEL(observe, uint count, GLOBAL const Real* rises, Real excess, Real minutes, GLOBAL Real* doses,
       GLOBAL Real* peaks, GLOBAL Real* pairs) {
  Real below = -1e38F;
  Real above = -1e38F;
  EACH_EXTREME(i, count) {
    const Real rise = rises[i];
    doses[i] += minutes * dose_rate(rise + excess);
    peaks[i] = larger(peaks[i], rise);
    below = larger(below, -rise);
    above = larger(above, rise);
  }
  leave_extremes(SHARED, below, above, pairs + 2 * (size_t)GROUP);
}
