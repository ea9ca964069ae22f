// A model that comes whole, with its materials and constraints, from FAIM.
#pragma once

#include "bone/setup/scan_model.hpp"

namespace voxphys::physics::bone {

bool is_n88model(const std::string& path);

/// Calls `on_mesh` once the file has proved to hold a mesh.
ScanModel read_n88model(const std::string& path, const std::function<void()>& on_mesh);

}  // namespace voxphys::physics::bone
