// The native half of voxphys.codec.
#pragma once

#include <nanobind/nanobind.h>

namespace voxphys::python {

void add_codec(nanobind::module_& module);

}  // namespace voxphys::python
