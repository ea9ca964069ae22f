// Moves populations between the packed arrays of flow/lattice/layout.h and the cells that work on
// them.
//
// A batch is what one thread takes at a time: one cell on a GPU, and some blocks on the CPU, where
// one instruction spreads packed values over the lanes whose ports are open.
#pragma once

#include "device/simd/lanes.h"
#include "flow/lattice/layout.h"

#define OPPOSITE(d) ((((d) - 1) ^ 1) + 1)

/// The parameters of every kernel that reaches populations, and their bundle.
#define STORE_PARAMETERS                                                                           \
  struct Arrays arrays, GLOBAL const struct Block *blocks, GLOBAL Real *links, GLOBAL Real *walls, \
      GLOBAL const Real *cuts
#define STORE {&arrays, blocks, links, walls, cuts}

struct Store {
  const struct Arrays* arrays;
  GLOBAL const struct Block* blocks;
  GLOBAL Real* links;
  GLOBAL Real* walls;
  /// Beside each value of `walls`, the weight of interpolation. Null if all walls lie half way.
  GLOBAL const Real* cuts;
};

INLINE GLOBAL Real* array_of(const struct Store* store, int port) {
  return store->links + (size_t)store->arrays->start[port] * kArrayUnit;
}

/// Finds the place of a cell's port, and its cut. Call it for the ports in turn, with `wall` at
/// first the block's.
INLINE GLOBAL Real* next_port(const struct Store* store, uint cell, int port, uint* wall,
                              Real* cut) {
  GLOBAL const struct Block* block = store->blocks + cell / kBlockCells;
  const uint lane = cell % kBlockCells;
  const uint open = block->open[port - 1];
  const uint before = count_bits(open & ((1U << lane) - 1));
  const uint place = *wall + lane - before;
  const bool closed = (open >> lane & 1) == 0;
  *wall += count_bits(~open);
  *cut = closed && store->cuts ? store->cuts[place] : 0;
  return closed ? store->walls + place : array_of(store, port) + block->first[port - 1] + before;
}

/// Gives the populations by direction, and the cuts by port.
INLINE void load_cell(const struct Store* store, uint cell, Real* f, Real* cut) {
  uint wall = store->blocks[cell / kBlockCells].walls;
  f[0] = array_of(store, 0)[cell];
  UNROLL for (int port = 1; port <= kPorts; ++port) {
    f[OPPOSITE(port)] = *next_port(store, cell, port, &wall, cut + port);
  }
}

/// Each port gets the population that leaves by it, or else the one that is to arrive.
INLINE void store_cell(const struct Store* store, uint cell, const Real* f, bool arriving) {
  uint wall = store->blocks[cell / kBlockCells].walls;
  Real cut;
  array_of(store, 0)[cell] = f[0];
  UNROLL for (int port = 1; port <= kPorts; ++port) {
    *next_port(store, cell, port, &wall, &cut) = f[arriving ? OPPOSITE(port) : port];
  }
}

#ifndef VOXPHYS_CPU

enum { kLanes = 1, kBatchNumbers = 1 };

struct Batch {
  Number f[1][kPorts + 1];
  Number cut[1][kPorts + 1];
};

INLINE void load_batch(const struct Store* store, uint cell, struct Batch* batch) {
  load_cell(store, cell, batch->f[0], batch->cut[0]);
}

INLINE void store_batch(const struct Store* store, uint cell, const struct Batch* batch) {
  store_cell(store, cell, batch->f[0], false);
}

INLINE void fetch_ahead(const struct Store* store, uint cell, int part) {}

#endif
