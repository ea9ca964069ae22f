voxphys_program(flow REAL float
  flow/lattice/layout.h flow/lattice/ports.h flow/lattice/ports_cpu.h flow/lattice/collision.h flow/lattice/kernels.h)
