// What a matrix of one value at a node needs for the shift on its diagonal.
#pragma once

#include "engine/tiles/tile_access.h"

/// The shift of each slot.
KERNEL(list_shifts, LEVEL_PARAMETERS, GLOBAL const Real* values, GLOBAL Real* listed) {
  START_WORK(w);
  EACH_SLOT(slot, w) listed[slot] = if_owner(&w, slot, values[slot_nodes[slot]]);
}

/// y = a y + b x. If a is 0, y may hold anything.
KERNEL(add_scaled, uint count, Real a, Real b, GLOBAL const Real* x, GLOBAL Real* y) {
  if (a == 0) {
    EACH_VALUE(i, count) y[i] = b * x[i];
  } else {
    EACH_VALUE(i, count) y[i] = a * y[i] + b * x[i];
  }
}
