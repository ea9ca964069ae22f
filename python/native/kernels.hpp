// The matrix products, the stencil and the FFT on arrays, for voxphys/kernels.py.
#pragma once

#include <nanobind/nanobind.h>

namespace voxphys::python {

void add_kernels(nanobind::module_& module);

}  // namespace voxphys::python
