// How a running job talks to its caller: the library itself never prints.
#pragma once

#include <string_view>

#include "voxphys/error.hpp"

#include "voxphys/export.hpp"

namespace VOXPHYS_API voxphys {

/// The base class is silent and never cancels. Jobs call it only from the thread that started them.
class Monitor {
 public:
  virtual ~Monitor() = default;

  /// `fraction` runs from 0 to 1 within each stage.
  virtual void progress(std::string_view /*stage*/, double /*fraction*/) {}
  /// Something that the user should know, such as the memory estimate or a fallback.
  virtual void note(std::string_view /*message*/) {}
  virtual bool cancelled() { return false; }

  /// Long loops call this a few times a second.
  void check() {
    if (cancelled()) throw Interrupted("interrupted");
  }

  void step(std::string_view stage, double fraction) {
    check();
    progress(stage, fraction);
  }
};

}  // namespace VOXPHYS_API voxphys
