add_library(voxphys SHARED)
target_include_directories(voxphys PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_compile_features(voxphys INTERFACE cxx_std_20)
target_compile_definitions(voxphys PRIVATE VOXPHYS_VERSION="${PROJECT_VERSION}")
target_link_libraries(voxphys
  PUBLIC Threads::Threads fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE ${CMAKE_DL_LIBS})

target_precompile_headers(voxphys PRIVATE <algorithm> <array> <atomic> <cmath> <filesystem>
  <functional> <memory> <numeric> <optional> <span> <string> <variant> <vector> <fmt/format.h>)

# A module that holds a library which is slow to load. core/shared_library.hpp opens it on demand.
function(voxphys_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "" "SOURCES;LIBRARIES")
  add_library(voxphys_${name} MODULE ${plugin_SOURCES})
  target_link_libraries(voxphys_${name} PRIVATE voxphys ${plugin_LIBRARIES})
  set_property(GLOBAL APPEND PROPERTY voxphys_plugins voxphys_${name})
endfunction()

# Every .cpp file directly in a layer's folder is compiled. A layer that needs libraries, plugins
# or generated files says so in its own layer.cmake.
foreach(layer core device comm image grid linalg bone flow heat potential codec perf io report jobs)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  target_sources(voxphys PRIVATE ${sources})
  include(${CMAKE_CURRENT_SOURCE_DIR}/${layer}/layer.cmake OPTIONAL)
endforeach()
