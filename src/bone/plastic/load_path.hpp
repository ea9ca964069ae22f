// The load of an elastoplastic model as its supports move, in steps that follow the curve.
#pragma once

#include "bone/plastic/load_plan.hpp"
#include "bone/plastic/load_step.hpp"

namespace voxphys::physics::bone {

/// Where the curve meets its elastic part shifted by `offset`, if it gets that far.
std::optional<CurvePoint> offset_yield(const LoadCurve& curve, double offset);

/// The slope of the segment that ends at this point.
double slope_before(const LoadCurve& curve, std::size_t point);

/// With the state of a LoadStep, all that is needed to go on.
struct PathProgress {
  LoadCurve curve{CurvePoint{}};
  /// The displacement that the next step should try.
  double next_step = 0;
};

class LoadPath {
 public:
  LoadPath(LoadStep& step, const LoadPlan& plan)
      : step_(step), plan_(plan), length_(plan.solved_displacement) {}

  /// Goes on from an earlier run, whose state the LoadStep has been given.
  void resume(PathProgress progress);
  /// Adds a point. Throws a ConvergenceError if even shorter steps fail, or if the displacement is
  /// used up before the plan's load is reached.
  void advance();
  bool done() const;
  /// From 0 to 1.
  double fraction() const;
  const PathProgress& progress() const { return progress_; }
  LoadStep& step() const { return step_; }

 private:
  CurvePoint elastic_step();
  CurvePoint plastic_step();
  double next_end(double length) const;
  double allowed_bend(const CurvePoint& end) const;
  void stretch_to(double end);

  LoadStep& step_;
  LoadPlan plan_;
  /// The displacement of the LoadStep's increment.
  double length_;
  PathProgress progress_;
};

}  // namespace voxphys::physics::bone
