// The sparse product in compressed rows, and in blocks of rows whose entries go by column.

/// How far ahead the streams of entries are prefetched.
constexpr Index kEntriesAhead = 256;

/// Gather instructions are slower than separate loads on AMD, and on Intel with current microcode.
INLINE Piece<4> four_of(const Real* x, const std::int32_t* indices) {
  return Piece<4>{x[indices[0]], x[indices[1]], x[indices[2]], x[indices[3]]};
}

KERNEL(csr_rows, Index first, Index end, const Index* starts, const std::int32_t* indices,
       const Real* values, const Real* x, Real* y) {
  Index entry = starts[first];
  for (Index row = first; row < end; ++row) {
    const Index stop = starts[row + 1];
    Piece<4> sums{};
    for (; entry + 4 <= stop; entry += 4) {
      __builtin_prefetch(values + entry + kEntriesAhead);
      __builtin_prefetch(indices + entry + kEntriesAhead);
      Piece<4> four;
      __builtin_memcpy(&four, values + entry, sizeof(four));
      sums += four * four_of(x, indices + entry);
    }
    const Piece<2> two = half_of<4, 0>(sums) + half_of<4, 1>(sums);
    Real sum = two[0] + two[1];
    UNROLL for (int i = 0; i < 3; ++i) {
      if (entry + i >= stop) break;
      sum += values[entry + i] * x[indices[entry + i]];
    }
    entry = stop;
    y[row] = sum;
  }
}

/// `y` is the block's, which stays in the cache while x streams past once.
KERNEL(csr_by_column, Index count, const ushort* rows, const std::int32_t* indices,
       const Real* values, const Real* x, Index row_count, Real* y) {
  __builtin_memset(y, 0, row_count * sizeof(Real));
  _Pragma("GCC unroll 4") for (Index entry = 0; entry < count; ++entry) {
    y[rows[entry]] += values[entry] * x[indices[entry]];
  }
}
