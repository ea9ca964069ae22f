// For the CPU's kernels.

template <class Lanes>
INLINE double sum_of_lanes(Lanes value) {
  double sum = 0;
  UNROLL for (unsigned i = 0; i < sizeof(value) / sizeof(value[0]); ++i) sum += value[i];
  return sum;
}
