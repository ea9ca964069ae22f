// The Python side of a running job: its callbacks, Ctrl-C, and the end of the interpreter.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>

#include "voxphys/monitor.hpp"

namespace voxphys::python {

/// Does the work without the GIL. `progress` may be None. What a callback or a signal handler
/// raises stops the work, and is raised from here.
void run_released(nanobind::handle progress, nanobind::handle note, bool on_main_thread,
                  const std::function<void(Monitor&)>& work);

/// Stops the jobs of daemon threads and waits for them, since a thread that asks for the GIL after
/// the interpreter's end takes the process down.
void stop_jobs();

/// For a forked child, which has none of its parent's other threads.
void forget_jobs();

}  // namespace voxphys::python
