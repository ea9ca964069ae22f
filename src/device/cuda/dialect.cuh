// The kernel dialect as CUDA. docs/architecture.md describes it.
#pragma once

using uint = unsigned int;
using ushort = unsigned short;
using Real = VOXPHYS_REAL;

extern __shared__ Real shared_memory[];

#define GLOBAL
#define LOCAL
#define INLINE static __device__ __forceinline__
#define BARRIER __syncthreads()
#define THREAD threadIdx.x
#define GROUP blockIdx.x
#define SHARED shared_memory
#define KERNEL(name, ...) extern "C" __global__ void __launch_bounds__(THREADS) name(__VA_ARGS__)

struct Vec3 {
  Real x, y, z;
};

INLINE Vec3 vec3(Real x, Real y, Real z) {
  return {x, y, z};
}

INLINE Vec3 operator+(Vec3 a, Vec3 b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

INLINE Vec3 operator-(Vec3 a, Vec3 b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

INLINE Vec3 operator*(Vec3 a, Vec3 b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}

INLINE Vec3 operator*(Real a, Vec3 b) {
  return {a * b.x, a * b.y, a * b.z};
}

INLINE float as_float(uint bits) {
  return __uint_as_float(bits);
}

INLINE uint as_uint(float value) {
  return __float_as_uint(value);
}

INLINE uint count_bits(uint bits) {
  return __popc(bits);
}

INLINE void add_atomically(Real* sum, Real value) {
  atomicAdd(sum, value);
}
