// electrostatics.py has checked the arrays, and lets one thread at a time use a solver.
#include "poisson.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "context.hpp"
#include "potential/charges/charge_solver.hpp"
#include "potential/density/density_solver.hpp"

namespace voxphys::python {
namespace {

namespace nb = nanobind;
using Input = nb::ndarray<const double, nb::c_contig>;
using Output = nb::ndarray<double, nb::c_contig>;

template <class T, class Values>
std::span<T> span_of(const Values& values) {
  return {reinterpret_cast<T*>(values.data()), values.nbytes() / sizeof(T)};
}

const char* name_of(PoissonMethod method) {
  return kPoissonMethodNames[static_cast<std::size_t>(method)];
}

/// A solver with its device.
template <class Solver>
struct Held {
  template <class... Grid>
  Held(int backend, int method, double tolerance, int order, double constant, const Grid&... grid)
      : device(open_device(best_device(static_cast<Backend>(backend)))),
        solver(grid..., {static_cast<PoissonMethod>(method), tolerance, order, constant},
               device.get()) {}

  static DeviceInfo best_device(Backend backend) {
    const std::vector<DeviceInfo> devices = list_devices(backend);
    const auto gpu = std::ranges::find_if(devices, &DeviceInfo::is_gpu);
    return gpu == devices.end() ? devices.front() : *gpu;
  }

  std::unique_ptr<Device> device;
  Solver solver;
};

nb::tuple solve_charges(Held<ChargeSolver>& held, Context context, const Input& positions,
                        const Input& charges, const Output& potentials, const Output& forces) {
  ChargeSolution found;
  context.run([&] {
    found = held.solver.solve(span_of<const Vector3>(positions), span_of<const double>(charges),
                              span_of<double>(potentials), span_of<Vector3>(forces), &current_call);
  });
  return nb::make_tuple(found.energy, found.estimated_error, name_of(found.method), found.cycles);
}

nb::tuple solve_density(Held<DensitySolver>& held, Context context, const Input& density,
                        const Output& potential) {
  GridSolution found;
  context.run([&] {
    found = held.solver.solve(span_of<const double>(density), span_of<double>(potential),
                              &current_call);
  });
  return nb::make_tuple(found.energy, name_of(held.solver.method()), found.residuals,
                        found.stencil_error);
}

}  // namespace

void add_poisson(nb::module_& module) {
  module.attr("coulomb_kj_per_mol") = kCoulombKjPerMol;
  module.attr("poisson_methods") =
      std::vector<std::string>(kPoissonMethodNames.begin(), kPoissonMethodNames.end());
  nb::class_<Held<ChargeSolver>>(module, "ChargeSolver")
      .def(nb::init<int, int, double, int, double>())
      .def("solve", solve_charges);
  nb::class_<Held<DensitySolver>>(module, "DensitySolver")
      .def("__init__",
           [](Held<DensitySolver>* self, int backend, int method, double tolerance, int order,
              double constant, const Index3& shape, const Vector3& spacing) {
             new (self) Held<DensitySolver>(backend, method, tolerance, order, constant,
                                            PointGrid{shape, spacing});
           })
      .def("solve", solve_density);
}

}  // namespace voxphys::python
