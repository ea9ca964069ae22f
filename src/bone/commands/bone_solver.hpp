// The options on how a bone model is solved.
#pragma once

#include "bone/elastic/analysis.hpp"
#include "job/facts.hpp"

namespace voxphys {

struct SolverOptions {
  double tolerance = 1e-6;
  std::optional<std::int64_t> max_iterations;
  Method method;
};

OptionList describe(SolverOptions& options);

/// Throws an InputError for values out of range.
Accuracy accuracy_of(const SolverOptions& options);

/// What a job needs beyond one linear solve.
struct Effort {
  double solves = 1;
  double bytes_per_element = 0;
};

/// Chooses the device, checks the memory, and sets the model up. The model has its box.
std::unique_ptr<Analysis> start_analysis(const Model& model, const SolverOptions& options,
                                         JobRun& run, const Effort& effort = {});

}  // namespace voxphys
