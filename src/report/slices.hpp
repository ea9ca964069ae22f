// Plane cuts through a field.
#pragma once

#include "report/miniature.hpp"
#include "report/page.hpp"

namespace voxphys {

/// A stack across each axis with a colour bar, and the middle slices as slice_x.png and so on.
/// `unit` is that of the field's size.
void add_slices(Page& page, const Miniature& field, std::string_view unit = "mm");

}  // namespace voxphys
