voxphys_program(mesh_heat REAL double
  linalg/one_value.h linalg/slice.h linalg/slice_access.h heat/mesh_records.h
  heat/element_kernels.h heat/mesh_kernels.h)

voxphys_program(voxel_heat
  grid/tile.h linalg/scalars.h linalg/one_value.h linalg/cg_kernels.h linalg/tile_values.h
  linalg/vector_kernels.h linalg/edge_element.h linalg/tile_access.h linalg/cell_loop.h
  linalg/lane_packing.h linalg/row_loop.h linalg/tile_kernels.h linalg/transfer_kernels.h
  linalg/shift_kernels.h heat/voxel_kernels.h)
