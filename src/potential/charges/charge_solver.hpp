// The energy, potentials and forces of point charges in open space.
#pragma once

#include "device/device.hpp"
#include "potential/density/settings.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

/// What a solve found beside the potentials and the forces.
struct ChargeSolution {
  double energy = 0;
  /// The largest of the relative errors of forces, potentials and energy, from direct sums at a
  /// sample of the charges.
  double estimated_error = 0;
  /// Never the automatic one.
  PoissonMethod method = PoissonMethod::kDirect;
  /// The outermost mesh and its cut-off. They are 0 for the direct sum.
  PointGrid mesh = {};
  double cutoff = 0;
  /// The outermost and those of crowds of charges, and the multigrid's cycles on all.
  std::int64_t meshes = 0;
  std::int64_t cycles = 0;
};

/// Two charges in one place, by their indices.
class CoincidentCharges : public InputError {
 public:
  CoincidentCharges(std::int64_t one, std::int64_t other)
      : InputError("the charges {} and {} (counted from 0) are at the same place", one, other),
        first(one),
        second(other) {}

  std::int64_t first, second;
};

/// Call solve() in each step of a dynamics loop. The solver keeps its meshes while they suit the
/// charges, and the multigrid starts from its last solution. The charges may change in any way.
///
/// The tolerance bounds the root mean square error of the forces and of the potentials, each
/// relative to their own root mean square, and the relative error of the energy.
class ChargeSolver {
 public:
  /// The multigrid runs on `device`, which must outlive the solver; null is the CPU. There the
  /// automatic method is the direct sum for a few thousand charges and the FFT for more.
  explicit ChargeSolver(const PoissonSettings& settings = {}, Device* device = nullptr);
  ChargeSolver(ChargeSolver&&) noexcept;
  ~ChargeSolver();

  /// Roughly, for evenly spread charges and beside the caller's arrays.
  static double bytes(std::int64_t charges, const PoissonSettings& settings);

  /// All four have an entry for each charge. A potential is that of all the other charges. Throws
  /// an InputError for a value that is not finite, and CoincidentCharges.
  ChargeSolution solve(std::span<const Vector3> positions, std::span<const double> charges,
                       std::span<double> potentials, std::span<Vector3> forces,
                       Monitor* monitor = nullptr);

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace voxphys
