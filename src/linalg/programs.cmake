voxphys_program(sparse
  linalg/scalars.h linalg/one_value.h linalg/cg_kernels.h linalg/slice.h linalg/slice_access.h
  linalg/sliced_kernels.h)
