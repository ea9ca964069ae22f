// The CPU's side of flow/lattice/ports.h.

#ifdef VOXPHYS_CPU

constexpr int kBatchBlocks = kBatchCells / kBlockCells;
constexpr int kBlockNumbers = kBlockCells / kLanes;
constexpr int kBatchNumbers = kBatchCells / kLanes;
constexpr uint kAllLanes = (1U << kLanes) - 1;
#define LANE(number, lane) (number)[lane]

/// Values too small to be normal spread ahead of a flow that starts, and Intel's processors take a
/// hundred cycles for each. They count as zero while this object lives.
struct FlushToZero {
#ifdef __SSE2__
  uint before = __builtin_ia32_stmxcsr();
  FlushToZero() { __builtin_ia32_ldmxcsr(before | 0x8040); }
  ~FlushToZero() { __builtin_ia32_ldmxcsr(before); }
#endif
};

struct Batch {
  FlushToZero flush;
  Number f[kBatchNumbers][kPorts + 1];
  Number cut[kBatchNumbers][kPorts + 1];
};

INLINE Number spread(Real value) {
  return value - Number{};
}

// unpack() gives the lanes whose bit is set the values from `open` on, and the others those from
// `closed` on. pack() does the reverse, and writes nothing else.
#if defined(__AVX512F__)

INLINE Number positive_part(Number value) {
  return _mm512_max_ps(value, Number{});
}

INLINE bool any_above(Number value, Real limit) {
  return _mm512_cmp_ps_mask(value, spread(limit), _CMP_GT_OQ) != 0;
}

// On AMD's processors the forms that zero other lanes wait for the register's last value, and
// compressing straight to memory is microcode.
INLINE Number unpack(uint bits, Number open, Number closed) {
  return _mm512_mask_expand_ps(_mm512_mask_expand_ps(open, bits, open), ~bits, closed);
}

INLINE Number unpack_closed(uint bits, Number closed) {
  return _mm512_maskz_mov_ps(~bits, _mm512_mask_expand_ps(closed, ~bits, closed));
}

INLINE void pack(uint bits, Number number, Real* open, Real* closed) {
  const uint count = count_bits(bits);
  _mm512_mask_storeu_ps(open, (1U << count) - 1, _mm512_mask_compress_ps(number, bits, number));
  _mm512_mask_storeu_ps(closed, kAllLanes >> count, _mm512_mask_compress_ps(number, ~bits, number));
}

#elif defined(__AVX2__)

/// For each set of open lanes: each lane's place among its kind, negative if it is closed; and the
/// open lanes in order.
constexpr struct Orders {
  signed char places[256][8]{};
  signed char lanes[256][8]{};

  constexpr Orders() {
    for (int bits = 0; bits < 256; ++bits) {
      int open = 0;
      for (int lane = 0; lane < 8; ++lane) {
        const bool is_open = (bits >> lane & 1) != 0;
        places[bits][lane] = static_cast<signed char>(is_open ? open : lane - open - 128);
        if (is_open) lanes[bits][open++] = static_cast<signed char>(lane - 128);
      }
    }
  }
} kOrders;

INLINE __m256i widened(const signed char* eight) {
  return _mm256_cvtepi8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(eight)));
}

INLINE Number positive_part(Number value) {
  return _mm256_max_ps(value, Number{});
}

INLINE bool any_above(Number value, Real limit) {
  return _mm256_movemask_ps(_mm256_cmp_ps(value, spread(limit), _CMP_GT_OQ)) != 0;
}

INLINE Number unpack(uint bits, Number open, Number closed) {
  const __m256i places = widened(kOrders.places[bits]);
  return _mm256_blendv_ps(_mm256_permutevar8x32_ps(open, places),
                          _mm256_permutevar8x32_ps(closed, places), _mm256_castsi256_ps(places));
}

INLINE void pack(uint bits, Number number, Real* open, Real* closed) {
  const __m256i open_lanes = widened(kOrders.lanes[bits]);
  const __m256i closed_lanes = widened(kOrders.lanes[bits ^ kAllLanes]);
  _mm256_maskstore_ps(open, open_lanes, _mm256_permutevar8x32_ps(number, open_lanes));
  _mm256_maskstore_ps(closed, closed_lanes, _mm256_permutevar8x32_ps(number, closed_lanes));
}

#else

INLINE Number positive_part(Number value) {
  return value > 0 ? value : Number{};
}

INLINE bool any_above(Number value, Real limit) {
  const auto above = value > limit;
  return (above[0] | above[1] | above[2] | above[3]) != 0;
}

// Of four cells, nine times in ten all are open.
INLINE Number unpack(uint bits, Number open, Number closed) {
  if (bits == kAllLanes) return open;
  Number number;
  uint count = 0;
  UNROLL for (uint lane = 0; lane < kLanes; ++lane) {
    number[lane] = (bits >> lane & 1) != 0 ? open[count] : closed[lane - count];
    count += bits >> lane & 1;
  }
  return number;
}

INLINE void pack(uint bits, Number number, Real* open, Real* closed) {
  if (bits == kAllLanes) {
    __builtin_memcpy(open, &number, sizeof(number));
    return;
  }
  UNROLL for (uint lane = 0; lane < kLanes; ++lane) {
    *((bits >> lane & 1) != 0 ? open++ : closed++) = number[lane];
  }
}

#endif

#ifndef __AVX512F__
INLINE Number unpack_closed(uint bits, Number closed) {
  return unpack(bits, Number{}, closed);
}
#endif

/// Calls `visit(number, port, bits, link, wall)` for each port of each Number of a batch.
template <class Visitor>
INLINE void each_port(const Store* store, uint batch, const Visitor& visit) {
  const Block* blocks = store->blocks + std::size_t{batch} * kBatchBlocks;
  for (int b = 0; b < kBatchBlocks; ++b) {
    const Block& block = blocks[b];
    std::size_t wall = block.walls;
    UNROLL for (int port = 1; port <= kPorts; ++port) {
      Real* link = array_of(store, port) + block.first[port - 1];
      UNROLL for (int n = 0; n < kBlockNumbers; ++n) {
        const uint bits = block.open[port - 1] >> n * kLanes & kAllLanes;
        visit(b * kBlockNumbers + n, port, bits, link, wall);
        const std::size_t count = count_bits(bits);
        link += count;
        wall += kLanes - count;
      }
    }
  }
}

static void load_batch(const Store* store, uint index, Batch* batch) {
  const Real* rest = array_of(store, 0) + std::size_t{index} * kBatchCells;
  for (int n = 0; n < kBatchNumbers; ++n)
    batch->f[n][0] = load_used<Number>(rest + n * kLanes, kLanes);
  const Real* walls = store->walls;
  const Real* cuts = store->cuts;
  const auto load = [=](int n, int port, uint bits, const Real* link, std::size_t wall) {
    batch->f[n][OPPOSITE(port)] =
        unpack(bits, load_used<Number>(link, count_bits(bits)),
               load_used<Number>(walls + wall, kLanes - count_bits(bits)));
  };
  if (cuts == nullptr) return each_port(store, index, load);
  each_port(store, index, [=](int n, int port, uint bits, const Real* link, std::size_t wall) {
    load(n, port, bits, link, wall);
    batch->cut[n][port] = unpack_closed(bits, load_used<Number>(cuts + wall, kLanes));
  });
}

INLINE void store_batch(const Store* store, uint index, const Batch* batch) {
  Real* rest = array_of(store, 0) + std::size_t{index} * kBatchCells;
  for (int n = 0; n < kBatchNumbers; ++n) {
    __builtin_memcpy(rest + n * kLanes, batch->f[n], sizeof(Number));
  }
  Real* walls = store->walls;
  each_port(store, index, [=](int n, int port, uint bits, Real* link, std::size_t wall) {
    pack(bits, batch->f[n][port], link, walls + wall);
  });
}

/// Asks for one Number's worth of a later batch, so that memory works while the collision does.
INLINE void fetch_ahead(const Store* store, uint index, int part) {
  constexpr int kLine = 16;
  constexpr int kAhead = 2 * kBatchCells;
  if (part * kLanes % kLine != 0) return;
  const Block* block = store->blocks + std::size_t{index} * kBatchBlocks;
  const std::size_t ahead = kAhead + part * kLanes;
  __builtin_prefetch(array_of(store, 0) + std::size_t{index} * kBatchCells + ahead, 1);
  UNROLL for (int port = 1; port <= kPorts; ++port) {
    __builtin_prefetch(array_of(store, port) + block->first[port - 1] + ahead, 1);
  }
}

#endif
