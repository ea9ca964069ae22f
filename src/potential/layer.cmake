voxphys_program(poisson_multigrid REAL double potential/density/lattice.h potential/density/multigrid_kernels.h)
voxphys_program(poisson_convolution CPU_ONLY
  device/simd/vector_moves.h device/simd/lane_sum.h potential/density/convolution_kernels.h)
voxphys_program(poisson_charges CPU_ONLY REAL double
  device/simd/vector_moves.h device/simd/lane_sum.h potential/charges/charge_records.h potential/charges/pair_kernels.h
  potential/charges/mesh_kernels.h)
