voxphys_program(bone
  grid/tile.h linalg/scalars.h linalg/three_values.h linalg/cg_kernels.h linalg/tile_values.h
  linalg/vector_kernels.h bone/element.h linalg/tile_access.h linalg/cell_loop.h linalg/tile_kernels.h
  linalg/transfer_kernels.h bone/quantity.h
  bone/field_kernels.h bone/mean_kernels.h)

voxphys_program(plastic
  grid/tile.h linalg/three_values.h linalg/tile_values.h bone/element.h linalg/tile_access.h
  bone/plastic_record.h bone/plastic_element.h
  bone/plastic_kernels.h)
