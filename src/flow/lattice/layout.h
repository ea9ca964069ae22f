// How populations are stored. The host and the kernels share this file.
//
// Cells are numbered x fastest, and each has 18 ports: port d faces its neighbour along direction
// d. A port is open if that neighbour is a fluid cell of the same rank, and then the two share a
// link. Shifting cells keeps their order, so the n-th cell with port d open is linked to the n-th
// with the opposite port open. Each direction therefore has one packed array, with no indices:
//
//   cells          0   1 | 2   3   4 | 5        | is a wall
//   port +x open   1   0   1   1   0   0
//   port -x open   0   1   0   1   1   0
//   links           0-1     2-3 3-4
//
// A cell reads the population that arrives at a port, and writes the one that leaves into the same
// place. Opposite ports then trade arrays, which is all of streaming. A closed port has a place in
// `walls`, so its population bounces back. Openings, periodic faces and other ranks change those
// places between steps.
#pragma once

// NOLINTBEGIN(modernize-*): this is OpenCL C too
enum {
  kPorts = 18,
  kBlockCells = 32,
  /// What the CPU takes at a time. Cells that are walled in fill the last batch.
  kBatchCells = 64,
  /// Arrays start at multiples of so many values.
  kArrayUnit = 16,
  /// The relaxation law's table has 2^kLawStepBits entries for each doubling of its argument, from
  /// 2^kLawLowest to 1, and is linear between them.
  kLawStepBits = 3,
  kLawLowest = -64,
  kLawEntries = (-kLawLowest << kLawStepBits) + 2,
};

/// kBlockCells cells in a row of the numbering. Entry d - 1 is for port d.
struct Block {
  /// A bit for each cell.
  unsigned int open[kPorts];
  /// The place of the first link in the port's array.
  unsigned int first[kPorts];
  /// The place of the first closed port in `walls`. They lie by port, and then by cell.
  unsigned int walls;
};

/// Where each port's array starts, in kArrayUnits. Entry 0 is for the populations at rest.
struct Arrays {
  unsigned int start[kPorts + 1];
};

/// A cell with ports in an opening.
struct OpeningCell {
  unsigned int cell;
  unsigned int opening;
  /// Bit d for port d.
  unsigned int ports;
};

/// The values that describe an opening.
enum { kNormal = 0, kByPressure = 3, kDriveFrom, kDriveTo, kOpeningValues };

/// What a survey finds in a group of cells.
enum { kMass = 0, kMomentum, kSpeed = 4, kPeakSquare, kSurveyValues };
// NOLINTEND(modernize-*)
