# voxphys_program(NAME [CPU_ONLY] [REAL float|double] HEADERS...) builds the kernels of these headers
# and of all that they include, for every back end and both precisions, and defines
# `const Program& NAME_program()`. The headers of a CPU_ONLY program may use all of C++.
#
# The build supplies the dialect. Everything else a kernel header includes itself: at its top, by
# the path from src/, and outside any #if.

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(instruction_sets avx512 avx2 baseline)
  set(avx2_flags -mavx2 -mfma)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512vl -mavx512dq -mavx512bw)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(instruction_sets neon)
else()
  set(instruction_sets baseline)
endif()

# Appends a header to the list `files`, after all that it includes. Each stands there once.
function(voxphys_add_kernel_header root header)
  if(header IN_LIST files)
    return()
  endif()
  file(STRINGS ${root}/${header} lines REGEX "^#include \"")
  list(TRANSFORM lines REPLACE "^#include \"([^\"]+)\".*" "\\1")
  foreach(included ${lines})
    voxphys_add_kernel_header(${root} ${included})
  endforeach()
  set(files ${files} ${header} PARENT_SCOPE)
endfunction()

function(voxphys_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program CPU_ONLY REAL "")
  set(headers ${program_UNPARSED_ARGUMENTS})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/programs)
  set(templates ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  cmake_path(GET templates PARENT_PATH root)
  set(files "")
  foreach(header ${headers})
    voxphys_add_kernel_header(${root} ${header})
  endforeach()
  set(gpu_files device/gpu/dialect.h ${files})
  file(STRINGS ${templates}/backends.hpp threads REGEX "kGroupThreads =")
  string(REGEX REPLACE ".* = ([0-9]+).*" "\\1" threads "${threads}")

  # OpenCL compiles one text at run time, where there are no files to include.
  set(source "")
  foreach(file device/opencl/dialect.cl ${gpu_files})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${root}/${file})
    file(READ ${root}/${file} text)
    string(REGEX REPLACE "\n#(include|pragma once)[^\n]*" "\n" text "${text}")
    string(APPEND source "#line 1 \"${file}\"\n${text}")
  endforeach()
  string(REGEX MATCHALL "\nKERNEL\\([a-z0-9_]+" entries "${source}")
  list(TRANSFORM entries REPLACE "\nKERNEL\\((.*)" "    {\"\\1\", Entry<\\1>::run, Entry<\\1>::kSizes},\n")
  list(JOIN entries "" entries)
  string(REGEX REPLACE "\nKERNEL\\(([a-z0-9_]+)," "\nKERNEL_HEAD \\1(LOCAL Real* shared," source "${source}")
  list(TRANSFORM headers REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE includes)
  list(JOIN includes "" includes)
  # The kernels lie in a namespace, where a system header must not be met for the first time.
  set(system_includes "")
  if(device/simd/intrinsics.h IN_LIST files)
    set(system_includes "#include \"device/simd/intrinsics.h\"\n")
  endif()
  if(program_CPU_ONLY)
    set(source "")
  endif()

  set(reals float double)
  set(precisions kSingle kDouble)
  foreach(real precision IN ZIP_LISTS reals precisions)
    set(image ${folder}/${name}_${real}.fatbin)
    list(APPEND images ${image})
    if(program_REAL AND NOT program_REAL STREQUAL real)
      file(CONFIGURE OUTPUT ${image} CONTENT "")
      continue()
    endif()

    foreach(instruction_set ${instruction_sets})
      set(table ${name}_${instruction_set}_${real})
      configure_file(${templates}/cpu/kernels.cpp.in ${folder}/${table}.cpp @ONLY)
      target_sources(${layer} PRIVATE ${folder}/${table}.cpp)
      set_source_files_properties(${folder}/${table}.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
        COMPILE_OPTIONS "-O2;-Wno-psabi;-Wno-unused-parameter;-Wno-maybe-uninitialized;${${instruction_set}_flags}")
      string(APPEND declarations "extern const CpuKernel ${table}[];\n")
      string(APPEND builds "      {\"${instruction_set}\", Precision::${precision}, ${table}},\n")
    endforeach()

    if(CUDAToolkit_NVCC_EXECUTABLE AND NOT program_CPU_ONLY)
      file(CONFIGURE OUTPUT ${folder}/${name}.cu @ONLY CONTENT
        "#include \"device/cuda/dialect.cuh\"\n#include \"device/gpu/dialect.h\"\n@includes@")
      list(TRANSFORM VOXPHYS_CUDA_CODE PREPEND "-gencode=" OUTPUT_VARIABLE codes)
      add_custom_command(OUTPUT ${image} VERBATIM
        COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --fatbin -std=c++17 ${codes} -DVOXPHYS_REAL=${real}
                -DTHREADS=${threads} -I${root} -o ${image} ${folder}/${name}.cu
        DEPENDS device/cuda/dialect.cuh ${gpu_files})
      target_sources(${layer} PRIVATE ${image})
    else()
      file(CONFIGURE OUTPUT ${image} CONTENT "")
    endif()
  endforeach()

  configure_file(${templates}/program.cpp.in ${folder}/${name}.cpp @ONLY)
  target_sources(${layer} PRIVATE ${folder}/${name}.cpp)
  set_source_files_properties(${folder}/${name}.cpp PROPERTIES OBJECT_DEPENDS "${images}")
endfunction()
