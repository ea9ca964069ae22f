// Moves between the lanes that a word of marks names and values that lie packed in memory.

#ifdef PACKED_TILES

constexpr uint kAllLanes = (1U << kLanes) - 1;

INLINE Number load_lanes(const Real* values) {
  Number lanes;
  __builtin_memcpy(&lanes, values, sizeof(lanes));
  return lanes;
}

INLINE void store_lanes(Real* values, Number lanes) {
  __builtin_memcpy(values, &lanes, sizeof(lanes));
}

#if defined(__AVX2__) && !defined(__AVX512F__)

/// For each byte of marks, the lane that each lane takes its value from.
struct LaneOrders {
  unsigned char spread[256][8] = {};
  unsigned char packed[256][8] = {};

  constexpr LaneOrders() {
    for (uint marks = 0; marks < 256; ++marks) {
      for (uint lane = 0, count = 0; lane < 8; ++lane) {
        // The last lane is empty unless all are marked.
        spread[marks][lane] = 7;
        if ((marks >> lane & 1) == 0) continue;
        spread[marks][lane] = count;
        packed[marks][count++] = lane;
      }
    }
  }
};

constexpr LaneOrders kLaneOrders;

INLINE __m256 reordered(__m256 lanes, const unsigned char* order) {
  const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(order));
  return _mm256_permutevar8x32_ps(lanes, _mm256_cvtepu8_epi32(bytes));
}

#endif

/// The next values in the marked lanes, and 0 in the others. It reads no more than it takes.
template <class T>
INLINE Number take_lanes(const T*& next, uint marks) {
  using Stored [[gnu::vector_size(kLanes * sizeof(T))]] = T;
  const T* values = next;
  const int count = __builtin_popcount(marks);
  next += count;
  Stored lanes{};
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 8) {
    lanes = _mm512_maskz_expandloadu_pd(marks, values);
  } else if constexpr (kLanes == 8) {
    lanes = _mm256_maskz_expandloadu_ps(marks, values);
  } else {
    lanes = _mm512_maskz_expandloadu_ps(marks, values);
  }
#else
#if defined(__AVX2__)
  if constexpr (sizeof(Stored) == 32 && sizeof(T) == 4) {
    const __m256i wanted =
        _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    lanes = reordered(_mm256_maskload_ps(values, wanted), kLaneOrders.spread[marks]);
    return __builtin_convertvector(lanes, Number);
  }
#endif
  if (marks == kAllLanes) {
    __builtin_memcpy(&lanes, values, sizeof(lanes));
  } else if (marks != 0) {
    UNROLL for (uint lane = 0; lane < kLanes; ++lane) {
      if (marks >> lane & 1) lanes[lane] = *values++;
    }
  }
#endif
  return __builtin_convertvector(lanes, Number);
}

/// Appends the marked lanes. It may overwrite kLanes values.
template <class T>
INLINE void give_lanes(T*& next, uint marks, Piece<kLanes * sizeof(T) / sizeof(Real)> lanes) {
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 8) {
    lanes = _mm512_maskz_compress_pd(marks, lanes);
  } else {
    lanes = _mm512_maskz_compress_ps(marks, lanes);
  }
  store_lanes(next, lanes);
  next += __builtin_popcount(marks);
#else
#if defined(__AVX2__)
  if constexpr (sizeof(T) == 4) {
    store_lanes(next, reordered(lanes, kLaneOrders.packed[marks]));
    next += __builtin_popcount(marks);
    return;
  }
#endif
  if (marks == kAllLanes) {
    store_lanes(next, lanes);
    next += kLanes;
  } else if (marks != 0) {
    UNROLL for (uint lane = 0; lane < kLanes; ++lane) {
      *next = lanes[lane];
      next += marks >> lane & 1;
    }
  }
#endif
}

#endif
