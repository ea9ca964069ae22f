# A build of its own, with Clang: only the readers, under libFuzzer and the sanitizers. See ./run.
cmake_minimum_required(VERSION 3.22)
project(voxphys_fuzz LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(src ${PROJECT_SOURCE_DIR}/../../src)
include(${src}/../cmake/dependencies.cmake)

file(GLOB sources CONFIGURE_DEPENDS ${src}/core/*.cpp ${src}/image/*.cpp ${src}/io/*.cpp)
foreach(name element_shape increment_clock mesh mesh_model)
  list(APPEND sources ${src}/heat/${name}.cpp)
endforeach()
add_library(voxphys STATIC ${sources})
set(sanitizers address,undefined,float-cast-overflow)
target_compile_options(voxphys PUBLIC
  -O1 -gline-tables-only -fsanitize=fuzzer-no-link,${sanitizers} -fno-sanitize-recover=all)
target_compile_definitions(voxphys PUBLIC _GLIBCXX_ASSERTIONS VOXPHYS_VERSION="fuzz")
target_include_directories(voxphys PUBLIC ${src})
target_link_libraries(voxphys PUBLIC Threads::Threads fmt::fmt nlohmann_json::nlohmann_json)

# The plugins hold other people's parsers.
function(voxphys_plugin)
endfunction()
include(${src}/io/layer.cmake)

# The codec's decoder, and what finds its kernels.
file(GLOB sources CONFIGURE_DEPENDS ${src}/codec/*.cpp ${src}/device/device.cpp ${src}/device/cpu/*.cpp
     ${src}/device/opencl/*.cpp ${src}/engine/kernels/cpu_routine.cpp)
target_sources(voxphys PRIVATE ${sources})
include(${src}/device/program.cmake)
include(${src}/codec/layer.cmake)

add_executable(fuzz main.cpp)
target_link_libraries(fuzz PRIVATE voxphys -fsanitize=fuzzer,${sanitizers})
