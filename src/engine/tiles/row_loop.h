// multiply_cells() for edge_element.h on the CPU, where a lane is a node.
//
// With one value at a node, gathering each cell's corners would cost ten times its arithmetic.
// Instead a brick's values and scales are spread over all its places, with zeros where there is no
// node or cell. The product is then a seven-point stencil along one long row, since no cell starts
// on the far faces. Its results are packed again, so all that follows runs on whole vectors too.
#pragma once

#include "device/simd/lane_packing.h"
#include "engine/tiles/tile_access.h"

#ifdef PACKED_TILES

/// How many values ahead the sweep prefetches. Unaided, it would wait for memory half of its time.
constexpr size_t kAhead = 512;

/// Place 0 of one of the kRowArrays.
INLINE Real* row_array(const Work* w, uint which) {
  // Places have 16 bits, so no offset within a tile overflows.
  const uint start = (w->layout.room + w->layout.places + 16) / 16 * 16;
  const uint size = ROW_ARRAY_SIZE(w->layout);
  const uint margin = ROW_MARGIN(w->layout);
  return w->in + start + size_t{which} * size + margin;
}

/// The marks of the kLanes places from `place` on.
INLINE uint marks_at(const ushort* marks, uint kind, size_t place) {
  return marks[kMarkKinds * (place / 16) + kind] >> (kLanes == 16 ? 0 : place % 16) & kAllLanes;
}

INLINE const ushort* marks_of(const Work* w) {
  const uint words = MARK_WORDS(w->layout);
  return w->marks + size_t{w->tile} * words;
}

/// What flows out of the nodes at `u`. An edge has the scales `k` of the four cells around it,
/// which both its ends add in the same order.
INLINE Number edge_flows(const Element& element, const Real* u, const Real* k, size_t y, size_t z) {
  Number cell[8];
  UNROLL for (uint c = 0; c < 8; ++c) {
    cell[c] = load_number(k - (~c & 1) - (~c >> 1 & 1) * y - (~c >> 2 & 1) * z);
  }
  const Number centre = load_number(u);
  const auto along = [&](size_t stride, Number below, Number above) {
    return below * (centre - load_number(u - stride)) + above * (centre - load_number(u + stride));
  };
  const Number rows[4] = {cell[0] + cell[1], cell[2] + cell[3], cell[4] + cell[5],
                          cell[6] + cell[7]};
  return element.conductances[0] * along(1, (cell[0] + cell[2]) + (cell[4] + cell[6]),
                                         (cell[1] + cell[3]) + (cell[5] + cell[7])) +
         element.conductances[1] * along(y, rows[0] + rows[2], rows[1] + rows[3]) +
         element.conductances[2] * along(z, rows[0] + rows[1], rows[2] + rows[3]);
}

/// Spreads a brick's values and scales, some way ahead of the stencil.
struct Spreader {
  const ushort* marks;
  const Real* nodes;
  const Real* slots;
  /// Null if all are 1.
  const float* scales;
  Real* u;
  Real* k;

  __attribute__((always_inline)) void spread(size_t place) {
    __builtin_prefetch(nodes + kAhead);
    if (scales) __builtin_prefetch(scales + kAhead);
    store_number(u + place, expand_load(nodes, marks_at(marks, kNodeMarks, place)) +
                                expand_load(slots, marks_at(marks, kSlotMarks, place)));
    static constexpr float kOnes[16] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    const float* ones = kOnes;
    const uint cells = marks_at(marks, kCellMarks, place);
    store_number(k + place, scales ? expand_load(scales, cells) : expand_load(ones, cells));
  }
};

/// `y` and `z` are vectors that the kernel will read next.
__attribute__((noinline)) static void multiply_brick(const Work work, const Element element,
                                                     const Real* x, const Real* y, const Real* z) {
  const Work* w = &work;
  const size_t stride_y = w->layout.stride_y;
  const size_t stride_z = w->layout.stride_z;
  // NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): these count places
  const size_t margin = ROW_MARGIN(w->layout);
  const size_t first = w->cells[w->begin.cell] / 16 * 16;
  const size_t end = (w->cells[w->end.cell - 1] + corner_offset(w->layout, 7) + 16) / 16 * 16;
  // NOLINTEND(bugprone-implicit-widening-of-multiplication-result)
  Spreader ahead{marks_of(w),
                 x + w->begin.node,
                 row_array(w, kSlotInputs),
                 w->scales ? w->scales + w->begin.cell : nullptr,
                 row_array(w, kRowValues),
                 row_array(w, kRowScales)};
  __builtin_memset(ahead.u + first - margin, 0, margin * sizeof(Real));
  __builtin_memset(ahead.k + first - margin, 0, margin * sizeof(Real));
  __builtin_memset(ahead.u + end, 0, margin * sizeof(Real));
  for (size_t place = first; place < first + margin && place < end; place += kLanes) {
    ahead.spread(place);
  }
  const Real* shifts = w->shifts ? w->shifts + w->begin.node : nullptr;
  const Real* slot_shifts = w->shifts ? w->slot_shifts + w->begin.slot : nullptr;
  Real* const products = row_array(w, kNodeProducts);
  Real* next_node = products;
  Real* next_slot = row_array(w, kSlotProducts);
  y += w->begin.node;
  z += w->begin.node;
  for (size_t place = first; place < end; place += kLanes) {
    if (place + margin < end) ahead.spread(place + margin);
    const uint nodes = marks_at(ahead.marks, kNodeMarks, place);
    const uint slots = marks_at(ahead.marks, kSlotMarks, place);
    if ((nodes | slots) == 0) continue;
    __builtin_prefetch(y + (next_node - products), 0, 2);
    __builtin_prefetch(z + (next_node - products), 0, 2);
    Number flows = edge_flows(element, ahead.u + place, ahead.k + place, stride_y, stride_z);
    if (shifts) {
      __builtin_prefetch(shifts + kAhead);
      flows += (expand_load(shifts, nodes) + expand_load(slot_shifts, slots)) *
               load_number(ahead.u + place);
    }
    compress_store(next_node, nodes, flows);
    compress_store(next_slot, slots, flows);
  }
}

/// The cells of a coarse level name their corners.
__attribute__((noinline)) static void multiply_listed(const Work work, const Element element,
                                                      const Real* x) {
  const Work* w = &work;
  Real* const inputs = row_array(w, kSlotInputs) - w->begin.slot;
  EACH_NODE(node, *w) w->in[w->node_places[node]] = x[node];
  EACH_SLOT(slot, *w) w->in[slot_place(w, slot)] = inputs[slot];
  __builtin_memset(w->out, 0, w->layout.places * sizeof(Real));
  EACH(cell, w->begin.cell, w->end.cell) {
    const ushort* places = w->cells + 8 * size_t{cell};
    Real u[8][1];
    UNROLL for (uint c = 0; c < 8; ++c) u[c][0] = w->in[places[c]];
    multiply_cell(&element, w->scales[cell], u);
    UNROLL for (uint c = 0; c < 8; ++c) w->out[places[c]] += u[c][0];
  }
  Real* const nodes = row_array(w, kNodeProducts) - w->begin.node;
  Real* const slots = row_array(w, kSlotProducts) - w->begin.slot;
  EACH_NODE(node, *w) nodes[node] = w->out[w->node_places[node]];
  EACH_SLOT(slot, *w) slots[slot] = w->out[slot_place(w, slot)];
  if (!w->shifts) return;
  EACH_LANE(node, w->begin.node, w->end.node, ) nodes[node] += w->shifts[node] * x[node];
  EACH_LANE(slot, w->begin.slot, w->end.slot, ) slots[slot] += w->slot_shifts[slot] * inputs[slot];
}

INLINE void multiply_cells(const Work* w, const Element* element, const Real* x, const Real* y,
                           const Real* z = nullptr) {
  Real* const inputs = row_array(w, kSlotInputs) - w->begin.slot;
  EACH_SLOT(slot, *w) inputs[slot] = x[w->slot_nodes[slot]];
  if (w->layout.stride_y) {
    multiply_brick(*w, *element, x, y, z ? z : y);
  } else {
    multiply_listed(*w, *element, x);
  }
}

INLINE Value node_input(const Work* w, const Real* x, size_t node) {
  return x[node];
}

INLINE Value node_product(const Work* w, size_t node) {
  return row_array(w, kNodeProducts)[node - w->begin.node];
}

INLINE Value slot_input(const Work* w, size_t slot) {
  return row_array(w, kSlotInputs)[slot - w->begin.slot];
}

INLINE Value slot_product(const Work* w, size_t slot) {
  return row_array(w, kSlotProducts)[slot - w->begin.slot];
}

#endif
