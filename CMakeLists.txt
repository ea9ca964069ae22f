cmake_minimum_required(VERSION 3.22)
project(voxphys VERSION 0.1.0 LANGUAGES C CXX)

option(VOXPHYS_TESTS "Build the tests and benchmarks" OFF)
option(VOXPHYS_PYTHON "Build the Python package, for the interpreter Python_EXECUTABLE" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-restrict -Wno-subobject-linkage
                    -ffp-contract=fast -fno-math-errno
                    -fno-semantic-interposition -fopenmp-simd)

include(cmake/dependencies.cmake)
add_subdirectory(src)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(voxphys_cli ${cli_sources})
set_target_properties(voxphys_cli PROPERTIES OUTPUT_NAME voxphys UNITY_BUILD ${VOXPHYS_UNITY})
target_include_directories(voxphys_cli PRIVATE src)
target_compile_options(voxphys_cli PRIVATE -O1)
target_link_libraries(voxphys_cli PRIVATE voxphys CLI11::CLI11)
# Under this name the program stands in for ParOSol.
file(CREATE_LINK voxphys ${PROJECT_BINARY_DIR}/parosol SYMBOLIC)

if(VOXPHYS_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/install.cmake)

if(VOXPHYS_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
