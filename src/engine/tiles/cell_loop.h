// multiply_loaded(): adds the tile's matrix times `in` to `out`. x is the vector that `in` came
// from, and y one that the kernel will read next. This loop is all that differs between the CPU,
// where a lane is a cell, and a GPU, where a thread is. For one value at a node, the CPU has
// row_loop.h in its place.
#pragma once

#include "device/simd/gather.h"
#include "engine/tiles/row_loop.h"
#include "engine/tiles/tile_access.h"

#if defined(VOXPHYS_CPU) && !defined(PACKED_TILES)

/// Fetches an array into the cache a little at a time, while the cells keep the core busy.
struct Prefetch {
  const char* next;
  const char* end;

  Prefetch(const void* first, std::size_t bytes)
      : next(static_cast<const char*>(first)), end(next + bytes) {}

  void advance(int lines) {
    if (next >= end) return;
    UNROLL for (int i = 0; i < lines; ++i, next += 64) __builtin_prefetch(next, 0, 2);
  }
};

/// `kStride` is the number of places that a cell has.
template <uint kStride>
INLINE void multiply_lanes(const Work* w, const Element* element, const ushort* places,
                           Number scale) {
  uint offsets[kLanes * kStride];
  for (uint i = 0; i < kLanes * kStride; ++i) offsets[i] = places[i] * sizeof(Vec3);
  const char* in = reinterpret_cast<const char*>(w->in);
  char* out = reinterpret_cast<char*>(w->out);
  Number u[8][3];
  // Loading an offset again is cheaper than whatever the compiler would do to keep it.
  const auto forget_offsets = [&] { asm("" : "+m"(offsets)); };
  UNROLL for (uint c = 0; c < 8; c += kStride == 1 ? 2 : 1) {
    forget_offsets();
    if constexpr (kStride == 1) {
      gather_pairs(in + sizeof(Vec3) * corner_offset(w->layout, c), offsets, u[c], u[c + 1]);
    } else {
      gather_lanes(in, offsets + c, kStride, u[c]);
    }
  }
  multiply_cell(element, scale, u);
  UNROLL for (uint c = 0; c < 8; c += kStride == 1 ? 2 : 1) {
    forget_offsets();
    if constexpr (kStride == 1) {
      scatter_pairs(out + sizeof(Vec3) * corner_offset(w->layout, c), offsets, u[c], u[c + 1]);
    } else {
      scatter_lanes(out, offsets + c, kStride, u[c]);
    }
  }
}

template <uint kStride>
__attribute__((noinline)) static void multiply_batches(const Work work, const Element* element,
                                                       const Real* x, const Real* y) {
  using Scales [[gnu::vector_size(kLanes * sizeof(float))]] = float;
  const Work* w = &work;
  constexpr int kLines = kLanes * sizeof(Real) / 16;
  const std::size_t bytes = 3 * sizeof(Real) * (w->end.node - w->begin.node);
  Prefetch next_x(x + 3 * std::size_t{w->end.node}, bytes);
  Prefetch this_y(y + 3 * std::size_t{w->begin.node}, bytes);
  // The next tile's border nodes lie anywhere. There are about as many as this tile has.
  const uint* next_node = w->slot_nodes + w->end.slot;
  const uint ahead = w->end.slot - w->begin.slot;
  const uint left = w->layout.slots - w->end.slot;
  const uint* last_node = next_node + (ahead < left ? ahead : left);
  ushort padded[kLanes * kStride];
  for (uint cell = w->begin.cell; cell < w->end.cell; cell += kLanes) {
    next_x.advance(kLines);
    this_y.advance(kLines);
    if (last_node - next_node >= kLanes / 2) {
      UNROLL for (int i = 0; i < kLanes / 2; i += 2)
          __builtin_prefetch(x + 3 * std::size_t{next_node[i]}, 0, 2);
      next_node += kLanes / 2;
    }
    const ushort* places = w->cells + kStride * std::size_t{cell};
    Scales scales = Scales{} + 1;
    const uint lanes = w->end.cell - cell < kLanes ? w->end.cell - cell : kLanes;
    if (lanes < kLanes) {
      // Spare lanes repeat the first cell with no stiffness.
      for (uint lane = 0; lane < kLanes; ++lane) {
        __builtin_memcpy(padded + kStride * lane,
                         places + size_t{kStride} * (lane < lanes ? lane : 0),
                         kStride * sizeof(ushort));
        scales[lane] = lane >= lanes ? 0 : w->scales ? w->scales[cell + lane] : 1;
      }
      places = padded;
    } else if (w->scales) {
      __builtin_memcpy(&scales, w->scales + cell, sizeof(scales));
    }
    // Each kind of cell in the batch takes a turn, in which the others have no stiffness.
    uint waiting = w->kinds ? (1U << lanes) - 1 : 0;
    do {
      Scales chosen = scales;
      if (waiting != 0) {
        const uint kind = w->kinds[cell + __builtin_ctz(waiting)];
        element = w->elements + kind;
        for (uint lane = 0; lane < lanes; ++lane) {
          const bool chose = w->kinds[cell + lane] == kind;
          chosen[lane] = chose ? scales[lane] : 0;
          waiting &= ~(uint{chose} << lane);
        }
      }
      multiply_lanes<kStride>(w, element, places, __builtin_convertvector(chosen, Number));
    } while (waiting != 0);
  }
}

INLINE void multiply_loaded(const Work* w, const Element* element, const Real* x, const Real* y) {
  if (w->layout.stride_y) {
    multiply_batches<1>(*w, element, x, y);
  } else {
    multiply_batches<8>(*w, element, x, y);
  }
}

#elif !defined(VOXPHYS_CPU)

INLINE void multiply_loaded(const Work* w, const Element* element, GLOBAL const Real* x,
                            GLOBAL const Real* y) {
  for (uint batch = w->begin.cell; batch < w->end.cell; batch += THREADS) {
    const uint cell = batch + THREAD;
    const bool active = cell < w->end.cell;
    uint places[8];
    Number u[8][VALUE_WIDTH];
    if (active) {
      UNROLL for (uint c = 0; c < 8; ++c) {
        places[c] = corner_place(w, cell, c);
        const Value value = get_local(w->in, places[c]);
        UNROLL for (int k = 0; k < VALUE_WIDTH; ++k) u[c][k] = component_of(value, k);
      }
      const Real scale = w->scales ? w->scales[cell] : 1;
      if (w->kinds) {
        const Element own = w->elements[w->kinds[cell]];
        multiply_cell(&own, scale, u);
      } else {
        multiply_cell(element, scale, u);
      }
    }
    // No two cells of a brick have the same node at the same corner, so they need no atomics. The
    // barriers stand outside the branch, where PoCL 3 would compile them wrongly.
    UNROLL for (uint c = 0; c < 8; ++c) {
      if (active) {
        const Value force = value_of(u[c][0], u[c][1 % VALUE_WIDTH], u[c][2 % VALUE_WIDTH]);
        if (w->layout.stride_y) {
          set_local(w->out, places[c], get_local(w->out, places[c]) + force);
        } else {
          add_local(w->out, places[c], force);
        }
      }
      BARRIER;
    }
  }
}

#endif

#ifndef PACKED_TILES

INLINE void multiply_cells(const Work* w, const Element* element, GLOBAL const Real* x,
                           GLOBAL const Real* y) {
  load_tile(w, x);
  multiply_loaded(w, element, x, y);
}

// What multiply_cells() has left of x and of its product.

INLINE Value node_input(const Work* w, GLOBAL const Real* x, uint node) {
  return get_local(w->in, w->node_places[node]);
}

INLINE Value node_product(const Work* w, uint node) {
  return get_local(w->out, w->node_places[node]);
}

INLINE Value slot_input(const Work* w, uint slot) {
  return get_local(w->in, slot_place(w, slot));
}

INLINE Value slot_product(const Work* w, uint slot) {
  return get_local(w->out, slot_place(w, slot));
}

#endif
