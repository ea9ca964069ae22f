voxphys_program(codec CPU_ONLY REAL float codec/encoder/search_kernels.h codec/inpainting/strip_kernels.h)
