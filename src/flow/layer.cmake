voxphys_program(flow REAL float
  flow/layout.h flow/ports.h flow/ports_cpu.h flow/collision.h flow/kernels.h)
