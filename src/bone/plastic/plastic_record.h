// What each cell of an elastoplastic model stores. A tile's cells lie in blocks, field by field,
// and its last block is filled up with cells that have no stiffness:
//
//   block:  | field 0 of 16 cells | field 1 of 16 cells | ... |
//   fields: | history of Gauss point 0 | ... | of Gauss point 7 | 4 constants |
#pragma once

enum {
  kBlockCells = 16,

  /// The history of a point: the deviator of its plastic strain without zz, with engineering shear,
  /// and the sum of its plastic multipliers, which also gives the plastic change of volume.
  kPlasticXx = 0,
  kPlasticYy = 1,
  kPlasticShear = 2,
  kMultiplier = 5,
  kPointFields = 6,
  kHistoryFields = 8 * kPointFields,

  /// Young's modulus. The other constants are divided by it.
  kYoungField = kHistoryFields,
  kShearField,
  kBulkField,
  /// k of the yield condition.
  kStrengthField,
  kRecordFields,
};

/// The first block of a tile that starts with this cell.
#define FIRST_BLOCK(tile, cell) ((size_t)(cell) / kBlockCells + (tile))
/// Where field 0 of a tile's i-th cell lies, from the start of the tile's first block.
#define RECORD_OFFSET(i) \
  ((size_t)(i) / kBlockCells * kBlockCells * kRecordFields + (i) % kBlockCells)
