// Direct solves on the few nodes that multigrid leaves moving.
//
// Where a scan's faces cut a strut lengthwise, they leave a sliver that is a voxel or two thick.
// Coarse cells are far too stiff for its bending, so the iteration takes dozens of steps to find
// it, and the larger the scan, the more slender is its worst sliver.
#pragma once

#include <cmath>
#include <memory>

#include "bone/elastic/solver.hpp"
#include "engine/krylov/iteration.hpp"

namespace voxphys::physics::bone {

class Subdomain;

/// Watches an iteration, and deflates the slivers that it finds: it balances their nodes once, and
/// then corrects each preconditioned residual so that they stay balanced (A-DEF2 in Tang, Nabben,
/// Vuik and Erlangga, J. Sci. Comput. 39, 2009). The decision to stop remains that of `rule`.
class SliverDeflation final : public StoppingCriterion {
 public:
  /// `precondition` is the one that `cg` calls, and is wrapped here. The iteration must not go on
  /// after this object has gone.
  SliverDeflation(TileOperator& matrix, const CellMaterials& materials, ConjugateGradients& cg,
                  Preconditioner& precondition, const Vector& x, const Vector& r,
                  StoppingCriterion& rule);
  ~SliverDeflation() override;

  bool stops_after(const ConjugateGradients::Step& step) override;

 private:
  /// Adds the nodes that the last step moved most, if they are few, and says whether it did. `peak`
  /// is that of the direction.
  bool extend(double peak);

  TileOperator& matrix_;
  const CellMaterials& materials_;
  ConjugateGradients& cg_;
  const Vector& x_;
  const Vector& r_;
  StoppingCriterion& rule_;
  /// It is null while this rank has no slivers.
  std::unique_ptr<Subdomain> subdomain_;
  int steps_ = 0;
  int factorisations_ = 0;
  /// The sum of all decrements.
  double descent_ = 0;
  /// How far the step at the last look moved any node.
  double last_move_ = HUGE_VAL;
  /// The step that balances the slivers does without multigrid.
  bool is_balancing_ = false;
  /// The rule gets that step's decrement with the next one.
  double unreported_ = 0;
};

}  // namespace voxphys::physics::bone
