// The part of the kernel dialect that OpenCL and CUDA share. A group has THREADS threads.
#pragma once

#define UNROLL _Pragma("unroll")
#define LEADER (THREAD == 0)
#define EACH(i, begin, end) for (uint i = (begin) + THREAD; i < (end); i += THREADS)
#define EACH_ITEM(i, count) \
  for (uint i = GROUP * THREADS + THREAD, i##_left = (i < (count)); i##_left; i##_left = 0)
#define LOCAL_WIDTH 3

typedef Real Number;
typedef Real Sum;

INLINE Real component(Vec3 v, int axis) {
  return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

INLINE Vec3 without(Vec3 v, uint bits) {
  return vec3(bits & 1 ? 0 : v.x, bits & 2 ? 0 : v.y, bits & 4 ? 0 : v.z);
}

INLINE Vec3 load3(GLOBAL const Real* values, uint index) {
  values += 3 * (size_t)index;
  return vec3(values[0], values[1], values[2]);
}

INLINE void store3(GLOBAL Real* values, uint index, Vec3 v) {
  values += 3 * (size_t)index;
  values[0] = v.x;
  values[1] = v.y;
  values[2] = v.z;
}

INLINE Vec3 local_get(LOCAL const Real* values, uint place) {
  return vec3(values[3 * place], values[3 * place + 1], values[3 * place + 2]);
}

INLINE void local_set(LOCAL Real* values, uint place, Vec3 v) {
  values[3 * place] = v.x;
  values[3 * place + 1] = v.y;
  values[3 * place + 2] = v.z;
}

INLINE void local_add(LOCAL Real* values, uint place, Vec3 v) {
  add_atomically(values + 3 * place, v.x);
  add_atomically(values + 3 * place + 1, v.y);
  add_atomically(values + 3 * place + 2, v.z);
}

INLINE Real group_reduce(LOCAL Real* scratch, Real value, bool largest) {
  BARRIER;
  scratch[THREAD] = value;
  for (uint width = THREADS / 2; width > 0; width /= 2) {
    BARRIER;
    if (THREAD < width) {
      const Real other = scratch[THREAD + width];
      value = largest ? (other > value ? other : value) : value + other;
      scratch[THREAD] = value;
    }
  }
  return value;
}

/// Both overwrite the fast memory, and give their result to the LEADER only.
INLINE Real group_sum(LOCAL Real* scratch, Sum value) {
  return group_reduce(scratch, value, false);
}

INLINE Real group_max(LOCAL Real* scratch, Real value) {
  return group_reduce(scratch, value, true);
}

INLINE Real square_root(Real value) {
  return sqrt(value);
}
