voxphys_program(poisson_multigrid REAL double potential/lattice.h potential/multigrid_kernels.h)
voxphys_program(poisson_convolution CPU_ONLY
  linalg/vector_moves.h potential/lane_sum.h potential/convolution_kernels.h)
voxphys_program(poisson_charges CPU_ONLY REAL double
  linalg/vector_moves.h potential/lane_sum.h potential/charge_records.h potential/pair_kernels.h
  potential/mesh_kernels.h)
