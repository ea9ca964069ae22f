// Jacobi's preconditioner on solid cubes in double precision, until rho < 1e-14 rho0, as in
// Table 5.1 of the paper on bone that docs/performance.md cites. The cubes are in the axial test.
#include "bone/model/mechanical_test.hpp"

namespace voxphys::physics::bone {
namespace {

void solve_cube(int side) {
  const Timer timer;
  Monitor monitor;
  Communicator ranks;
  const Index3 shape{side, side, side};
  Model model{Mask(shape), {{}, shape}, {1, 1, 1}, {isotropic(0.3)}, 1};
  for (int i = 0; i < side * side * side; ++i)
    model.bone.set(i % side, i / side % side, i / side / side);
  const auto device = open_device(list_devices(Backend::kCpu).front());
  Analysis analysis(model, {PreconditionerKind::kJacobi, Precision::kDouble}, *device, ranks,
                    monitor);
  Solver& solver = analysis.solver();
  TileOperator& matrix = solver.multigrid().matrix();
  const Vector r = matrix.new_vector();
  // It starts from zero between the ends, where voxphys itself starts from a ramp.
  const LoadCase axial = mechanical_test(model, {}).load;
  const auto at_ends = [&](const Index3& node) {
    return axial.fixed(node)[2] != 0 ? axial.displacement(node) : Vector3{};
  };
  solver.start({axial.fixed, at_ends}, r);
  matrix.clear(r);
  ConjugateGradients cg(matrix,
                        [&](const Vector& b, const Vector& z) { solver.multigrid().apply(b, z); });
  cg.start(solver.solution(), r);
  // A step reports the rho that it started from.
  const auto next_rho = [&] {
    const auto [length, decrement] = cg.step(solver.solution(), r);
    return length == 0 ? 0 : decrement / length;
  };
  int iterations = 1;
  for (const double first = next_rho(); next_rho() >= 1e-14 * first;) ++iterations;
  fmt::print("{:2}^3: {:3} iterations, {:.5f} s\n", side, iterations, timer.seconds());
}

}  // namespace
}  // namespace voxphys::physics::bone

int main() try {
  for (const int side : {3, 4, 8, 15, 31, 47}) voxphys::physics::bone::solve_cube(side);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
