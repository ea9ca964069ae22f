#include "bone.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bone/commands/options.hpp"
#include "caller.hpp"
#include "values.hpp"

namespace voxphys::python {
namespace {

/// Sets the options as a call of voxphys.bone would.
void assign_bone_options(const OptionList& options, const nb::dict& settings,
                         const std::string& scan, const nb::dict& volumes) {
  Case wanted = case_of("bone", settings, nb::list());
  for (const auto& [name, volume] : volumes) {
    wanted.arrays[nb::cast<std::string>(name)] = scan_of(volume);
  }
  const Command command{.new_job = [&] { return Job{options, {}}; }};
  wanted.command = &command;
  wanted.job(scan);
}

void make_bone_model(BoneModel* place, const nb::dict& settings, const nb::bytes& scan,
                     const nb::dict& volumes, const nb::object& progress, const nb::object& note,
                     bool on_main_thread) {
  BoneOptions options;
  assign_bone_options(describe(options), settings, text_of(scan), volumes);
  std::optional<BoneModel> model;
  run_released(progress, note, on_main_thread, [&](Monitor& monitor) {
    Session session{monitor, quiet_session().ranks};
    model.emplace(options.model, options.solver, options.run, session);
  });
  new (place) BoneModel(std::move(model).value());
}

Result solve_bone_model(BoneModel& model, const nb::dict& settings, const nb::object& progress,
                        const nb::object& note, bool on_main_thread) {
  SolveOptions options;
  assign_bone_options(describe(options), settings, "", nb::dict());
  Result result;
  run_released(progress, note, on_main_thread,
               [&](Monitor& monitor) { result = model.solve(options, monitor); });
  return result;
}

void set_bone_moduli(BoneModel& model, const nb::object& moduli, const nb::object& note,
                     bool on_main_thread) {
  const bool is_number = nb::isinstance<nb::float_>(moduli);
  const double modulus = is_number ? nb::cast<double>(moduli) : 0;
  const Scan volume = is_number ? Scan() : scan_of(moduli);
  run_released(nb::none(), note, on_main_thread, [&](Monitor& monitor) {
    is_number ? model.set_moduli(modulus) : model.set_moduli(volume, monitor);
  });
}

std::vector<std::string> solve_keywords() {
  SolveOptions options;
  std::vector<std::string> names;
  for (const Option& each : describe(options)) names.push_back(each.name);
  return names;
}

}  // namespace

void add_bone(nb::module_& module) {
  nb::class_<BoneModel>(module, "BoneModel")
      .def("__init__", make_bone_model, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg(), nb::arg())
      .def("shape", [](const BoneModel& model) { return model.geometry().shape; })
      .def("solve", solve_bone_model, nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("set_moduli", set_bone_moduli)
      .def_static("solve_keywords", solve_keywords);
}

}  // namespace voxphys::python
