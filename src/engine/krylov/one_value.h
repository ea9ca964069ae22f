// A vector has one Real for each node. cg_kernels.h builds on this file or on three_values.h.
#pragma once

#define VALUE_WIDTH 1
typedef Real Value;

/// EACH_ITEM for items that do not depend on each other, which the CPU takes a vector at a time.
#ifdef VOXPHYS_CPU
// NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared here
#define EACH_VALUE(i, count)                                            \
  _Pragma("omp simd") for (size_t i = (size_t)(count) * group / groups; \
                           i < (size_t)(count) * (group + 1) / groups; ++i)
// NOLINTEND(bugprone-macro-parentheses)
#else
#define EACH_VALUE(i, count) EACH_ITEM(i, count)
#endif

INLINE Value load_value(GLOBAL const Real* x, size_t node) {
  return x[node];
}

INLINE void store_value(GLOBAL Real* x, size_t node, Value value) {
  x[node] = value;
}

INLINE Value zero_value() {
  return 0;
}

INLINE Real dot_values(Value a, Value b) {
  return a * b;
}
