voxphys_find(Eigen3 libeigen3-dev)
target_link_libraries(${layer} PUBLIC Eigen3::Eigen)

include(${CMAKE_CURRENT_LIST_DIR}/programs.cmake)
