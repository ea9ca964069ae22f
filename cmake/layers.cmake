# Each top folder of src/ is a layer with a target of its own, which can include only the layers
# that it names and theirs.

option(VOXPHYS_UNITY "Compile each folder as one unit, which shortens a whole build" ON)

# voxphys_layer(NAME [BELOW...]) compiles src/NAME as the object library voxphys_NAME. A layer that
# needs libraries, plugins or kernels says so in its layer.cmake, where ${layer} is its target.
function(voxphys_layer name)
  set(layer voxphys_${name})
  set(folder ${PROJECT_SOURCE_DIR}/src/${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/src/.*/(plugin|mpi|hdf5|jpeg2000|cuda)/[^/]+$")
  add_library(${layer} OBJECT ${sources})
  set_property(GLOBAL APPEND PROPERTY voxphys_layers ${layer})

  # The layer's include path holds nothing but a link to its own folder.
  set(includes ${PROJECT_BINARY_DIR}/src/layers/${name})
  file(MAKE_DIRECTORY ${includes})
  file(CREATE_LINK ${folder} ${includes}/${name} SYMBOLIC)
  target_include_directories(${layer} PUBLIC ${includes})
  list(TRANSFORM ARGN PREPEND voxphys_ OUTPUT_VARIABLE below)
  target_link_libraries(${layer} PUBLIC ${below})
  if(below)
    target_precompile_headers(${layer} REUSE_FROM voxphys_core)
  endif()

  set_target_properties(${layer} PROPERTIES UNITY_BUILD ${VOXPHYS_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH group)
    cmake_path(RELATIVE_PATH group BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/src)
    string(REPLACE / _ group ${group})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  file(GLOB commands CONFIGURE_DEPENDS ${folder}/commands/*.cpp)
  if(commands)
    voxphys_cold(${commands})
  endif()
  include(${folder}/layer.cmake OPTIONAL)
endfunction()

# Sources without hot loops, such as a layer's commands, form one unit that is optimised less.
function(voxphys_cold)
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${name}_cold)
  set(unit ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${layer}.dir/Unity/unity_${name}_cold_cxx.cxx)
  set_source_files_properties(${unit} PROPERTIES COMPILE_OPTIONS "-O1;-Wno-maybe-uninitialized")
endfunction()

# A module that holds a library which is slow to load. core/shared_library.hpp opens it on demand.
function(voxphys_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "" "SOURCES;LIBRARIES")
  add_library(voxphys_${name} MODULE ${plugin_SOURCES})
  target_include_directories(voxphys_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(voxphys_${name} PRIVATE voxphys ${plugin_LIBRARIES})
  set_target_properties(voxphys_${name} PROPERTIES
    CXX_VISIBILITY_PRESET default UNITY_BUILD ${VOXPHYS_UNITY})
  set_property(GLOBAL APPEND PROPERTY voxphys_plugins voxphys_${name})
endfunction()
