voxphys_program(sparse
  engine/krylov/scalars.h engine/krylov/one_value.h engine/krylov/cg_kernels.h engine/sparse/slice.h engine/sparse/slice_access.h
  engine/sparse/sliced_kernels.h)

voxphys_program(fft CPU_ONLY
  device/simd/vector_moves.h engine/kernels/fft_pass.h engine/kernels/fft_butterflies.h engine/kernels/fft_passes.h
  engine/kernels/fft_moves.h)

voxphys_program(algebra CPU_ONLY
  device/simd/vector_moves.h engine/kernels/gemm_kernels.h engine/sparse/csr_kernels.h engine/kernels/stencil_tile.h
  engine/kernels/stencil_kernels.h)
