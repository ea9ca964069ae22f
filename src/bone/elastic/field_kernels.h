// Values at the centre of each cell, from the displacements.
#pragma once

#include "bone/elastic/element.h"
#include "engine/krylov/three_values.h"

// These build on the choice above.
#include "bone/elastic/quantity.h"
#include "engine/tiles/tile_access.h"

/// Each of the three rows of a law gives the factors on the normal strains, then that on a shear.
typedef struct {
  Real rows[3][4];
  /// From a sum of differences along each axis to a strain.
  Real slopes[3];
  /// The largest Young's modulus.
  Real modulus;
} Law;

/// One `quantity` of bone/elastic/quantity.h for each cell. Stress and energy are for a scale of 1.
KERNEL(evaluate_cells, LEVEL_PARAMETERS, GLOBAL const Law* laws, uint quantity,
       GLOBAL const Real* x, GLOBAL float* values) {
  START_WORK(w);
  load_tile(&w, x);
  EACH(cell, w.begin.cell, w.end.cell) {
    const Law law = laws[kinds ? kinds[cell] : 0];
    Vec3 u[8];
    UNROLL for (uint c = 0; c < 8; ++c) u[c] = local_get(w.in, corner_place(&w, cell, c));
    const Vec3 gradient[3] = {
        law.slopes[0] * (((u[1] - u[0]) + (u[3] - u[2])) + ((u[5] - u[4]) + (u[7] - u[6]))),
        law.slopes[1] * (((u[2] - u[0]) + (u[3] - u[1])) + ((u[6] - u[4]) + (u[7] - u[5]))),
        law.slopes[2] * (((u[4] - u[0]) + (u[5] - u[1])) + ((u[6] - u[2]) + (u[7] - u[3])))};
    const Vec3 mean =
        (Real)0.125F * (((u[0] + u[1]) + (u[2] + u[3])) + ((u[4] + u[5]) + (u[6] + u[7])));
    Real strain[6];
    UNROLL for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3;
      const int k = (i + 2) % 3;
      strain[i] = component(gradient[i], i);
      strain[3 + i] = component(gradient[j], k) + component(gradient[k], j);
    }
    Real stress[6];
    UNROLL for (int i = 0; i < 3; ++i) {
      stress[i] =
          law.rows[i][0] * strain[0] + law.rows[i][1] * strain[1] + law.rows[i][2] * strain[2];
      stress[3 + i] = law.rows[i][3] * strain[3 + i];
    }
    Real value = 0;
    if (quantity >= kEnergyDensity) {
      UNROLL for (int i = 0; i < 6; ++i) value += stress[i] * strain[i];
      value = value > 0 ? value : 0;
      value = quantity == kEnergyDensity ? (Real)0.5F * value : square_root(value / law.modulus);
    } else if (quantity == kVonMises) {
      UNROLL for (int i = 0; i < 3; ++i) {
        const Real difference = stress[i] - stress[(i + 1) % 3];
        value += (Real)0.5F * difference * difference + 3 * stress[3 + i] * stress[3 + i];
      }
      value = square_root(value);
    } else {
      UNROLL for (uint i = 0; i < 6; ++i) {
        if (quantity == kStrain + i) value = strain[i];
        if (quantity == kStress + i) value = stress[i];
        if (i < 3 && quantity == kDisplacement + i) value = component(mean, (int)i);
      }
    }
    values[cell] = (float)value;
  }
}

/// last = last - x in the directions that are free, and 0 where `fixed` is 1.
KERNEL(free_difference, uint count, GLOBAL const Real* fixed, GLOBAL const Real* x,
       GLOBAL Real* last) {
  EACH_VALUE(i, count) {
    const Value difference = load_value(last, i) - load_value(x, i);
    store_value(last, i, difference - load_value(fixed, i) * difference);
  }
}
