voxphys_program(sparse
  linalg/scalars.h linalg/one_value.h linalg/cg_kernels.h linalg/slice.h linalg/slice_access.h
  linalg/sliced_kernels.h)

voxphys_program(fft CPU_ONLY
  linalg/vector_moves.h linalg/fft_pass.h linalg/fft_butterflies.h linalg/fft_passes.h
  linalg/fft_moves.h)

voxphys_program(algebra CPU_ONLY
  linalg/vector_moves.h linalg/gemm_kernels.h linalg/csr_kernels.h linalg/stencil_tile.h
  linalg/stencil_kernels.h)
