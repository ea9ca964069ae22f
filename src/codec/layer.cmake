voxphys_program(codec CPU_ONLY REAL float
  codec/layout.h codec/integers.h codec/diffusion_kernels.h codec/picture_kernels.h
  codec/search_kernels.h codec/strip_layout.h codec/strip_kernels.h)
