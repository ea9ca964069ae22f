// A bone model that is solved many times.
#pragma once

#include <nanobind/nanobind.h>

namespace voxphys::python {

void add_bone(nanobind::module_& module);

}  // namespace voxphys::python
