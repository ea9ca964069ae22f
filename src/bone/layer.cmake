voxphys_program(bone bone/elastic/kernels.h)
voxphys_program(plastic bone/plastic/plastic_kernels.h)
