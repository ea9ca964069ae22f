// Products with the matrix A of one level, each fused with what uses it. A kernel named *_tiles
// finishes the interior nodes and leaves partial values for the *_border kernel that follows.
#pragma once

#include "engine/tiles/cell_loop.h"

/// What every border kernel starts with.
#define BORDER_PARAMETERS                                                           \
  uint count, uint first_node, GLOBAL const uint *starts, GLOBAL const uint *slots, \
      GLOBAL const Real *partials

INLINE Value sum_slots(GLOBAL const uint* starts, GLOBAL const uint* slots,
                       GLOBAL const Real* partials, uint i) {
  // Nearly all nodes have one slot or two, and the CPU could not predict which.
  const uint first = starts[i];
  const uint end = starts[i + 1];
  const uint second = first + 1 < end ? 1 : 0;
  Value sum = load_value(partials, slots[first]) +
              (Real)second * load_value(partials, slots[first + second]);
  for (uint k = first + 2; k < end; ++k) sum = sum + load_value(partials, slots[k]);
  return sum;
}

KERNEL(add_border, BORDER_PARAMETERS, GLOBAL Real* y) {
  EACH_ITEM(i, count) {
    store_value(y, first_node + i,
                load_value(y, first_node + i) + sum_slots(starts, slots, partials, i));
  }
}

KERNEL(set_border, BORDER_PARAMETERS, GLOBAL Real* y) {
  EACH_ITEM(i, count) store_value(y, first_node + i, sum_slots(starts, slots, partials, i));
}

/// Leaves `factor` times the product of multiply_cells() in the partials.
INLINE void leave_partials(const Work* w, Real factor) {
  EACH_LANE(slot, w->begin.slot, w->end.slot, ) {
    store_value(w->partials, slot, factor * slot_product(w, slot));
  }
}

/// y -= scalars[factor] A x
KERNEL(subtract_tiles, LEVEL_PARAMETERS, GLOBAL const Real* scalars, uint factor,
       GLOBAL const Real* x, GLOBAL Real* y) {
  START_WORK(w);
  multiply_cells(&w, &element, x, y);
  const Real scale = -scalars[factor];
  EACH_LANE(node, w.begin.node, w.end.node, ) {
    store_value(y, node, load_value(y, node) + scale * node_product(&w, node));
  }
  leave_partials(&w, scale);
}

/// Each tile's part of z.Az, p.Az and z.r. Sums need no border pass.
KERNEL(dot_tiles, LEVEL_PARAMETERS, GLOBAL const Real* z, GLOBAL const Real* p,
       GLOBAL const Real* r, GLOBAL Real* sums) {
  START_WORK(w);
  multiply_cells(&w, &element, z, r);
  Value zaz = zero_value();
  Value paz = zero_value();
  Value zr = zero_value();
  EACH_LANE(node, w.begin.node, w.end.node, reduction(+ : zaz, paz, zr)) {
    const Value value = node_input(&w, z, node);
    const Value product = node_product(&w, node);
    zaz = zaz + value * product;
    paz = paz + load_value(p, node) * product;
    zr = zr + value * load_value(r, node);
  }
  EACH_LANE(slot, w.begin.slot, w.end.slot, reduction(+ : zaz, paz, zr)) {
    const Value value = slot_input(&w, slot);
    const Value product = slot_product(&w, slot);
    zaz = zaz + value * product;
    paz = paz + load_value(p, slot_nodes[slot]) * product;
    zr = zr + if_owner(&w, slot, value) * load_value(r, slot_nodes[slot]);
  }
  const Value parts[3] = {zaz, paz, zr};
  UNROLL for (uint k = 0; k < 3; ++k) {
    const Real sum = group_sum(SHARED, dot_values(parts[k], value_of(1, 1, 1)));
    if (LEADER) sums[3 * w.tile + k] = sum;
  }
}

// A node's weight is 1 over the sum of its cells' scales, in 16 bits:
//
//   | 8 of exponent | 5 of mantissa, rounded down | z is fixed | y is fixed | x is fixed |

/// `factors` holds, for each direction, the step length over a cell's diagonal.
INLINE Value weigh(uint weight, Value factors, Value residual) {
  return (Real)as_float((weight & ~7U) << 15) * free_part(factors, weight & 7) * residual;
}

/// y += the sum of the scales of each node's cells.
KERNEL(count_tiles, LEVEL_PARAMETERS, GLOBAL Real* y) {
  START_WORK(w);
  load_tile(&w, y);
  EACH(cell, w.begin.cell, w.end.cell) {
    const Real scale = scales ? scales[cell] : 1;
    UNROLL for (uint c = 0; c < 8; ++c)
        add_local(w.out, corner_place(&w, cell, c), value_of(scale, 0, 0));
  }
  BARRIER;
  add_tile(&w, 1, y);
}

/// A direction is fixed where `fixed` is not zero. It becomes 1 there.
KERNEL(set_weights, uint count, GLOBAL const Real* sums, GLOBAL Real* fixed,
       GLOBAL ushort* weights) {
  EACH_ITEM(i, count) {
    uint weight = as_uint(1 / (float)sums[VALUE_WIDTH * (size_t)i]) >> 15 & ~7U;
    UNROLL for (uint k = 0; k < VALUE_WIDTH; ++k) weight |=
        (fixed[VALUE_WIDTH * (size_t)i + k] != 0 ? 1U : 0U) << k;
    weights[i] = (ushort)weight;
    store_value(fixed, i, free_part(value_of(1, 1, 1), ~weight & 7));
  }
}

/// A Jacobi step from x = 0.
KERNEL(relax_from_zero, uint count, GLOBAL const ushort* weights, Real fx, Real fy, Real fz,
       GLOBAL const Real* b, GLOBAL Real* x) {
  EACH_VALUE(i, count) store_value(x, i, weigh(weights[i], value_of(fx, fy, fz), load_value(b, i)));
}

/// A Jacobi step in place: border values change only once all tiles have read them.
KERNEL(relax_tiles, LEVEL_PARAMETERS, GLOBAL const ushort* weights, Real fx, Real fy, Real fz,
       GLOBAL const Real* b, GLOBAL Real* x) {
  START_WORK(w);
  multiply_cells(&w, &element, x, b);
  EACH_LANE(node, w.begin.node, w.end.node, ) {
    const Value residual = load_value(b, node) - node_product(&w, node);
    store_value(x, node,
                node_input(&w, x, node) + weigh(weights[node], value_of(fx, fy, fz), residual));
  }
  leave_partials(&w, 1);
}

KERNEL(relax_border, BORDER_PARAMETERS, GLOBAL const ushort* weights, Real fx, Real fy, Real fz,
       GLOBAL const Real* b, GLOBAL Real* x) {
  EACH_ITEM(i, count) {
    const uint node = first_node + i;
    const Value residual = load_value(b, node) - sum_slots(starts, slots, partials, i);
    store_value(x, node,
                load_value(x, node) + weigh(weights[node], value_of(fx, fy, fz), residual));
  }
}
