#include "result.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>

#include "caller.hpp"
#include "job/job_run.hpp"
#include "values.hpp"

namespace voxphys::python {
namespace {

/// An array that takes the values over.
template <class T>
nb::object array_of(Array<T>& given, const std::vector<std::int64_t>& shape) {
  auto values = std::make_unique<Array<T>>(std::move(given));
  const nb::capsule owner(values.get(),
                          [](void* block) noexcept { delete static_cast<Array<T>*>(block); });
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  return nb::cast(
      nb::ndarray<nb::numpy, T>(values.release()->data(), sizes.size(), sizes.data(), owner));
}

nb::tuple fields_of(const Result& result, const nb::object& note, bool on_main_thread) {
  Fields fields;
  run_released(nb::none(), note, on_main_thread,
               [&](Monitor& monitor) { fields = result.fields(monitor); });
  const Geometry& geometry = fields.geometry;
  nb::dict arrays;
  for (FieldVolume& field : fields.volumes) {
    const auto [x, y, z] = geometry.shape;
    arrays[field.name.c_str()] = array_of(field.values, {field.components, z, y, x});
  }
  for (FieldTable& table : fields.tables) {
    arrays[table.name.c_str()] = std::visit(
        [&](auto& values) {
          return array_of(values, {std::ssize(values) / table.columns, table.columns});
        },
        table.values);
  }
  return nb::make_tuple(arrays, nb::make_tuple(geometry.sides(), geometry.origin, geometry.axes));
}

nb::bytes report_of(const Result& result, const nb::object& note, bool on_main_thread) {
  std::string page;
  run_released(nb::none(), note, on_main_thread,
               [&](Monitor& monitor) { page = result.report(monitor); });
  return bytes_of(page);
}

void save(const Result& result, const nb::bytes& folder, bool overwrite, const nb::object& progress,
          const nb::object& note, bool on_main_thread) {
  const std::string path = text_of(folder);
  run_released(progress, note, on_main_thread,
               [&](Monitor& monitor) { result.save(path, overwrite, monitor); });
}

}  // namespace

void add_result(nb::module_& module) {
  nb::class_<Result>(module, "Result")
      .def("json", [](const Result& result) { return bytes_of(result.json()); })
      .def("summary", [](const Result& result) { return bytes_of(result.summary()); })
      .def("has_fields", &Result::has_fields)
      .def("has_report", &Result::has_report)
      .def("scan", [](const Result& result) { return result.kept->scan; })
      .def("fields", fields_of)
      .def("report", report_of)
      .def("save", save, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace voxphys::python
