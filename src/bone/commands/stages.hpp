// The stages that a run goes through before it solves: reading, choosing the specimen, and set-up.
#pragma once

#include "bone/commands/options.hpp"
#include "bone/setup/loading.hpp"
#include "job/job_run.hpp"

namespace voxphys::physics::bone {

/// Reads a scan or an n88model, and gives the run its notes.
ScanModel read_model(const ModelOptions& options, JobRun& run);

/// Drops the bone that carries no load, and gives the model its box. The run records the test and
/// the end caps as a preset or the supports have decided them.
Loading prepare_loading(const LoadingOptions& options, ScanModel& scan, JobRun& run);

Accuracy accuracy_of(const SolverOptions& options);

/// What a job needs beyond one ordinary linear solve.
struct Effort {
  double solves = 1;
  double bytes_per_element = 0;
  /// The solver is known to change to double precision.
  bool ends_in_double = false;
};

/// Chooses the device and checks the memory. The model has its box.
Device& open_device(const Model& model, const SolverOptions& options, JobRun& run,
                    const Effort& effort);

/// Opens the device, and sets the model up.
std::unique_ptr<Analysis> start_analysis(const Model& model, const SolverOptions& options,
                                         JobRun& run, const Effort& effort = {});

}  // namespace voxphys::physics::bone
