// The intrinsics of x86. They take as long to compile as a small program, so only the headers that
// call them include this one.
#pragma once

#if defined(VOXPHYS_CPU) && defined(__AVX2__)
#include <immintrin.h>
#endif
