voxphys_program(mesh_heat REAL double heat/mesh/kernels.h)
voxphys_program(voxel_heat heat/voxel/kernels.h)
