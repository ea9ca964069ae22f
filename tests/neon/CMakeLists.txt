# The kernel tests for 64-bit ARM, cross-compiled and run under qemu-user. See ./run neon.
cmake_minimum_required(VERSION 3.22)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
project(voxphys_neon LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(src ${PROJECT_SOURCE_DIR}/../../src)
set(gtest /usr/src/googletest/googletest)

# Only headers can come from the machine's own packages.
add_compile_definitions(FMT_HEADER_ONLY VOXPHYS_VERSION="neon")
add_compile_options(-ffp-contract=fast -idirafter /usr/include)
include_directories(${src} ${src}/../tests ${gtest} ${gtest}/include /usr/include/eigen3)

file(GLOB sources ${src}/core/*.cpp ${src}/device/*.cpp ${src}/device/cpu/*.cpp
     ${src}/device/opencl/*.cpp ${src}/grid/*.cpp ${src}/linalg/*.cpp)
add_executable(voxphys ${sources} ${src}/comm/halo.cpp ${src}/image/mask.cpp ${src}/image/slabs.cpp
  ${src}/bone/model/elasticity.cpp ${src}/bone/elastic/solver.cpp ../engine/kernels_test.cpp
  ../engine/sliced_test.cpp ../linalg/fft_test.cpp ../linalg/algebra_test.cpp
  ${src}/flow/lattice/cell_numbers.cpp ${src}/flow/lattice/fluid.cpp ${src}/flow/lattice/lattice.cpp
  ${src}/flow/lattice/opening_ports.cpp ${src}/flow/lattice/plan.cpp ../flow/lattice_test.cpp
  ${gtest}/src/gtest-all.cc ${gtest}/src/gtest_main.cc)
set_target_properties(voxphys PROPERTIES OUTPUT_NAME test_neon)
include(${src}/device/program.cmake)
include(${src}/bone/layer.cmake)
include(${src}/linalg/programs.cmake)
include(${src}/flow/layer.cmake)

file(GLOB codec ${src}/codec/*.cpp)
list(FILTER codec EXCLUDE REGEX "/(strip|inpaint)[a-z_]*.cpp$")
target_sources(voxphys PRIVATE ${codec} crc.cpp ../codec/streams_test.cpp)
include(${src}/codec/layer.cmake)
set_source_files_properties(../codec/streams_test.cpp PROPERTIES
  COMPILE_DEFINITIONS VOXPHYS_CODEC_STREAMS="${src}/../tests/codec/streams")
