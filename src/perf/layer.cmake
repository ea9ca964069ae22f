voxphys_program(ceiling perf/ceiling_counts.h perf/ceiling_kernels.h)
