voxphys_program(bone bone/elastic/kernels.h)
voxphys_program(plastic bone/plastic/plastic_kernels.h)

voxphys_cold(bone/elastic/anisotropy.cpp bone/io/material_table.cpp bone/setup/presets.cpp)
