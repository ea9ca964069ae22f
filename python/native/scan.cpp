#include "scan.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <cstring>

#include "caller.hpp"
#include "image/mask.hpp"
#include "scan/commands/scan.hpp"
#include "scan/held_voxels.hpp"
#include "values.hpp"

namespace voxphys::python {
namespace {

/// Visits the facts that nanobind converts as they are. Their names are a pickle's keys.
template <class Held, class Visitor>
void for_each_plain_fact(Held& held, const Visitor& visit) {
  auto& info = held.info;
  visit("shape", info.geometry.shape);
  visit("voxel_size", info.geometry.voxel_size);
  visit("origin", info.geometry.origin);
  visit("axes", info.geometry.axes);
  visit("placeholder_size", info.placeholder_size);
  visit("unit_assumed", info.unit_assumed);
  visit("positioned", info.positioned);
  visit("oriented", info.oriented);
  visit("scanco_origin", info.scanco_origin);
  visit("slices_reversed", info.slices_reversed);
  visit("padding", info.padding);
  visit("is_masked", held.is_masked);
  visit("is_size_plausible", held.is_size_plausible);
}

/// The names are those of the result key `calibration`.
template <class Maps, class Visitor>
void for_each_line(Maps& calibration, const Visitor& visit) {
  visit("attenuation_per_cm", calibration.attenuation);
  visit("HU", calibration.hounsfield);
  visit("density_mgHA_per_ccm", calibration.density);
}

std::size_t region_bytes(const Mask& region) {
  return sizeof(std::uint64_t) * region.row_words() * region.shape()[1] * region.shape()[2];
}

/// Everything but the voxels and a scanner's log, in plain Python values.
nb::dict facts_of(const HeldVoxels& held) {
  const VolumeInfo& info = held.info;
  nb::dict facts;
  for_each_plain_fact(held, [&](const char* name, const auto& fact) { facts[name] = fact; });
  nb::dict lines;
  for_each_line(info.calibration, [&](const char* name, const std::optional<LinearMap>& line) {
    if (line) lines[name] = std::array{line->slope, line->intercept};
  });
  facts["calibration"] = lines;
  nb::list names;
  for (const auto& [name, label] : info.label_names)
    names.append(nb::make_tuple(bytes_of(name), label));
  facts["label_names"] = names;
  facts["notes"] = object_of(info.notes);
  facts["region"] =
      info.region ? nb::bytes(info.region->row(0, 0), region_bytes(*info.region)) : nb::bytes("");
  return facts;
}

/// The inverse of facts_of(), for the voxels of a `Volume`. It reads them in place.
Scan scan_with_facts(nb::handle volume, const nb::dict& facts) {
  const Scan plain = scan_of(volume);
  HeldVoxels held = *held_voxels(plain);
  VolumeInfo& info = held.info;
  const Index3 shape = info.geometry.shape;
  for_each_plain_fact(held,
                      [&]<class T>(const char* name, T& fact) { fact = nb::cast<T>(facts[name]); });
  if (info.geometry.shape != shape) {
    const auto [x, y, z] = info.geometry.shape;
    throw InputError("the array must have the scan's shape ({}, {}, {}), not ({}, {}, {})", z, y, x,
                     shape[2], shape[1], shape[0]);
  }
  const auto lines = nb::cast<nb::dict>(facts["calibration"]);
  for_each_line(info.calibration, [&](const char* name, std::optional<LinearMap>& line) {
    if (!lines.contains(name)) return;
    const auto [slope, intercept] = nb::cast<std::array<double, 2>>(lines[name]);
    line = {slope, intercept};
  });
  for (const nb::handle pair : facts["label_names"]) {
    info.label_names.emplace_back(text_of(pair[0]), nb::cast<double>(pair[1]));
  }
  for (const nb::handle note : facts["notes"]) info.notes.push_back(text_of(note));
  if (const auto bits = nb::cast<nb::bytes>(facts["region"]); bits.size() > 0) {
    const auto region = std::make_shared<Mask>(shape);
    if (bits.size() != region_bytes(*region)) throw InputError("the scan's mask is corrupt");
    std::memcpy(region->row(0, 0), bits.data(), bits.size());
    info.region = region;
  }
  return voxphys::scan_of(std::move(held), plain.name());
}

/// The scan of these options of a command, with their steps.
Scan prepared(const nb::dict& settings, const nb::dict& volumes) {
  ScanOptions options;
  for (const Option& option : describe(options)) {
    const char* name = option.name.c_str();
    if (volumes.contains(name)) {
      option.set_scan(scan_of(volumes[name]));
    } else if (settings.contains(name)) {
      option.assign(value_of(settings[name], option.kind));
      option.check_range();
    }
  }
  return with_steps(options);
}

Scan load(const Scan& scan, const nb::object& note, bool on_main_thread) {
  Scan loaded;
  run_released(nb::none(), note, on_main_thread,
               [&](Monitor& monitor) { loaded = scan.loaded(monitor); });
  return loaded;
}

/// The bytes of a loaded scan, which are not copied, their type and the scan's facts.
nb::tuple contents_of(const Scan& loaded) {
  const HeldVoxels* held = held_voxels(loaded);
  if (held == nullptr || !held->is_own) throw InputError("the scan is not loaded");
  const nb::capsule owner(new Scan(loaded),
                          [](void* scan) noexcept { delete static_cast<Scan*>(scan); });
  const std::size_t count = held->info.slice_bytes() * held->info.geometry.shape[2];
  const nb::ndarray<nb::numpy, const std::uint8_t> bytes(held->view.data, {count}, owner);
  return nb::make_tuple(bytes, type_name(held->info.type), facts_of(*held));
}

}  // namespace

void add_scan(nb::module_& module) {
  nb::class_<Scan>(module, "Scan")
      .def("name", [](const Scan& scan) { return bytes_of(scan.name()); })
      .def("files", [](const Scan& scan) { return object_of(scan.files()); })
      .def("frame", [](const Scan& scan) { return facts_of(frame_of(scan)); })
      .def("loaded", load)
      .def("contents", contents_of);
  module.def("prepare_scan", prepared);
  module.def("scan_with_facts", scan_with_facts);
}

}  // namespace voxphys::python
