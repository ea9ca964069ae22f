voxphys_program(mesh_heat REAL double heat/mesh/kernels.h)
voxphys_program(voxel_heat heat/voxel/kernels.h)

voxphys_cold(heat/io/inp_outline.cpp heat/io/inp_properties.cpp heat/io/inp_steps.cpp
  heat/io/thermal_tables.cpp heat/report/history_charts.cpp)
