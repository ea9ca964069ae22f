// The native half of voxphys.Scan.
#pragma once

#include <nanobind/nanobind.h>

namespace voxphys::python {

void add_scan(nanobind::module_& module);

}  // namespace voxphys::python
