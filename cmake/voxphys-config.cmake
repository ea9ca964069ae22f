# find_package(voxphys) defines the target voxphys::voxphys.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(fmt)
include(${CMAKE_CURRENT_LIST_DIR}/voxphys-targets.cmake)
