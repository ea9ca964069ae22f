// The box that is homogenised. A mean stress over a box says nothing unless the bone fills it.
#pragma once

#include "bone/model/specimen.hpp"

namespace voxphys::physics::bone {

/// The scan's box or the mask's, less its partial faces. Throws an InputError that names a box
/// which the bone fills if that takes over a tenth of a side, or anything off a periodic cell.
Box filled_box(const Mask& bone, bool is_periodic, const Surroundings& around);

}  // namespace voxphys::physics::bone
