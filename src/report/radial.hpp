#pragma once

#include <functional>

#include "report/picture.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// A positive function of direction as a shaded surface: its distance from the centre and its
/// colour both show the value. `name` goes on the colour bar.
Picture draw_radial(const std::function<double(const Vector3&)>& value_along,
                    const std::string& name);

}  // namespace voxphys
