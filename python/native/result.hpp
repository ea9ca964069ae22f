// A command's result, which gives its fields, its report and its files when it is asked.
#pragma once

#include <nanobind/nanobind.h>

namespace voxphys::python {

void add_result(nanobind::module_& module);

}  // namespace voxphys::python
