target_include_directories(${layer} PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(${layer} PUBLIC Threads::Threads fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS VOXPHYS_VERSION="${PROJECT_VERSION}")

# Every layer reuses these.
target_precompile_headers(${layer} PRIVATE <algorithm> <array> <atomic> <cmath> <filesystem>
  <functional> <map> <memory> <mutex> <numeric> <optional> <span> <string> <variant> <vector>
  <fmt/format.h>)
