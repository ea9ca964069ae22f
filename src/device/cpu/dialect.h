// The kernel dialect as C++ with the compiler's vector types. docs/architecture.md describes it.
// A group is one thread, which loops over the group's work, so barriers vanish.
//
// This file is compiled once for each instruction set. It must use no inline function of another
// header: the linker could keep the copy that this processor cannot run.
#pragma once

#include <utility>

#include "device/cpu/kernel_table.hpp"

#define VOXPHYS_CPU
#define GLOBAL
#define LOCAL
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 32")
#define BARRIER static_cast<void>(0)
#define LEADER true
#define KERNEL(name, ...) static void name(uint group, uint groups, Real* shared, __VA_ARGS__)
#define GROUP group
#define SHARED shared
// NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared here
#define EACH(i, begin, end) for (uint i = (begin), i##_end = (end); i < i##_end; ++i)
// NOLINTEND(bugprone-macro-parentheses)
#define EACH_ITEM(i, count) \
  EACH(i, std::uint64_t{count} * group / groups, std::uint64_t{count} * (group + 1) / groups)
/// Reals that a Vec3 takes in fast memory.
#define LOCAL_WIDTH 4

using std::size_t;
using uint = std::uint32_t;
using ushort = std::uint16_t;
using Real = VOXPHYS_REAL;
using Sum = double;

#if defined(__AVX512F__)
constexpr int kLanes = 64 / sizeof(Real);
#elif defined(__AVX2__)
constexpr int kLanes = 32 / sizeof(Real);
#else
constexpr int kLanes = 4;
#endif

/// The fourth lane holds anything, and no result depends on it.
using Vec3 [[gnu::vector_size(4 * sizeof(Real))]] = Real;
/// One value of each of kLanes cells.
using Number [[gnu::vector_size(kLanes * sizeof(Real))]] = Real;

INLINE Vec3 vec3(Real x, Real y, Real z) {
  return Vec3{x, y, z, 0};
}

INLINE Real component(Vec3 v, int axis) {
  return v[axis];
}

/// Zero in each component whose bit is set.
INLINE Vec3 without(Vec3 v, uint bits) {
  static constexpr Vec3 kKept[8] = {{1, 1, 1, 0}, {0, 1, 1, 0}, {1, 0, 1, 0}, {0, 0, 1, 0},
                                    {1, 1, 0, 0}, {0, 1, 0, 0}, {1, 0, 0, 0}, {0, 0, 0, 0}};
  return v * kKept[bits];
}

/// Loads whole vectors, although another thread may be writing the lanes past `used`. The thread
/// sanitizer cannot know that those are ignored, so under it they are not read.
template <class Vector>
INLINE Vector load_used(const Real* values, uint used) {
  Vector v{};
#ifdef __SANITIZE_THREAD__
  for (uint lane = 0; lane < used; ++lane) v[lane] = values[lane];
#else
  __builtin_memcpy(&v, values, sizeof(v));
#endif
  return v;
}

INLINE Vec3 load3(const Real* values, uint index) {
  return load_used<Vec3>(values + 3 * std::size_t{index}, 3);
}

INLINE void store3(Real* values, uint index, Vec3 v) {
  using Pair [[gnu::vector_size(2 * sizeof(Real))]] = Real;
  const Pair pair = __builtin_shufflevector(v, v, 0, 1);
  __builtin_memcpy(values + 3 * std::size_t{index}, &pair, sizeof(pair));
  values[3 * std::size_t{index} + 2] = v[2];
}

INLINE Vec3 local_get(const Real* values, std::size_t place) {
  Vec3 v;
  __builtin_memcpy(&v, values + 4 * place, sizeof(v));
  return v;
}

INLINE void local_set(Real* values, std::size_t place, Vec3 v) {
  __builtin_memcpy(values + 4 * place, &v, sizeof(v));
}

INLINE void local_add(Real* values, std::size_t place, Vec3 v) {
  local_set(values, place, local_get(values, place) + v);
}

INLINE Real group_sum(Real* /*shared*/, Sum value) {
  return static_cast<Real>(value);
}

INLINE Real group_max(Real* /*shared*/, Real value) {
  return value;
}

INLINE float as_float(uint bits) {
  return __builtin_bit_cast(float, bits);
}

INLINE uint as_uint(float value) {
  return __builtin_bit_cast(uint, value);
}

INLINE uint count_bits(uint bits) {
  return __builtin_popcount(bits);
}

INLINE Real square_root(Real value) {
  return sizeof(Real) == 4 ? __builtin_sqrtf(value) : static_cast<Real>(__builtin_sqrt(value));
}

namespace {

/// Makes a kernel callable with untyped arguments.
template <auto kKernel>
struct Entry;

template <class... Parameters, void (*kKernel)(uint, uint, Real*, Parameters...)>
struct Entry<kKernel> {
  static constexpr std::size_t kSizes[] = {sizeof(Parameters)..., 0};  // NOLINT(bugprone-sizeof-*)

  static void run(uint group, uint groups, void* shared, void* const* arguments) {
    [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      kKernel(group, groups, static_cast<Real*>(shared),
              *static_cast<const Parameters*>(arguments[kIndex])...);
    }(std::index_sequence_for<Parameters...>{});
  }
};

}  // namespace
