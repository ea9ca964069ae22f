voxphys_program(mesh_heat REAL double
  engine/krylov/one_value.h engine/sparse/slice.h engine/sparse/slice_access.h heat/mesh/mesh_records.h
  heat/mesh/element_kernels.h heat/mesh/mesh_kernels.h)

voxphys_program(voxel_heat
  engine/grid/tile.h engine/krylov/scalars.h engine/krylov/one_value.h engine/krylov/cg_kernels.h engine/tiles/tile_values.h
  engine/tiles/vector_kernels.h engine/tiles/edge_element.h engine/tiles/tile_access.h engine/tiles/cell_loop.h
  device/simd/lane_packing.h engine/tiles/row_loop.h engine/tiles/tile_kernels.h engine/tiles/transfer_kernels.h
  engine/tiles/shift_kernels.h heat/voxel/voxel_kernels.h)
