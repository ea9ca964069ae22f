find_path(OPENCL_HEADERS CL/cl.h)
if(NOT OPENCL_HEADERS)
  voxphys_missing("CL/cl.h" opencl-c-headers)
endif()
target_include_directories(${layer} PRIVATE ${OPENCL_HEADERS})

option(VOXPHYS_CUDA "Build the CUDA back end if nvcc is installed" ON)
# No kernel needs more than compute_75. Assembling all cards' code from its PTX halves nvcc's time.
set(VOXPHYS_CUDA_CODE "arch=compute_75,code=compute_75;arch=compute_75,code=sm_80;arch=compute_75,code=sm_90"
    CACHE STRING "The -gencode options of nvcc. The driver compiles for other cards, and caches that")
if(VOXPHYS_CUDA)
  find_package(CUDAToolkit QUIET)
endif()
if(CUDAToolkit_NVCC_EXECUTABLE)
  target_sources(${layer} PRIVATE device/cuda/cuda_device.cpp)
  set_source_files_properties(device/device.cpp PROPERTIES COMPILE_DEFINITIONS VOXPHYS_CUDA)
  set_source_files_properties(device/cuda/cuda_device.cpp PROPERTIES
    COMPILE_OPTIONS "-isystem${CUDAToolkit_INCLUDE_DIRS}")
endif()
