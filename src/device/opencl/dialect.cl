// The kernel dialect as OpenCL C 1.2. docs/architecture.md describes it.

#ifdef VOXPHYS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
typedef double Real;
typedef double3 Vec3;
typedef ulong RealBits;
#define as_real as_double
#define as_real_bits as_ulong
#define compare_and_swap atom_cmpxchg
#else
typedef float Real;
typedef float3 Vec3;
typedef uint RealBits;
#define as_real as_float
#define as_real_bits as_uint
#define compare_and_swap atomic_cmpxchg
#endif

#define GLOBAL __global
#define LOCAL __local
#define INLINE static inline __attribute__((always_inline))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define THREAD ((uint)get_local_id(0))
#define GROUP ((uint)get_group_id(0))
#define SHARED shared
#define KERNEL_HEAD __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
// OpenCL C 1.2 does not promise variadic macros, so the build has rewritten each KERNEL(name, ...)
// as KERNEL_HEAD name(LOCAL Real* shared, ...).

#define count_bits popcount
#define vec3(x, y, z) ((Vec3)((Real)(x), (Real)(y), (Real)(z)))

INLINE void add_atomically(volatile LOCAL Real* sum, Real value) {
  volatile LOCAL RealBits* bits = (volatile LOCAL RealBits*)sum;
  RealBits seen = *bits;
  RealBits expected;
  do {
    expected = seen;
    seen = compare_and_swap(bits, expected, as_real_bits(as_real(expected) + value));
  } while (seen != expected);
}
