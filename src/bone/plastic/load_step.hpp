// One load step of an elastoplastic model. Its displacements minimise a convex energy, which
// nonlinear conjugate gradients find with the elastic multigrid as their preconditioner.
#pragma once

#include "bone/plastic/plastic_cells.hpp"

namespace voxphys::physics::bone {

/// The displacements so far are the solver's solution, and increment() is the step from there. All
/// is in the solver's units.
class LoadStep {
 public:
  /// Takes the solver's solution as the first increment, from an unloaded model.
  LoadStep(PlasticCells& cells, Monitor& monitor);

  /// Multiplies the increment. That sets how far the supports move, and extrapolates the rest.
  void scale(double factor);
  /// The largest ratio of stress to initial strength if the increment were elastic.
  double demand();
  /// Moves the free nodes until the energy is within `tolerance` times the work of its minimum.
  /// Returns that work, of the final forces over the increment, or nothing if iterations run out.
  std::optional<double> balance(double tolerance, std::int64_t max_iterations);
  /// Adds the increment to the displacements and the history, and keeps it as the next guess.
  void commit();

  PlasticCells& cells() const { return cells_; }
  const Vector& displacements() const { return x_; }
  const Vector& increment() const { return d_; }
  /// The sum over all calls to balance().
  std::int64_t iterations() const { return iterations_; }

 private:
  /// A place on the line along p.
  struct Trial {
    double length;
    /// p.r: how fast the energy falls there.
    double descent;
  };

  Trial search_line(double descent, double guess);
  /// y = keep y + add x
  void combine(double keep, double add, const Vector& x, const Vector& y);

  PlasticCells& cells_;
  Monitor& monitor_;
  Multigrid& multigrid_;
  Buffer factors_;
  Vector x_, d_;
  /// The residual, the one before it, the preconditioned residual and the direction.
  Vector r_, last_r_, z_, p_;
  std::int64_t iterations_ = 0;
};

}  // namespace voxphys::physics::bone
