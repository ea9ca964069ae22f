voxphys_program(ceiling perf/ceiling_kernels.h)

voxphys_cold(perf/io/machine_file.cpp)
