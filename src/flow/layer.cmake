voxphys_program(flow REAL float flow/lattice/kernels.h)
