// How a function on arrays runs: without the GIL, on its threads, and open to Ctrl-C.
#pragma once

#include <memory>
#include <optional>

#include "caller.hpp"
#include "core/threads.hpp"

namespace voxphys::python {

/// Plans outlive calls, so they ask whichever call runs on this thread.
class CurrentCall final : public Monitor {
 public:
  bool cancelled() override { return monitor != nullptr && monitor->cancelled(); }

  static inline thread_local Monitor* monitor = nullptr;
};

inline CurrentCall current_call;

/// The threads, where 0 means all, and whether this is the interpreter's main thread.
struct Context {
  int threads;
  bool on_main_thread;

  void run(const std::function<void()>& work) const {
    run_released(nanobind::none(), nanobind::none(), on_main_thread, [&](Monitor& monitor) {
      const std::unique_ptr<Monitor, void (*)(Monitor*)> leave(
          CurrentCall::monitor = &monitor, [](Monitor*) { CurrentCall::monitor = nullptr; });
      std::optional<ThreadScope> scope;
      if (threads > 0 && threads != thread_count()) scope.emplace(threads);
      work();
    });
  }
};

}  // namespace voxphys::python
