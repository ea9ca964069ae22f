// A vector has three Reals for each node. cg_kernels.h builds on this file or on one_value.h.
#pragma once

#define VALUE_WIDTH 3
typedef Vec3 Value;

#define EACH_VALUE(i, count) EACH_ITEM(i, count)

INLINE Value load_value(GLOBAL const Real* x, uint node) {
  return load3(x, node);
}

INLINE void store_value(GLOBAL Real* x, uint node, Value value) {
  store3(x, node, value);
}

INLINE Value zero_value() {
  return vec3(0, 0, 0);
}

INLINE Real dot3(Vec3 a, Vec3 b) {
  const Vec3 product = a * b;
  return component(product, 0) + component(product, 1) + component(product, 2);
}

INLINE Real dot_values(Value a, Value b) {
  return dot3(a, b);
}
