// Solves for the unknown voxels of strips by conjugate gradients, preconditioned with a multigrid
// V-cycle: red-black sweeps, and coarse voxels that join 2 x 2 x 2.
#pragma once

#include "codec/inpainting/strips.hpp"
#include "engine/kernels/cpu_routine.hpp"

namespace voxphys::physics::codec {

/// The three axes, then the two diagonals of the planes xy, xz and yz.
constexpr std::array<std::array<int, 3>, 9> kDirections{{{1, 0, 0},
                                                         {0, 1, 0},
                                                         {0, 0, 1},
                                                         {1, 1, 0},
                                                         {-1, 1, 0},
                                                         {1, 0, 1},
                                                         {-1, 0, 1},
                                                         {0, 1, 1},
                                                         {0, -1, 1}}};

/// A field for each of kDirections, which may be empty. A link that leaves the box, or has no
/// unknown end, must be 0.
using Conductances = std::array<Field, kDirections.size()>;

class StripSolver {
 public:
  /// The fields that it takes for each strip.
  static constexpr int kFields = 11;

  /// The options must have a monitor.
  StripSolver(const Mask& mask, const Strips& strips, const KernelOptions& options);
  ~StripSolver();

  /// `exact` gives the equations. `rough` is like it, with only positive links along the axes. Both
  /// outlive the solves.
  void set(const Conductances& exact, const Conductances& rough);

  struct Outcome {
    int iterations = 0;
    /// The maximum of the preconditioned residual at the unknown voxels, which is near their error.
    float largest_error = 0;
  };

  /// Improves the unknown voxels of `values` until their error is below `tolerance`, or has fallen
  /// to `reduction` of what it was.
  Outcome solve(Field& values, float tolerance, float reduction, int max_iterations);

 private:
  struct Grid;

  void residual(const Grid& grid, const StripMatrix& matrix, const float* b, const Field& x,
                Field& out) const;
  void coarsen(const Grid& fine, Grid& coarse) const;
  void cycle(std::size_t level);

  Monitor& monitor_;
  CpuRoutine residual_, sweep_;
  std::vector<Grid> grids_;
  std::vector<Direction> exact_;
  Field direction_, product_;
};

}  // namespace voxphys::physics::codec
