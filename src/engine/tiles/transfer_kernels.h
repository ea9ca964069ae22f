// Trilinear interpolation from the next coarser level, and its transpose, patch by patch.
#pragma once

#include "engine/tiles/cell_loop.h"

INLINE GLOBAL const ushort* patch_record(const Work* w, GLOBAL const ushort* patches, uint patch) {
  return patches + (size_t)patch * w->layout.patch_size;
}

/// The places of the patch's three nodes along x at (y, z). A node that it does not carry has the
/// dummy.
INLINE void find_row(const Work* w, GLOBAL const ushort* record, uint y, uint z, uint* places) {
  const uint position = 3 * y + 9 * z;
  if (w->layout.patch_size == kBrickPatchSize) {
    const uint carried = (record[9] | (uint)record[10] << 16) >> position;
    const uint first = record[8] + y * w->layout.stride_y + z * w->layout.stride_z;
    UNROLL for (uint x = 0; x < 3; ++x) {
      // Arithmetic, since a branch here could not be predicted.
      places[x] = w->layout.places + (carried >> x & 1) * (first + x - w->layout.places);
    }
  } else {
    UNROLL for (uint x = 0; x < 3; ++x) places[x] = record[8 + position + x];
  }
}

/// The value at position 0, 1 or 2 from a to b.
INLINE Value between(Value a, Value b, uint position) {
  return position == 0 ? a : position == 2 ? b : (Real)0.5F * (a + b);
}

/// The transpose of between(), for positions in rising order.
INLINE void share_out(Value value, uint position, Value* a, Value* b) {
  if (position == 0) {
    *a = value;
  } else if (position == 1) {
    *b = (Real)0.5F * value;
    *a = *a + *b;
  } else {
    *b = *b + value;
  }
}

/// x += P coarse. Without `parent_nodes`, `coarse` is already listed by parent.
KERNEL(prolong_tiles, LEVEL_PARAMETERS, GLOBAL const ushort* patches,
       GLOBAL const uint* parent_nodes, GLOBAL const Real* coarse, GLOBAL Real* x) {
  START_WORK(w);
  EACH(parent, w.begin.parent, w.end.parent) {
    set_local(w.in, parent - w.begin.parent,
              load_value(coarse, parent_nodes ? parent_nodes[parent] : parent));
  }
  BARRIER;
  EACH(patch, w.begin.patch, w.end.patch) {
    GLOBAL const ushort* record = patch_record(&w, patches, patch);
    Value corners[8];
    UNROLL for (uint c = 0; c < 8; ++c) corners[c] = get_local(w.in, record[c]);
    UNROLL for (uint k = 0; k < 3; ++k) {
      Value plane[4];
      UNROLL for (uint c = 0; c < 4; ++c) plane[c] = between(corners[c], corners[c + 4], k);
      UNROLL for (uint j = 0; j < 3; ++j) {
        const Value left = between(plane[0], plane[2], j);
        const Value right = between(plane[1], plane[3], j);
        uint places[3];
        find_row(&w, record, j, k, places);
        UNROLL for (uint i = 0; i < 3; ++i) set_local(w.out, places[i], between(left, right, i));
      }
    }
  }
  BARRIER;
  EACH_NODE(node, w)
  store_value(x, node, load_value(x, node) + get_local(w.out, node_places[node]));
  EACH_SLOT(slot, w) {
    store_value(partials, slot, if_owner(&w, slot, get_local(w.out, slot_place(&w, slot))));
  }
}

/// Each parent's part of P'(b - A x), in the partials. The residual itself is never stored.
KERNEL(restrict_tiles, LEVEL_PARAMETERS, GLOBAL const ushort* patches, GLOBAL const Real* b,
       GLOBAL const Real* x) {
  START_WORK(w);
  multiply_cells(&w, &element, x, b);
  EACH_NODE(node, w) {
    set_local(w.out, node_places[node], load_value(b, node) - node_product(&w, node));
  }
  EACH_SLOT(slot, w) {
    const uint place = slot_place(&w, slot);
    set_local(w.out, place,
              if_owner(&w, slot, load_value(b, slot_nodes[slot])) - slot_product(&w, slot));
  }
  if (LEADER) set_local(w.out, layout.places, zero_value());
  EACH(parent, 0, w.end.parent - w.begin.parent) set_local(w.in, parent, zero_value());
  BARRIER;
  EACH(patch, w.begin.patch, w.end.patch) {
    GLOBAL const ushort* record = patch_record(&w, patches, patch);
    Value corners[8];
    UNROLL for (uint k = 0; k < 3; ++k) {
      Value plane[4];
      UNROLL for (uint j = 0; j < 3; ++j) {
        Value row[2];
        uint places[3];
        find_row(&w, record, j, k, places);
        UNROLL for (uint i = 0; i < 3; ++i) share_out(get_local(w.out, places[i]), i, row, row + 1);
        UNROLL for (uint c = 0; c < 2; ++c) share_out(row[c], j, plane + c, plane + c + 2);
      }
      UNROLL for (uint c = 0; c < 4; ++c) share_out(plane[c], k, corners + c, corners + c + 4);
    }
    UNROLL for (uint c = 0; c < 8; ++c) add_local(w.in, record[c], corners[c]);
  }
  BARRIER;
  EACH(parent, w.begin.parent, w.end.parent) {
    store_value(partials, parent, get_local(w.in, parent - w.begin.parent));
  }
}
