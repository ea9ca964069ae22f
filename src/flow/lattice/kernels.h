// A time step, what happens at the borders between steps, and reading the fluid.
#pragma once

#include "flow/lattice/collision.h"
#include "flow/lattice/ports_cpu.h"

// Walls are interpolated as by Bouzidi, Firdaouss and Lallemand (2001). For a wall at the fraction
// q of a link, the cut is 1 - 2q if that is positive, and the population that returns is mixed with
// the one that arrives from behind. Otherwise it is 1/(2q) - 1, and the one that leaves is mixed
// with its opposite.
#define MIX_ON_ARRIVAL(f, cut, Type, positive) \
  UNROLL for (int d = 1; d < kPorts; d += 2) { \
    const Type gap = (f)[d] - (f)[d + 1];      \
    (f)[d + 1] += positive((cut)[d]) * gap;    \
    (f)[d] -= positive((cut)[d + 1]) * gap;    \
  }
#define POSITIVE(value) ((value) > 0 ? (value) : 0)

INLINE void mix_on_leaving(Number* f, const Number* cut) {
  UNROLL for (int d = 1; d < kPorts; d += 2) {
    const Number gap = f[d + 1] - f[d];
    f[d] += positive_part(-cut[d]) * gap;
    f[d + 1] -= positive_part(-cut[d + 1]) * gap;
  }
}

KERNEL(step_cells, uint batches, STORE_PARAMETERS, struct Physics physics, GLOBAL const Real* law) {
  const struct Store store = STORE;
  struct Batch batch;
  EACH_ITEM(index, batches) {
    load_batch(&store, index, &batch);
    for (int n = 0; n < kBatchNumbers; ++n) {
      fetch_ahead(&store, index, n);
      Number f[kPorts + 1];
      UNROLL for (int d = 0; d <= kPorts; ++d) f[d] = batch.f[n][d];
      if (cuts) MIX_ON_ARRIVAL(f, batch.cut[n], Number, positive_part);
      collide(&physics, law, f);
      if (cuts) mix_on_leaving(f, batch.cut[n]);
      UNROLL for (int d = 0; d <= kPorts; ++d) batch.f[n][d] = f[d];
    }
    store_batch(&store, index, &batch);
  }
}

/// The outflow through each port that meets a pressure half way along its link: anti-bounce-back
/// (Ginzburg, Verhaeghe and d'Humieres 2008). Fluid that flows back in has it as its total
/// pressure. On its own that reflects everything, and cells ring at blood's viscosity. So only the
/// part that moves along the normal is kept whole, and the rest is halved, which absorbs it.
INLINE void meet_pressure(const Real* f, Real pressure, GLOBAL const Real* normal,
                          GLOBAL const Real* weight, Real* taken) {
  Real u[3] = {0, 0, 0};
  EACH_AXIS {
    const Real with = f[7 + 4 * a] - f[8 + 4 * a];
    const Real against = f[9 + 4 * a] - f[10 + 4 * a];
    u[a] += f[1 + 2 * a] - f[2 + 2 * a] + with + against;
    u[b] += with - against;
  }
  const Real square = u[0] * u[0] + u[1] * u[1] + u[2] * u[2];
  if (u[0] * normal[0] + u[1] * normal[1] + u[2] * normal[2] < 0) pressure -= 0.5F * square;
  EACH_AXIS {
    const Real axial = (pressure + 2 * u[a] * u[a] - square) * (1.0F / 3);
    const Real planar = (pressure + u[a] * u[a] + u[b] * u[b]) * (1.0F / 6);
    UNROLL for (int side = 0; side < 2; ++side) {
      taken[1 + 2 * a + side] = 2 * f[1 + 2 * a + side] - axial;
      taken[7 + 4 * a + side] = 2 * f[7 + 4 * a + side] - planar - 0.5F * u[a] * u[b];
      taken[9 + 4 * a + side] = 2 * f[9 + 4 * a + side] - planar + 0.5F * u[a] * u[b];
    }
  }
  Real along = 0;
  Real norm = 1e-20F;
  UNROLL for (int port = 1; port <= kPorts; ++port) {
    const Real outward = (port <= 6 ? 1 : 2) * weight[port - 1];
    along += outward * taken[port];
    norm += outward * weight[port - 1];
  }
  UNROLL for (int port = 1; port <= kPorts; ++port) {
    taken[port] = 0.5F * (taken[port] + weight[port - 1] * (along / norm));
  }
}

/// Follows a step. An opening with a given flow is a wall that moves outward: a port's outflow is
/// its weight times the speed, plus its shift.
/// `tallies` add up each cell's outflow and mass.
KERNEL(pass_openings, uint count, STORE_PARAMETERS, GLOBAL const struct OpeningCell* cells,
       GLOBAL const Real* weights, GLOBAL const Real* shifts, GLOBAL const Real* openings,
       Real progress, GLOBAL Real* tallies) {
  const struct Store store = STORE;
  EACH_ITEM(i, count) {
    const struct OpeningCell own = cells[i];
    GLOBAL const Real* opening = openings + (size_t)own.opening * kOpeningValues;
    GLOBAL Real* places[kPorts + 1];
    Real f[kPorts + 1];
    uint wall = blocks[own.cell / kBlockCells].walls;
    Real cut[kPorts + 1];
    UNROLL for (int port = 1; port <= kPorts; ++port) {
      places[port] = next_port(&store, own.cell, port, &wall, cut + port);
      f[port] = *places[port];
    }
    Real mass = array_of(&store, 0)[own.cell];
    UNROLL for (int d = 1; d < kPorts; d += 2) {
      // Undoes mix_on_leaving().
      const Real gap = (f[d + 1] - f[d]) / (1 - POSITIVE(-cut[d]) - POSITIVE(-cut[d + 1]));
      f[d] -= POSITIVE(-cut[d]) * gap;
      f[d + 1] += POSITIVE(-cut[d + 1]) * gap;
      mass += f[d] + f[d + 1];
    }
    const Real drive = opening[kDriveFrom] + progress * (opening[kDriveTo] - opening[kDriveFrom]);
    GLOBAL const Real* weight = weights + (size_t)i * kPorts;
    Real taken[kPorts + 1];
    if (opening[kByPressure] != 0) {
      meet_pressure(f, drive, opening + kNormal, weight, taken);
    } else {
      UNROLL for (int port = 1; port <= kPorts; ++port) {
        taken[port] = weight[port - 1] * drive + shifts[(size_t)i * kPorts + port - 1];
      }
    }
    Real outflow = 0;
    UNROLL for (int port = 1; port <= kPorts; ++port) {
      if ((own.ports >> port & 1) == 0) continue;
      *places[port] = f[port] - taken[port];
      outflow += taken[port];
    }
    tallies[2 * (size_t)i] += outflow;
    tallies[2 * (size_t)i + 1] += mass;
  }
}

/// Populations that leave through a periodic or mirrored face, or for another rank, go by `post`.
KERNEL(send_ports, uint count, GLOBAL const uint* places, GLOBAL const Real* walls,
       GLOBAL Real* post) {
  EACH_ITEM(i, count) post[i] = walls[places[i]];
}

/// A source's lowest bit says that its sign turns, and the rest are its place in `post`.
KERNEL(receive_ports, uint count, GLOBAL const uint* places, GLOBAL Real* walls,
       GLOBAL const Real* post, GLOBAL const uint* sources) {
  EACH_ITEM(i, count) walls[places[i]] = (sources[i] & 1 ? -1 : 1) * post[sources[i] / 2];
}

/// Gives kSurveyValues for each group.
KERNEL(survey_cells, uint batches, STORE_PARAMETERS, struct Physics physics, uint cells,
       GLOBAL Real* findings) {
  const struct Store store = STORE;
  struct Batch batch;
  Number sums[kSurveyValues];
  UNROLL for (int v = 0; v < kSurveyValues; ++v) sums[v] = all_lanes(0);
  EACH_ITEM(index, batches) {
    load_batch(&store, index, &batch);
    for (int n = 0; n < kBatchNumbers; ++n) {
      fetch_ahead(&store, index, n);
      if (cuts) MIX_ON_ARRIVAL(batch.f[n], batch.cut[n], Number, positive_part);
      struct Moments m;
      to_moments(batch.f[n], &m);
      Number counted = all_lanes(1);
      const uint first = (index * kBatchNumbers + n) * kLanes;
      for (int lane = kLanes; lane > 0 && first + lane > cells; --lane) LANE(counted, lane - 1) = 0;
      Number square = all_lanes(0);
      UNROLL for (int a = 0; a < 3; ++a) {
        const Number u = counted * (m.a[a] + 0.5F * physics.force[a]);
        sums[kMomentum + a] += u;
        square += u * u;
      }
      sums[kMass] += counted * m.mass;
      sums[kPeakSquare] = square > sums[kPeakSquare] ? square : sums[kPeakSquare];
      UNROLL for (int lane = 0; lane < kLanes; ++lane) {
        LANE(square, lane) = square_root(LANE(square, lane));
      }
      sums[kSpeed] += square;
    }
  }
  Real peak = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    peak = LANE(sums[kPeakSquare], lane) > peak ? LANE(sums[kPeakSquare], lane) : peak;
  }
  peak = group_max(SHARED, peak);
  if (LEADER) findings[GROUP * kSurveyValues + kPeakSquare] = peak;
  UNROLL for (int v = 0; v < kPeakSquare; ++v) {
    Sum sum = 0;
    for (int lane = 0; lane < kLanes; ++lane) sum += LANE(sums[v], lane);
    const Real total = group_sum(SHARED, sum);
    if (LEADER) findings[GROUP * kSurveyValues + v] = total;
  }
}

/// The populations that reach the listed cells, with or without the walls' interpolation.
KERNEL(read_cells, uint count, STORE_PARAMETERS, GLOBAL const uint* cells, uint mixed,
       GLOBAL Real* values) {
  const struct Store store = STORE;
  EACH_ITEM(i, count) {
    Real f[kPorts + 1];
    Real cut[kPorts + 1];
    load_cell(&store, cells[i], f, cut);
    if (mixed) MIX_ON_ARRIVAL(f, cut, Real, POSITIVE);
    UNROLL for (int d = 0; d <= kPorts; ++d) values[(size_t)i * (kPorts + 1) + d] = f[d];
  }
}

KERNEL(write_cells, uint count, STORE_PARAMETERS, uint first, GLOBAL const Real* values) {
  const struct Store store = STORE;
  EACH_ITEM(i, count) {
    Real f[kPorts + 1];
    UNROLL for (int d = 0; d <= kPorts; ++d) f[d] = values[(size_t)i * (kPorts + 1) + d];
    store_cell(&store, first + i, f, true);
  }
}

/// In the same groups as a step, so that each thread is the first to touch its own memory.
KERNEL(clear_cells, uint batches, STORE_PARAMETERS) {
  const struct Store store = STORE;
  struct Batch batch;
  for (int n = 0; n < kBatchNumbers; ++n) {
    UNROLL for (int d = 0; d <= kPorts; ++d) batch.f[n][d] = all_lanes(0);
  }
  EACH_ITEM(index, batches) store_batch(&store, index, &batch);
}
