# A build of its own, with Clang: the library under libFuzzer and the sanitizers. See ./run.
cmake_minimum_required(VERSION 3.22)
project(voxphys_fuzz LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_BUILD_TYPE None CACHE STRING "" FORCE)
set(VOXPHYS_CUDA OFF CACHE BOOL "")
set(sanitizers address,undefined,float-cast-overflow)
add_compile_options(
  -O1 -gline-tables-only -fsanitize=fuzzer-no-link,${sanitizers} -fno-sanitize-recover=all)
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# Only what the fuzzer links is built. That leaves out the plugins, which hold other people's parsers.
add_subdirectory(../.. voxphys EXCLUDE_FROM_ALL)

add_executable(fuzz main.cpp)
target_link_libraries(fuzz PRIVATE voxphys_static -fsanitize=fuzzer,${sanitizers})
