// The solvers of Poisson's equation in open space, for voxphys/electrostatics.py.
#pragma once

#include <nanobind/nanobind.h>

namespace voxphys::python {

void add_poisson(nanobind::module_& module);

}  // namespace voxphys::python
