// Options and scans on their way between Python and the library. Texts travel as bytes, since a
// path need not be UTF-8.
#pragma once

#include <nanobind/nanobind.h>

#include "app/case.hpp"
#include "voxphys/scan.hpp"

namespace voxphys::python {

namespace nb = nanobind;

std::string text_of(nb::handle bytes);
nb::bytes bytes_of(std::string_view text);
nb::object object_of(const OptionValue& value);

/// Takes bool, int, float and bytes, and lists of float or of bytes.
OptionValue value_of(nb::handle value, Option::Kind kind);

Case case_of(const std::string& command, const nb::dict& settings, const nb::list& scans);

/// The scan of a `NativeScan` or a `Volume` of voxphys._scans. It reads a volume's array in place,
/// and keeps it alive.
Scan scan_of(nb::handle volume);

}  // namespace voxphys::python
