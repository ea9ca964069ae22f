// The records that the host and the kernels both read. engine/grid/level.hpp describes them.
#pragma once

/// Where a tile's part of each array begins. It ends where the next tile's begins.
typedef struct {
  unsigned int cell, node, slot, patch, parent;
} Tile;

typedef struct {
  /// The places of a tile in fast memory. The place of this number is a dummy.
  unsigned int places;
  /// What a step in y and in z adds to a place in a brick. Both are 0 on a coarse level.
  unsigned int stride_y, stride_z;
  /// The values in a tile's input array, which holds its nodes or its parents.
  unsigned int room;
  /// kBrickPatchSize or kMeshPatchSize.
  unsigned int patch_size;
  /// The number of slots in all tiles.
  unsigned int slots;
} Layout;

enum {
  /// Marks the one slot of a border node, on any rank, that counts the node's own value.
  kOwnerBit = 0x8000,
  kPlaceBits = 0x7fff,
  /// A patch in a brick: 8 parents, the place of its lowest node, and in two halves a bit for each
  /// of its 27 nodes, set if this patch carries that node.
  kBrickPatchSize = 11,
  /// A patch on a coarse or periodic level: 8 parents and 27 places, the dummy for a node that it
  /// does not carry.
  kMeshPatchSize = 35,
};

// For one value at a node, the CPU sweeps a brick row by row: see engine/tiles/row_loop.h.

/// For each 16 places of a brick there is a word of each kind, with a bit for each place that is
/// the corner 0 of a cell, an interior node, or a slot.
enum { kCellMarks, kNodeMarks, kSlotMarks, kMarkKinds };
#define MARK_WORDS(layout) (kMarkKinds * (((layout).places + 15) / 16))

/// The sweep's arrays in fast memory, and the Reals of each: its places between two margins.
enum { kRowValues, kRowScales, kSlotInputs, kNodeProducts, kSlotProducts, kRowArrays };
#define ROW_MARGIN(layout) (((layout).stride_y + (layout).stride_z + 32) / 16 * 16)
#define ROW_ARRAY_SIZE(layout) (((layout).places + 31) / 16 * 16 + 2 * ROW_MARGIN(layout))
