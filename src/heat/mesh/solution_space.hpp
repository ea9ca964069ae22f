// While a matrix stays the same, its earlier solutions hold most of the next one (Fischer, Comput.
// Methods Appl. Mech. Eng. 163, 1998). They are kept orthonormal in its energy.
#pragma once

#include "engine/sparse/sliced_matrix.hpp"

namespace voxphys::physics::heat::fem {

class SolutionSpace {
 public:
  /// Each vector costs memory, and a pass in every solve.
  static constexpr std::uint32_t kCapacity = 16;

  /// The engine runs mesh_heat_program().
  SolutionSpace(const SlicedMatrix& matrix, Engine& kernels);

  void clear() { size_ = 0; }
  /// Returns the best solution within the space, and turns the load in r into its residual.
  const Buffer& project(const Buffer& r);
  /// Takes the solution for that residual, and adds the projection to it. With `learn`, the space
  /// grows by what it lacked.
  void complete(const Buffer& x, bool learn);

 private:
  /// Returns the inner products of x with the first `count` vectors.
  std::vector<double> dots(std::uint32_t count, const Buffer& x);
  /// Vector `slot` of y becomes `keep` x plus the weighted sum of the first vectors.
  void combine(std::span<const double> weights, double keep, const Buffer& x, const Buffer& y,
               std::uint32_t slot = 0);
  void add(const Buffer& x);

  SlicedMatrix matrix_;
  Engine& kernels_;
  std::uint32_t rows_;
  std::uint32_t size_ = 0;
  /// It holds one vector after another.
  Buffer basis_;
  Buffer projection_, product_, sums_, weights_;
};

}  // namespace voxphys::physics::heat::fem
