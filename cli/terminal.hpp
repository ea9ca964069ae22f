#pragma once

#include "core/timer.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys::cli {

/// Notes and a progress bar on standard error. SIGINT and SIGTERM cancel the job; a second one
/// ends the process at once.
class Terminal final : public Monitor {
 public:
  /// Under MPI only the first rank `speaks`.
  explicit Terminal(bool speaks);
  ~Terminal() override { erase_bar(); }

  void progress(std::string_view stage, double fraction) override;
  void note(std::string_view message) override;
  bool cancelled() override;

 private:
  void erase_bar() noexcept;

  bool speaks_;
  bool draws_;
  bool bar_shown_ = false;
  Timer since_drawn_;
};

}  // namespace voxphys::cli
