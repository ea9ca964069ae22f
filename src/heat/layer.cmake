voxphys_program(mesh_heat REAL double heat/mesh/mesh_kernels.h)
voxphys_program(voxel_heat heat/voxel/voxel_kernels.h)
