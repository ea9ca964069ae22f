// A mechanical test past yield: the elastic solve, the load steps, and what follows from them.
#pragma once

#include "bone/plastic/load_path.hpp"

namespace voxphys::physics::bone {

/// Lets a test be stopped between two load steps, and taken up again.
class StepStore {
 public:
  virtual ~StepStore() = default;

  /// Gives the path and its LoadStep the stored state, if there is one. No step has been taken.
  virtual void restore(LoadPath& path) = 0;
  virtual void after_step(const LoadPath& path) = 0;
};

/// The solver's options, in the precision that the load steps need.
SolverOptions for_load_steps(SolverOptions options);

/// The memory that a test needs beyond that of a linear solve.
double plastic_bytes_per_element(const Model& model, Precision precision);

/// All ranks make each call.
class YieldTest {
 public:
  /// Solves the elastic problem and plans the load. The analysis and the loading must outlive it.
  YieldTest(Analysis& analysis, const Loading& loading, const YieldLaw& law,
            const PlasticityOptions& options, const Accuracy& accuracy);

  /// Takes load steps to the end of the plan. `store` may be null.
  void run(StepStore* store, Monitor& monitor);
  /// The numbers of a test that has run. The record of the model is left empty.
  PlasticityResult result();

  /// A hash of all that decides the states that the test passes through.
  std::uint64_t fingerprint() const;
  const LoadPlan& plan() const { return plan_; }
  PlasticCells& cells() { return cells_; }

 private:
  const Loading& loading_;
  Convergence elastic_;
  LoadPlan plan_;
  PlasticCells cells_;
  LoadCurve curve_;
  std::int64_t resumed_steps_ = 0;
};

/// What a reader of the result should know about its curve.
std::vector<std::string> curve_notes(const PlasticityResult& result);

}  // namespace voxphys::physics::bone
