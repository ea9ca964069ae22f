voxphys_program(bone
  engine/grid/tile.h engine/krylov/scalars.h engine/krylov/three_values.h engine/krylov/cg_kernels.h engine/tiles/tile_values.h
  engine/tiles/vector_kernels.h bone/elastic/element.h engine/tiles/tile_access.h engine/tiles/cell_loop.h engine/tiles/tile_kernels.h
  engine/tiles/transfer_kernels.h bone/elastic/quantity.h
  bone/elastic/field_kernels.h bone/elastic/mean_kernels.h)

voxphys_program(plastic
  engine/grid/tile.h engine/krylov/three_values.h engine/tiles/tile_values.h bone/elastic/element.h engine/tiles/tile_access.h
  bone/plastic/plastic_record.h bone/plastic/plastic_element.h
  bone/plastic/plastic_kernels.h)
