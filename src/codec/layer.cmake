voxphys_program(codec CPU_ONLY REAL float
  codec/layout.h codec/integers.h codec/diffusion_kernels.h codec/picture_kernels.h
  codec/encoder/search_kernels.h codec/inpainting/strip_layout.h codec/inpainting/strip_kernels.h)
