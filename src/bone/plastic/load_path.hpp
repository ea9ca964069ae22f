// The load of an elastoplastic model as its supports move, in steps that follow the curve.
#pragma once

#include "bone/plastic/load_step.hpp"

namespace voxphys::physics::bone {

/// Magnitudes: in mm and N, or in radians and N mm.
struct CurvePoint {
  double travel = 0;
  double load = 0;
  /// Those that led here, in steps that were given up too.
  std::int64_t iterations = 0;
};

/// It starts at zero, and its second point ends the elastic part.
using Curve = std::vector<CurvePoint>;

/// Where the curve meets its elastic part shifted by `offset`, if it gets that far.
std::optional<CurvePoint> offset_yield(const Curve& curve, double offset);

/// The slope of the segment that ends at this point.
double slope_before(const Curve& curve, std::size_t point);

struct PathPlan {
  /// Of the elastic solution that the path starts from. The sign gives the sense of the test.
  double solved_travel = 0;
  double stiffness = 0;
  /// Where the path ends, unless the load reaches `load` before.
  double travel = 0;
  std::optional<double> load;
  /// If given, a step ends at each of so many equal parts of the travel. More lie between them
  /// where the curve bends.
  std::optional<std::int64_t> steps;
  /// The offset in travel that defines the yield point, which the steps must resolve.
  double offset = 0;
  /// Of each step's energy, against the work in that step.
  double tolerance = 0;
  std::int64_t max_iterations = 0;
};

/// With the state of a LoadStep, all that is needed to go on.
struct PathProgress {
  Curve curve{CurvePoint{}};
  /// The travel that the next step should try.
  double next_step = 0;
};

class LoadPath {
 public:
  LoadPath(LoadStep& step, const PathPlan& plan)
      : step_(step), plan_(plan), length_(plan.solved_travel) {}

  /// Goes on from an earlier run, whose state the LoadStep has been given.
  void resume(PathProgress progress);
  /// Adds a point. Throws a ConvergenceError if even shorter steps fail, or if the travel is used
  /// up before the plan's load is reached.
  void advance();
  bool done() const;
  /// From 0 to 1.
  double fraction() const;
  const PathProgress& progress() const { return progress_; }

 private:
  CurvePoint elastic_step();
  CurvePoint plastic_step();
  double next_end(double length) const;
  double allowed_bend(const CurvePoint& end) const;
  void stretch_to(double end);

  LoadStep& step_;
  PathPlan plan_;
  /// The travel of the LoadStep's increment.
  double length_;
  PathProgress progress_;
};

}  // namespace voxphys::physics::bone
