#include "flow/commands/vessel_input.hpp"

#include <fmt/format.h>

#include "core/units.hpp"
#include "io/file/stored_result.hpp"
#include "io/surface/stl.hpp"
#include "report/mesh_view.hpp"
#include "scan/commands/scan.hpp"
#include "surface/mask_surface.hpp"

namespace voxphys::physics::flow {
namespace {

double mm_in(const std::string& unit) {
  return conversion(unit, "mm").factor;
}

/// In mm.
Surface stl_surface(const VesselOptions& options) {
  ScanOptions given = options.scan;
  ScanOptions defaults;
  const OptionList unset = describe(defaults);
  const OptionList set = describe(given);
  for (std::size_t i = 0; i < set.size(); ++i) {
    if (set[i].positional || set[i].get() == unset[i].get()) continue;
    throw InputError("{} is for scans, and the vessel is an STL file", set[i].flag());
  }
  Surface surface = read_stl(given.scan.name());
  if (!options.units) {
    const Vector3 size = Bounds(surface.points).size();
    refuse(given.scan.name(),
           "an STL file states no unit. This one measures {:.4g} x {:.4g} x {:.4g}: give --units "
           "m, cm, mm, um or in",
           size[0], size[1], size[2]);
  }
  for (Vector3& point : surface.points) point = mm_in(*options.units) * point;
  return surface;
}

Surface scan_surface(const VesselOptions& options, JobRun& run) {
  const auto scan = open_scan(options.scan, run.monitor());
  if (options.units.value_or("mm") != "mm") {
    throw InputError("--units is for STL files. A scan is in mm, and takes --voxel-size");
  }
  run.add_notes(scan->info().notes);
  const Mask blood = segment(*scan, options.scan, run.monitor()).bone;
  if (blood.count() == 0) refuse(options.scan.scan.name(), "holds no vessel: every voxel is empty");
  return surface_of(blood, scan->info().geometry);
}

std::string opening_list(const VesselModel& model, const VesselOptions& options) {
  std::string text =
      fmt::format("\n  number  radius (mm)  centre ({})", options.units.value_or("mm"));
  for (int number = 0; const Opening& opening : model.vessel.openings) {
    text += fmt::format("\n  {:<6}  {:<11.3g}  {:.5g}", ++number, opening.radius(),
                        fmt::join(1 / model.file_unit_mm * opening.centre, ","));
  }
  return text;
}

[[noreturn]] void ask_for_inlet(const VesselModel& model, const std::string& list,
                                const std::optional<std::string>& out, JobRun& run) {
  Path path = Path(out.value_or("")) / "numbered_openings.png";
  if (run.folder() != nullptr) {
    path = write_under_free_name(path, encode_png(draw_openings(model.vessel, false)));
  }
  // A failure ends all ranks, so none may fail before the picture is written.
  run.ranks().reduced(0);
  throw InputError(
      "name the inlet with --inlet, by its number or a point near it:{}\n{}", list,
      out ? "They are numbered in " + path.string() : "With --out, they are numbered in a picture");
}

int index_of(double number, std::string_view flag, const Vessel& vessel, const std::string& list) {
  if (number < 1 || number > std::ssize(vessel.openings) || number != std::floor(number)) {
    throw InputError("{}: there is no opening {}. These are all:{}", flag, number, list);
  }
  return static_cast<int>(number) - 1;
}

int find_inlet(const std::vector<double>& given, const VesselModel& model, const std::string& list,
               JobRun& run) {
  if (given.size() == 1) return index_of(given[0], "--inlet", model.vessel, list);
  if (given.size() != 3) throw InputError("--inlet takes a number, or a point X,Y,Z:{}", list);
  const Vector3 point{given[0], given[1], given[2]};
  if (const auto inlet = opening_near(model.vessel, model.file_unit_mm * point)) return *inlet;
  // Results give centres in mm.
  const auto inlet = opening_near(model.vessel, point);
  if (!inlet || length(model.vessel.openings[*inlet].centre - point) >
                    model.vessel.openings[*inlet].radius()) {
    throw InputError("--inlet {} is not near one opening:{}", fmt::join(given, ","), list);
  }
  run.add_notes({fmt::format("--inlet was read in mm, where it lies in opening {}.", *inlet + 1)});
  return *inlet;
}

}  // namespace

VesselModel read_vessel(const VesselOptions& options, const std::optional<std::string>& out,
                        JobRun& run) {
  std::error_code ignored;
  const bool is_scan = !std::filesystem::exists(options.scan.scan.name(), ignored) ||
                       !is_stl(options.scan.scan.name());
  Surface surface = is_scan ? scan_surface(options, run) : stl_surface(options);
  run.end_stage("read");
  VesselModel model{{close_surface(std::move(surface))}, mm_in(options.units.value_or("mm"))};
  run.add_notes(find_ends(model.vessel, is_scan));
  const std::string list = opening_list(model, options);
  if (options.inlet.empty()) ask_for_inlet(model, list, out, run);
  const int inlet = find_inlet(options.inlet, model, list, run);
  std::vector<int> closed;
  closed.reserve(options.closed.size());
  for (const double number : options.closed) {
    closed.push_back(index_of(number, "--closed", model.vessel, list));
  }
  assign_openings(model, inlet, closed);
  run.end_stage("openings");
  return model;
}

Picture draw_openings(const Vessel& vessel, bool has_inlet) {
  MeshView view;
  for (std::size_t k = 0; k < vessel.openings.size(); ++k) {
    view.markers.push_back({vessel.openings[k].centre, std::to_string(vessel.numbers[k]),
                            has_inlet && k == 0 ? kRed : kBlue});
  }
  return draw_mesh(vessel.surface, view);
}

}  // namespace voxphys::physics::flow
