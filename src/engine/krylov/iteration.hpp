// The loop of conjugate gradients, and the criterion that ends it.
#pragma once

#include "engine/krylov/cg.hpp"

namespace voxphys {

/// Decides when an iteration ends. All ranks must decide alike.
class StoppingCriterion {
 public:
  virtual ~StoppingCriterion() = default;

  /// It sees every step once, in order. It may throw a ConvergenceError to give up.
  virtual bool stops_after(const ConjugateGradients::Step& step) = 0;
};

/// Improves x until the criterion stops it, and returns false if `max_iterations` came first. The
/// iteration must have been started, so that r is the residual of x.
inline bool iterate(ConjugateGradients& cg, const Vector& x, const Vector& r,
                    StoppingCriterion& criterion, std::int64_t max_iterations) {
  for (std::int64_t count = 0; count < max_iterations; ++count) {
    if (criterion.stops_after(cg.step(x, r))) return true;
  }
  return false;
}

}  // namespace voxphys
