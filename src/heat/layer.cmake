voxphys_program(mesh_heat REAL double
  linalg/one_value.h linalg/slice.h linalg/slice_access.h heat/mesh_records.h
  heat/element_kernels.h heat/mesh_kernels.h)
