voxphys_program(ceiling perf/ceiling_kernels.h)
