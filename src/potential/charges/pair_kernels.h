// Sums over pairs of charges. A cluster of kLine targets lies in the lanes and takes one source at
// a time, so that no two threads write one value. A target that shares its place with more than
// itself gets a potential that is not a number.
#pragma once

#include "device/simd/vector_moves.h"
#include "potential/charges/charge_records.h"

/// The square of the distance below which two charges count as one place.
constexpr double kTouching = 1e-60;

/// To 2e-13.
INLINE Vector inverse_root(Vector square) {
#ifdef __AVX512F__
  const Vector guess = _mm512_maskz_rsqrt14_pd(0xFF, square);
  const Vector miss = 1 - square * guess * guess;
  return guess + guess * miss * (0.5 + 0.375 * miss);
#else
  Vector root;
  UNROLL for (int lane = 0; lane < kWidth; ++lane) root[lane] = square_root(square[lane]);
  return 1 / root;
#endif
}

template <int kDegree>
INLINE Vector polynomial(const double* factors, Vector at) {
  Vector sum = factors[kDegree] * at + factors[kDegree - 1];
  UNROLL for (int k = kDegree - 2; k >= 0; --k) sum = sum * at + factors[k];
  return sum;
}

/// Adds the sources `index(0)` to `index(count - 1)` to the targets from `first` to `end`. A degree
/// of 0 is Coulomb's law in full. `touched` counts the sources in each target's place.
template <int kDegree, class SourceIndex>
INLINE void add_sources(const Screen* screen, const ChargeArrays& targets, Index first, Index end,
                        const ChargeArrays sources, Index count, SourceIndex index,
                        double* touched) {
  const double reach = kDegree > 0 ? screen->cutoff * screen->cutoff : 1;
  const double scale = 2 / reach;
  for (; first < end; first += kWidth, touched += kWidth) {
    Vector at[3];
    UNROLL for (int a = 0; a < 3; ++a) at[a] = load_part(targets.position[a] + first, end - first);
    Vector potential{};
    Vector field[3] = {};
    Vector touching = load(touched);
    for (Index k = 0; k < count; ++k) {
      const Index j = index(k);
      Vector way[3];
      UNROLL for (int a = 0; a < 3; ++a) way[a] = at[a] - sources.position[a][j];
      const Vector square = way[0] * way[0] + way[1] * way[1] + way[2] * way[2];
      Vector level = inverse_root(square);
      Vector pull = level * level * level;
      if constexpr (kDegree > 0) {
        const Vector u = square * scale - 1;
        level = square < reach ? level - polynomial<kDegree>(screen->potential, u) : 0;
        pull = square < reach ? pull - polynomial<kDegree>(screen->field, u) : 0;
      }
      const auto apart = square > kTouching;
      touching = apart ? touching : touching + 1;
      potential = apart ? potential + level * sources.charge[j] : potential;
      pull = apart ? pull * sources.charge[j] : 0;
      UNROLL for (int a = 0; a < 3; ++a) field[a] += pull * way[a];
    }
    store(touched, touching);
    const auto add = [&](double* sums, Vector value) INLINE_LAMBDA {
      store_part(sums + first, end - first, load_part(sums + first, end - first) + value);
    };
    add(targets.potential, touching > 1 ? __builtin_nan("") : potential);
    UNROLL for (int a = 0; a < 3; ++a) add(targets.field[a], field[a]);
  }
}

KERNEL(add_all_pairs, const ChargeArrays* targets, Index first, Index end,
       const ChargeArrays* sources, Index count) {
  for (; first < end; first += kLine) {
    double touching[kLine] = {};
    add_sources<0>(
        nullptr, *targets, first, min_index(end, first + kLine), *sources, count,
        [](Index k) INLINE_LAMBDA { return k; }, touching);
  }
}

/// Calls `work.template operator()<degree>()`.
template <int kDegree = 8, class Work>
INLINE void with_degree(int degree, const Work& work) {
  if constexpr (kDegree < kMaxDegree) {
    if (degree > kDegree) return with_degree<kDegree + 4>(degree, work);
  }
  work.template operator()<kDegree>();
}

/// Targets that follow each other, and their box.
struct Cluster {
  Index first, end;
  double low[3], high[3];
};

[[gnu::noinline]] void add_listed(const Screen* screen, const ChargeArrays& targets,
                                  const Cluster& cluster, const ChargeArrays& sources,
                                  const uint* list, Index count, double* touching) {
  with_degree(screen->degree, [&]<int kDegree>() INLINE_LAMBDA {
    add_sources<kDegree>(
        screen, targets, cluster.first, cluster.end, sources, count,
        [=](Index k) INLINE_LAMBDA { return list[k]; }, touching);
  });
}

/// It ends before a target that lies more than `span` from the first along an axis.
INLINE Cluster cluster_from(const ChargeArrays& targets, Index first, Index end, double span) {
  Cluster cluster{first, first + 1, {}, {}};
  UNROLL for (int a = 0; a < 3; ++a) cluster.low[a] = cluster.high[a] = targets.position[a][first];
  for (; cluster.end < min_index(end, first + kLine); ++cluster.end) {
    bool far = false;
    UNROLL for (const double* along : targets.position) {
      far |= __builtin_fabs(along[cluster.end] - along[first]) > span;
    }
    if (far) break;
    UNROLL for (int a = 0; a < 3; ++a) {
      const double at = targets.position[a][cluster.end];
      cluster.low[a] = at < cluster.low[a] ? at : cluster.low[a];
      cluster.high[a] = at > cluster.high[a] ? at : cluster.high[a];
    }
  }
  return cluster;
}

/// The square of the distance between two stretches of an axis.
template <class Value>
INLINE Value gap_squared(double low, double high, Value other_low, Value other_high) {
  const Value below = low - other_high;
  const Value above = other_low - high;
  const Value gap = below > above ? below : above;
  return gap > 0 ? gap * gap : 0;
}

/// Lists those of a register of sources from `j` on that lie before `end` and within reach of the
/// box, and returns how many. It writes up to kWidth entries.
INLINE Index list_near(const Cluster& cluster, double reach, const ChargeArrays& sources, Index j,
                       Index end, uint* list) {
  Vector square{};
  UNROLL for (int a = 0; a < 3; ++a) {
    const Vector at = load(sources.position[a] + j);
    square += gap_squared(cluster.low[a], cluster.high[a], at, at);
  }
#ifdef __AVX512F__
  const __mmask8 near = _mm512_mask_cmp_pd_mask((1U << min_index(end - j, kWidth)) - 1, square,
                                                _mm512_set1_pd(reach), _CMP_LT_OQ);
  using Indices [[gnu::vector_size(32)]] = uint;
  const Indices all = Indices{0, 1, 2, 3, 4, 5, 6, 7} + static_cast<uint>(j);
  _mm256_storeu_epi32(list, _mm256_maskz_compress_epi32(near, (__m256i)all));
  return __builtin_popcount(near);
#else
  Index count = 0;
  UNROLL for (int lane = 0; lane < kWidth; ++lane) {
    list[count] = j + lane;
    count += static_cast<int>(square[lane] < reach) & static_cast<int>(j + lane < end);
  }
  return count;
#endif
}

/// Adds erfc(a r) / r of the sources within the cut-off. They are sorted into the frame's bins,
/// which begin at `starts`, and their arrays can be read a register past their end.
KERNEL(add_near_pairs, const Screen* screen, const MeshFrame* frame, const ChargeArrays* targets,
       Index first, Index end, const ChargeArrays* sources, const uint* starts) {
  constexpr Index kListed = 1024;
  uint list[kListed + kWidth];
  const double cutoff = screen->cutoff;
  const double reach = cutoff * cutoff;
  const double side = frame->spacing * frame->column;
  const double per_bin[3] = {1 / frame->spacing, 1 / side, 1 / side};
  const auto bin = [&](int a, double at) INLINE_LAMBDA {
    const auto index = static_cast<Index>((at - frame->origin[a]) * per_bin[a]);
    return min_index(max_index(index, 0), frame->bins[a] - 1);
  };
  while (first < end) {
    const Cluster cluster = cluster_from(*targets, first, end, 1.5 * cutoff);
    const auto gap = [&](int a, Index i) INLINE_LAMBDA {
      const double low = frame->origin[a] + i * side;
      return gap_squared(cluster.low[a], cluster.high[a], low, low + side);
    };
    const Index first_y = bin(1, cluster.low[1] - cutoff);
    const Index last_y = bin(1, cluster.high[1] + cutoff);
    const Index last_z = bin(2, cluster.high[2] + cutoff);
    Index count = 0;
    double touching[kLine] = {};
    for (Index z = bin(2, cluster.low[2] - cutoff); z <= last_z; ++z) {
      for (Index y = first_y; y <= last_y; ++y) {
        const double left = reach - gap(1, y) - gap(2, z);
        if (left <= 0) continue;
        const uint* column = starts + (z * frame->bins[1] + y) * frame->bins[0];
        const Index stop = column[bin(0, cluster.high[0] + square_root(left)) + 1];
        Index j = column[bin(0, cluster.low[0] - square_root(left))];
        for (; j < stop; j += kWidth) {
          count += list_near(cluster, reach, *sources, j, stop, list + count);
          if (count < kListed) continue;
          add_listed(screen, *targets, cluster, *sources, list, count, touching);
          count = 0;
        }
      }
    }
    if (count > 0) add_listed(screen, *targets, cluster, *sources, list, count, touching);
    first = cluster.end;
  }
}

/// Adds to the nodes of plane z what the mesh lacks of the sources' potential. Within `core` of a
/// charge, its potential stays level.
KERNEL(add_near_to_plane, const Screen* screen, const MeshFrame* frame, const ChargeArrays* sources,
       Index first, Index end, double core, Index z, double* plane) {
  const double step = frame->spacing;
  const double reach = screen->cutoff * screen->cutoff;
  Vector lanes;
  UNROLL for (int lane = 0; lane < kWidth; ++lane) lanes[lane] = lane * step;
  with_degree(screen->degree, [&]<int kDegree>() INLINE_LAMBDA {
    for (Index j = first; j < end; ++j) {
      double at[3];
      UNROLL for (int a = 0; a < 3; ++a) at[a] = sources->position[a][j] - frame->origin[a];
      const double height = (z * step - at[2]) * (z * step - at[2]);
      if (height >= reach) continue;
      const double radius = square_root(reach - height);
      const auto low = [&](int a) {
        return max_index(static_cast<Index>((at[a] - radius) / step) + 1, 1);
      };
      const auto high = [&](int a) {
        return min_index(static_cast<Index>((at[a] + radius) / step) + 1, frame->shape[a]);
      };
      for (Index x = low(0), end_x = high(0); x < end_x; x += kWidth) {
        const Vector along = lanes + (x * step - at[0]);
        for (Index y = low(1), end_y = high(1); y < end_y; ++y) {
          const Vector square = along * along + (height + (y * step - at[1]) * (y * step - at[1]));
          const Vector lack = inverse_root(square > core * core ? square : core * core) -
                              polynomial<kDegree>(screen->potential, square * (2 / reach) - 1);
          double* row = plane + y * frame->shape[0] + x;
          const Vector before = load_part(row, end_x - x);
          store_part(row, end_x - x, square < reach ? before + lack * sources->charge[j] : before);
        }
      }
    }
  });
}
