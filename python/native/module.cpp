// voxphys._core, the private half of the Python package. _core.pyi describes it.
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <list>
#include <nlohmann/json.hpp>

#include "caller.hpp"
#include "codec.hpp"
#include "core/suggestion.hpp"
#include "core/version.hpp"
#include "io/file/output_folder.hpp"
#include "app/case_file.hpp"
#include "job/memory_output.hpp"
#include "job/result_text.hpp"
#include "app/study.hpp"
#include "kernels.hpp"
#include "poisson.hpp"
#include "summary.hpp"
#include "values.hpp"

namespace voxphys::python {
namespace {

nb::list list_commands() {
  constexpr std::array kKinds{"flag", "integer", "number", "text", "numbers", "texts"};
  constexpr std::array kRoles{"setting", "scan", "input", "number or input", "output"};
  nb::list all;
  for (const Command& command : commands()) {
    const Job job = command.new_job();
    nb::list options;
    for (const Option& each : job.options) {
      options.append(nb::make_tuple(each.name, kKinds[static_cast<std::size_t>(each.kind) - 1],
                                    object_of(each.get()), each.meaning.placeholder,
                                    each.meaning.unit, each.help, each.choices, each.positional,
                                    kRoles[static_cast<std::size_t>(each.meaning.role)],
                                    &each == repeatable_input(job.options)));
    }
    all.append(nb::make_tuple(command.name, command.summary, options));
  }
  return all;
}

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

nb::dict run(const std::string& command, const nb::dict& settings, const nb::list& scans,
             const nb::list& volumes, bool fields, bool report, const nb::object& progress,
             const nb::object& note, bool on_main_thread) {
  const Case wanted = case_of(command, settings, scans);
  std::list<PinnedVolume> pinned;
  for (const nb::handle volume : volumes) pinned.emplace_back(volume);
  MemoryOutput memory{.wants_fields = fields, .wants_report = report};
  Json result;
  run_released(progress, note, on_main_thread, [&](Monitor& monitor) {
    Communicator alone;
    Session session{monitor, alone, &memory};
    run_case(wanted, session, result);
  });
  const Geometry& geometry = memory.geometry;
  nb::dict arrays;
  for (FieldVolume& field : memory.fields) {
    const auto [x, y, z] = geometry.shape;
    arrays[field.name.c_str()] = array_of(field.values, {field.components, z, y, x});
  }
  for (FieldTable& table : memory.tables) {
    arrays[table.name.c_str()] = std::visit(
        [&](auto& values) {
          return array_of(values, {std::ssize(values) / table.columns, table.columns});
        },
        table.values);
  }
  nb::dict output;
  output["json"] = bytes_of(json_text(result));
  output["has_fields"] = memory.has_fields;
  output["has_report"] = memory.has_report;
  output["fields"] = arrays;
  output["placement"] = nb::make_tuple(geometry.sides(), geometry.origin, geometry.axes);
  output["report"] = bytes_of(memory.report);
  return output;
}

std::uint64_t checksum(const nb::object& volume, bool on_main_thread) {
  const PinnedVolume pinned(volume);
  std::uint64_t sum = 0;
  run_released(nb::none(), nb::none(), on_main_thread,
               [&](Monitor& /*monitor*/) { sum = pinned.held().checksum(); });
  return sum;
}

nb::tuple read_case_file(const nb::bytes& path) {
  const Case found = read_case(text_of(path));
  nb::dict settings;
  for (const auto& [name, value] : found.settings) settings[name.c_str()] = object_of(value);
  return nb::make_tuple(found.command->name, settings, object_of(found.scans));
}

nb::bytes save_json(const nb::bytes& path, bool overwrite, const nb::bytes& json) {
  Json result = Json::parse(text_of(json));
  OutputFolder(text_of(path), overwrite).commit(result);
  return bytes_of(json_text(result));
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  const auto raise = [](int exit_code, const char* message) {
    const nb::object error =
        nb::module_::import_("voxphys._errors").attr("error_for")(exit_code, bytes_of(message));
    PyErr_SetObject(error.type().ptr(), error.ptr());
  };
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    raise(error.exit_code(), error.what());
  } catch (const std::bad_alloc&) {
    raise(4, "out of memory");
  }
}

}  // namespace
}  // namespace voxphys::python

NB_MODULE(_core, module) {
  using namespace voxphys;
  using namespace voxphys::python;
  // Results that a daemon thread still holds at exit are no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = std::string(version());
  module.attr("voxel_types") = std::vector<std::string>(kTypeNames.begin(), kTypeNames.end());
  add_kernels(module);
  add_codec(module);
  add_poisson(module);
  module.def("commands", list_commands);
  module.def("run", run, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg(), nb::arg());
  module.def("checksum", checksum);
  module.def("read_case", read_case_file);
  module.def("save_json", save_json);
  module.def("summary", [](const nb::bytes& json) {
    return bytes_of(cli::summarise(Json::parse(text_of(json))));
  });
  module.def("suggestion", [](const nb::bytes& word, const std::vector<std::string>& names) {
    return suggestion(text_of(word), names);
  });
  module.def("stop_jobs", stop_jobs);
  module.def("forget_jobs", forget_jobs);
}
