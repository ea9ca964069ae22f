# It holds no hot loops.
target_compile_options(${layer} PRIVATE -O1)
