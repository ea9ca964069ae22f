// The element of a diffusion problem: the trilinear one, integrated at its corners. Only the ends
// of an edge are coupled, and never with a positive sign, whatever the sides of the cell.
#pragma once

#include "engine/krylov/one_value.h"

typedef struct {
  /// The conductance of one edge along each axis.
  Real conductances[3];
} Element;

/// Turns the values at the 8 corners into what flows out of each. Differences come first, so a
/// constant gives exactly nothing.
INLINE void multiply_cell(const Element* element, Real scale, Real u[8][1]) {
  Real flows[8];
  UNROLL for (uint axis = 0; axis < 3; ++axis) {
    const uint bit = 1U << axis;
    const Real conductance = scale * element->conductances[axis];
    UNROLL for (uint c = 0; c < 8; ++c) {
      if (c & bit) continue;
      const Real rise = u[c + bit][0] - u[c][0];
      flows[c] = axis == 0 ? -conductance * rise : flows[c] - conductance * rise;
      flows[c + bit] = axis == 0 ? conductance * rise : flows[c + bit] + conductance * rise;
    }
  }
  UNROLL for (uint c = 0; c < 8; ++c) u[c][0] = flows[c];
}
