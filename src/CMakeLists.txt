include(${PROJECT_SOURCE_DIR}/cmake/layers.cmake)
include(device/program.cmake)

# No physics includes another.
set(physics bone flow heat potential codec)
voxphys_layer(core)
voxphys_layer(device core)
voxphys_layer(comm device)
voxphys_layer(image core)
voxphys_layer(surface image)
voxphys_layer(engine comm image)
voxphys_layer(io surface engine)
voxphys_layer(report surface engine)
voxphys_layer(job io report)
voxphys_layer(scan job)
foreach(name ${physics})
  voxphys_layer(${name} scan)
endforeach()
voxphys_layer(perf ${physics})
voxphys_layer(app perf)

get_property(layers GLOBAL PROPERTY voxphys_layers)
add_library(voxphys SHARED)
target_link_libraries(voxphys PUBLIC Threads::Threads fmt::fmt PRIVATE ${layers})
target_include_directories(voxphys INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(voxphys INTERFACE cxx_std_20)
# Until 1.0, each minor version may change the interface.
set_target_properties(voxphys PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# The same objects with all their symbols, for the tests and the benchmarks.
add_library(voxphys_static STATIC EXCLUDE_FROM_ALL)
target_link_libraries(voxphys_static PUBLIC ${layers})
