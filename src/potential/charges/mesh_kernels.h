// Between point charges and a mesh, by the B-spline of order kSplineOrder.
#pragma once

#include "device/simd/vector_moves.h"
#include "potential/charges/charge_records.h"

/// of[k][node] is the factor of t^k in a node's weight, for a charge at t within its cell.
struct SplineTable {
  double of[kSplineOrder][kSplineOrder];
};

// M(x) = sum over j of (-1)^j C(p, j) max(x - j, 0)^(p - 1) / (p - 1)!, at x = t + p - 1 - node.
constexpr SplineTable kSpline = [] {
  constexpr int kDegree = kSplineOrder - 1;
  const auto factorial = [](int n) {
    double product = 1;
    while (n > 1) product *= n--;
    return product;
  };
  SplineTable table{};
  for (int k = 0; k <= kDegree; ++k) {
    for (int node = 0; node <= kDegree; ++node) {
      for (int j = 0; j <= kDegree - node; ++j) {
        double term = factorial(kSplineOrder) / factorial(j) / factorial(kSplineOrder - j);
        for (int power = k; power < kDegree; ++power) term *= kDegree - node - j;
        table.of[k][node] += j % 2 == 0 ? term : -term;
      }
      table.of[k][node] /= factorial(k) * factorial(kDegree - k);
    }
  }
  return table;
}();

struct Footprint {
  /// The lowest node.
  Index corner;
  /// Along each axis. The slopes are for each cell.
  alignas(64) double weights[3][kSplineOrder], slopes[3][kSplineOrder];
};

INLINE void find_footprint(const MeshFrame& frame, const ChargeArrays& charges, Index i,
                           Footprint& footprint) {
  footprint.corner = 0;
  UNROLL for (int a = 2; a >= 0; --a) {
    const double at = (charges.position[a][i] - frame.origin[a]) * (1 / frame.spacing);
    const auto cell = static_cast<Index>(at);
    const double t = at - cell;
    footprint.corner = footprint.corner * frame.shape[a] + cell - kNodesBelow;
    UNROLL for (int node = 0; node < kSplineOrder; node += kWidth) {
      Vector slope = load(&kSpline.of[kSplineOrder - 1][node]);
      Vector weight = slope * t + load(&kSpline.of[kSplineOrder - 2][node]);
      UNROLL for (int k = kSplineOrder - 3; k >= 0; --k) {
        slope = slope * t + weight;
        weight = weight * t + load(&kSpline.of[k][node]);
      }
      store(&footprint.weights[a][node], weight);
      store(&footprint.slopes[a][node], slope);
    }
  }
}

KERNEL(spread_charges, const MeshFrame* mesh, const ChargeArrays* charges, Index first, Index end,
       double* nodes) {
  const MeshFrame frame = *mesh;
  for (Index i = first; i < end; ++i) {
    Footprint footprint;
    find_footprint(frame, *charges, i, footprint);
    const auto& weights = footprint.weights;
    for (int x = 0; x < kSplineOrder; x += kWidth) {
      Vector rows[kSplineOrder];
      const Vector along = load(&weights[0][x]) * charges->charge[i];
      UNROLL for (int y = 0; y < kSplineOrder; ++y) rows[y] = along * weights[1][y];
      for (int z = 0; z < kSplineOrder; ++z) {
        double* row = nodes + footprint.corner + z * frame.shape[0] * frame.shape[1] + x;
        UNROLL for (const Vector share : rows) {
          store(row, load(row) + share * weights[2][z]);
          advance(row, frame.shape[0]);
        }
      }
    }
  }
}

/// Adds `scale` times the mesh's potential, and its field.
KERNEL(gather_fields, const MeshFrame* mesh, const ChargeArrays* charges, Index first, Index end,
       double scale, const double* nodes) {
  const MeshFrame frame = *mesh;
  for (Index i = first; i < end; ++i) {
    Footprint footprint;
    find_footprint(frame, *charges, i, footprint);
    const auto& [corner, weights, slopes] = footprint;
    Vector potential{};
    Vector slope[3] = {};
    for (int x = 0; x < kSplineOrder; x += kWidth) {
      Vector rows[kSplineOrder] = {};
      Vector rises[kSplineOrder] = {};
      for (int z = 0; z < kSplineOrder; ++z) {
        const double* row = nodes + corner + z * frame.shape[0] * frame.shape[1] + x;
        UNROLL for (int y = 0; y < kSplineOrder; ++y) {
          const Vector values = load(row);
          rows[y] += values * weights[2][z];
          rises[y] += values * slopes[2][z];
          advance(row, frame.shape[0]);
        }
      }
      Vector sums[3] = {};
      UNROLL for (int y = 0; y < kSplineOrder; ++y) {
        sums[0] += rows[y] * weights[1][y];
        sums[1] += rows[y] * slopes[1][y];
        sums[2] += rises[y] * weights[1][y];
      }
      potential += sums[0] * load(&weights[0][x]);
      UNROLL for (int a = 0; a < 3; ++a) {
        slope[a] += sums[a] * load(a == 0 ? &slopes[0][x] : &weights[0][x]);
      }
    }
    charges->potential[i] += scale * sum_of_lanes(potential);
    UNROLL for (int a = 0; a < 3; ++a) {
      charges->field[a][i] -= scale / frame.spacing * sum_of_lanes(slope[a]);
    }
  }
}

/// An even filter with steps of `stride`, for the values from `first` to `end` of an array of
/// `size`. Values outside the array count as 0.
KERNEL(filter_values, const double* taps, Index tap_count, Index stride, const double* values,
       Index size, Index first, Index end, double* filtered) {
  for (Index i = first; i < end; ++i) filtered[i] = 0;
  for (Index k = 1 - tap_count; k < tap_count; ++k) {
    const double tap = taps[k < 0 ? -k : k];
    const Index stop = min_index(end, size - k * stride);
#pragma omp simd
    for (Index i = max_index(first, -k * stride); i < stop; ++i) {
      filtered[i] += tap * values[i + k * stride];
    }
  }
}
