// Options and scans on their way between Python and the library. Texts travel as bytes, since a
// path need not be UTF-8.
#pragma once

#include <nanobind/nanobind.h>

#include "io/scan/held_volume.hpp"
#include "app/case.hpp"

namespace voxphys::python {

namespace nb = nanobind;

std::string text_of(nb::handle bytes);
nb::bytes bytes_of(std::string_view text);
nb::object object_of(const OptionValue& value);

/// `settings` holds bool, int, float and bytes, and lists of float or of bytes.
Case case_of(const std::string& command, const nb::dict& settings, const nb::list& scans);

/// A `voxphys._scans.Volume`, which the library can open by its name while this object lives.
class PinnedVolume {
 public:
  explicit PinnedVolume(nb::handle volume);

  const HeldVolume& held() const { return *held_; }

 private:
  Py_buffer buffer_{};
  std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> pin_{&buffer_, PyBuffer_Release};
  std::optional<HeldVolume> held_;
};

}  // namespace voxphys::python
