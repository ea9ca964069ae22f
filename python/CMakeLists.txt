find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  voxphys_missing("Python 3.10 or later, with its headers," python3-dev)
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir RESULT_VARIABLE failed
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(failed)
  message(FATAL_ERROR "nanobind was not found. Install it with:\n"
                      "  ${Python_EXECUTABLE} -m pip install -r python/requirements.txt")
endif()
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(voxphys_python NB_SUPPRESS_WARNINGS ${sources})
target_include_directories(voxphys_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(voxphys_python PRIVATE voxphys)
# Its sources are not ours to lint.
target_compile_options(nanobind-static PRIVATE -Wno-shadow)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# With the build's python/ on PYTHONPATH, the package can be imported in place.
set(package ${CMAKE_CURRENT_BINARY_DIR}/voxphys)
set_target_properties(voxphys_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib/voxphys)
file(MAKE_DIRECTORY ${package}/bin)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/voxphys ${package}/bin/voxphys SYMBOLIC)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/voxphys voxphys/*.py* voxphys/py.typed)
foreach(file ${files})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/voxphys/${file} ${package}/${file} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS voxphys_python LIBRARY DESTINATION . COMPONENT runtime)
endif()
