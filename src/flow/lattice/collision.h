// The collision of D3Q19, on the raw moments of the populations less their weights.
//
// Plane a is that of axis a and the next one, b. Its four diagonals are 7 + 4a to 10 + 4a.
#pragma once

#include "device/simd/comparisons.h"
#include "flow/lattice/ports.h"

struct Physics {
  /// The rate at which stress relaxes, up to squares of `constant_up_to`. Above it a table rules.
  Real rate;
  Real constant_up_to;
  /// Above 0 for two relaxation times, 0 for one, and below 0 for central moments.
  Real magic;
  /// 1, or 0 for creeping flow.
  Real inertia;
  Real force[3];
  /// Mass for each cell.
  Real source;
};

/// Named for the powers of the velocity's components that they sum.
struct Moments {
  Number mass;
  Number a[3], aa[3], ab[3], aab[3], abb[3], aabb[3];
};

/// Loops `a` over the axes. `b` and `c` follow it in cyclic order.
#define EACH_AXIS UNROLL for (int a = 0, b = 1, c = 2; a < 3; a += 1, b = c, c = (b + 1) % 3)

INLINE void to_moments(const Number* f, struct Moments* m) {
  m->mass = f[0];
  EACH_AXIS {
    const Number* diagonal = &f[7 + 4 * a];
    const Number with = diagonal[0] + diagonal[1];
    const Number against = diagonal[2] + diagonal[3];
    const Number with_odd = diagonal[0] - diagonal[1];
    const Number against_odd = diagonal[2] - diagonal[3];
    m->aabb[a] = with + against;
    m->ab[a] = with - against;
    m->abb[a] = with_odd + against_odd;
    m->aab[a] = with_odd - against_odd;
  }
  EACH_AXIS {
    const Number even = f[1 + 2 * a] + f[2 + 2 * a] + m->aabb[a];
    m->mass += even;
    m->aa[a] = even + m->aabb[c];
    m->a[a] = f[1 + 2 * a] - f[2 + 2 * a] + (m->abb[a] + m->aab[c]);
  }
}

INLINE void from_moments(const struct Moments* m, Number* f) {
  f[0] = m->mass;
  EACH_AXIS {
    Number* diagonal = &f[7 + 4 * a];
    const Number with = 0.25F * (m->aabb[a] + m->ab[a]);
    const Number against = 0.25F * (m->aabb[a] - m->ab[a]);
    const Number with_odd = m->abb[a] + m->aab[a];
    const Number against_odd = m->abb[a] - m->aab[a];
    diagonal[0] = with + 0.25F * with_odd;
    diagonal[1] = with - 0.25F * with_odd;
    diagonal[2] = against + 0.25F * against_odd;
    diagonal[3] = against - 0.25F * against_odd;
    const Number own = m->aa[a] - m->aabb[a];
    const Number even = 0.5F * (own - m->aabb[c]);
    const Number odd = m->a[a] - (m->abb[a] + m->aab[c]);
    f[1 + 2 * a] = even + 0.5F * odd;
    f[2 + 2 * a] = even - 0.5F * odd;
    f[0] -= own;
  }
}

INLINE Real law_at(GLOBAL const Real* law, Real squares) {
  const uint shift = 23 - kLawStepBits;
  const uint lowest = (uint)(127 + kLawLowest) << 23;
  const uint one = 127U << 23;
  const uint bits = as_uint(squares);
  const uint place = (bits < lowest ? lowest : bits > one ? one : bits) - lowest;
  law += place >> shift;
  return law[0] + (law[1] - law[0]) * ((Real)(int)(place % (1U << shift)) * (1.0F / (1U << shift)));
}

INLINE Number relaxation_rate(const struct Physics* physics, GLOBAL const Real* law,
                              const Number* normal, const Number* shear) {
  Number squares = all_lanes(0);
  UNROLL for (int a = 0; a < 3; ++a) squares += normal[a] * normal[a] + 2 * shear[a] * shear[a];
  if (!any_above(squares, physics->constant_up_to)) return all_lanes(physics->rate);
  for (int lane = 0; lane < kLanes; ++lane) LANE(squares, lane) = law_at(law, LANE(squares, lane));
  return squares;
}

/// Ginzburg's two rates, for the even and the odd moments, and the equilibrium of second order.
INLINE void relax_pairs(const struct Physics* physics, Number rate, const Number* u,
                        const Number* normal, const Number* shear, Number bulk, struct Moments* m) {
  const Number rest = 2 - rate;
  const Number odd_rate =
      physics->magic > 0 ? rest / (2 * physics->magic * rate + 0.5F * rest) : rate;
  const Number inert = all_lanes(physics->inertia / 3);
  EACH_AXIS {
    const Number even =
        m->mass * (1.0F / 9) + inert * (u[a] * u[a] + u[b] * u[b] - 0.5F * u[c] * u[c]);
    m->aabb[a] += rate * (even - m->aabb[a]);
    m->aa[a] -= rate * (normal[a] + bulk);
    m->ab[a] -= rate * shear[a];
    m->abb[a] += odd_rate * (m->a[a] * (1.0F / 3) - m->abb[a]) + physics->force[a] / 3;
    m->aab[a] += odd_rate * (m->a[b] * (1.0F / 3) - m->aab[a]) + physics->force[b] / 3;
  }
}

/// The central moments of third and fourth order, and the trace of the second, take their values
/// in a Maxwellian (Geier et al. 2006).
INLINE void relax_central(const struct Physics* physics, Number rate, const Number* u,
                          const Number* normal, const Number* shear, struct Moments* m) {
  const Number kept = 1 - rate;
  Number second[3];
  UNROLL for (int a = 0; a < 3; ++a) second[a] = u[a] * u[a] + kept * normal[a];
  EACH_AXIS {
    const Number stress = kept * shear[a];
    const Number twice = stress + stress;
    m->aa[a] = m->mass * (1.0F / 3) + second[a];
    m->ab[a] = u[a] * u[b] + stress;
    m->abb[a] = u[a] * (second[b] + 1.0F / 3) + u[b] * twice + physics->force[a] / 6;
    m->aab[a] = u[b] * (second[a] + 1.0F / 3) + u[a] * twice + physics->force[b] / 6;
    m->aabb[a] = m->mass * (1.0F / 9) + (second[a] + second[b]) * (1.0F / 3) +
                 second[a] * second[b] + 2 * twice * (u[a] * u[b]);
  }
}

INLINE void collide(const struct Physics* physics, GLOBAL const Real* law, Number* f) {
  struct Moments m;
  to_moments(f, &m);
  m.mass += physics->source;
  Number u[3];
  // The second moment, less its equilibrium: a third of its trace, and the rest.
  Number normal[3];
  Number shear[3];
  UNROLL for (int a = 0; a < 3; ++a) u[a] = m.a[a] + 0.5F * physics->force[a];
  EACH_AXIS {
    const Number carried = physics->inertia * u[a];
    normal[a] = m.aa[a] - carried * u[a];
    shear[a] = m.ab[a] - carried * u[b];
  }
  const Number mean = (normal[0] + normal[1] + normal[2]) * (1.0F / 3);
  UNROLL for (int a = 0; a < 3; ++a) normal[a] -= mean;
  const Number rate = relaxation_rate(physics, law, normal, shear);
  if (physics->magic < 0) {
    relax_central(physics, rate, u, normal, shear, &m);
  } else {
    relax_pairs(physics, rate, u, normal, shear, mean - m.mass * (1.0F / 3), &m);
  }
  UNROLL for (int a = 0; a < 3; ++a) m.a[a] += physics->force[a];
  from_moments(&m, f);
}
