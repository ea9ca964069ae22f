#include "flow/commands/flow_files.hpp"

#include <fmt/format.h>

#include "io/vtk/vtk_cells.hpp"
#include "io/vtk/vtk_mesh.hpp"
#include "io/vtk/vtk_series.hpp"
#include "job/field_files.hpp"

namespace voxphys {
namespace {

std::string opening_table(const FlowResult& result) {
  std::string text = "time_s";
  const auto end = std::back_inserter(text);
  for (const OpeningResult& opening : result.openings) {
    fmt::format_to(end, ",flow_{0}_ml_per_s,pressure_{0}_Pa", opening.number);
  }
  for (std::size_t i = 0; i < result.times.size(); ++i) {
    fmt::format_to(end, "\n{:.9g}", result.times[i]);
    for (const OpeningResult& opening : result.openings) {
      fmt::format_to(end, ",{:.7g},{:.7g}", opening.flows[i], opening.pressures[i]);
    }
  }
  return text + "\n";
}

/// Lengths are in the unit of the user's file, so that the files overlay it.
class ParaViewFiles {
 public:
  ParaViewFiles(const VesselModel& model, const BloodFlow& flow, const FlowOptions& options,
                OutputFolder& folder)
      : flow_(flow),
        options_(options),
        folder_(folder),
        grid_(model.vessel.grid),
        points_(flow.gauge().wall().points) {
    const double scale = 1 / model.file_unit_mm;
    grid_.origin = scale * grid_.origin;
    grid_.voxel_size = scale * grid_.sides();
    for (Vector3& point : points_) point = scale * point;
  }

  void add_frame(const FlowFrame& frame) {
    if (options_.wants_cells()) write_cells(frame);
    if (!options_.wants("wall") || flow_.flow().inflow.is_steady()) return;
    wall_frames_.push_back({frame.time, fmt::format("wall_{:04}.vtu", wall_frames_.size())});
    write_wall(wall_frames_.back().file, frame.wall, {});
  }

  void finish(const WallLoad& last) {
    if (!cell_frames_.empty()) write_vtk_series(folder_.file("flow.pvd"), cell_frames_);
    if (!wall_frames_.empty()) write_vtk_series(folder_.file("wall.pvd"), wall_frames_);
    if (!options_.wants("wall")) return;
    const ShearIndices indices = shear_indices(flow_.history().shear);
    std::vector<MeshField> means;
    if (!indices.tawss.empty()) {
      means = {{"tawss_Pa", std::span(indices.tawss)}, {"osi", std::span(indices.osi)}};
    }
    write_wall("wall.vtu", last, means);
  }

 private:
  void write_cells(const FlowFrame& frame) {
    cell_frames_.push_back({frame.time, fmt::format("flow_{:04}.vtu", cell_frames_.size())});
    std::vector<CellField> fields;
    if (options_.wants("velocity")) fields.push_back({"velocity_m_per_s", {"x", "y", "z"}});
    if (options_.wants("pressure")) fields.push_back({"pressure_Pa"});
    VtkCells file(folder_.file(cell_frames_.back().file), flow_.vessel().fluid, grid_, fields);
    if (options_.wants("velocity")) file.write_packed(0, frame.field.velocity);
    if (options_.wants("pressure")) file.write_packed(fields.size() - 1, frame.field.pressure);
    file.finish();
  }

  void write_wall(const std::string& name, const WallLoad& load, std::vector<MeshField> fields) {
    const std::vector<Triangle>& triangles = flow_.gauge().wall().triangles;
    fields.push_back({"wss_Pa", std::span(load.shear), {"x", "y", "z"}});
    fields.push_back({"pressure_Pa", std::span(load.pressure)});
    write_vtk_mesh(folder_.file(name),
                   {.points = points_,
                    .connectivity = {reinterpret_cast<const std::int32_t*>(triangles.data()),
                                     3 * triangles.size()},
                    .types = std::array{VtkCellType::kTriangle},
                    .point_fields = std::move(fields)});
  }

  const BloodFlow& flow_;
  const FlowOptions& options_;
  OutputFolder& folder_;
  Geometry grid_;
  std::vector<Vector3> points_;
  std::vector<SeriesFrame> cell_frames_, wall_frames_;
};

/// Dense volumes, and the wall as tables.
void keep_in_memory(const BloodFlow& flow, const FlowFrame& frame, const FlowOptions& options,
                    Fields& memory, JobRun& run) {
  const Vessel& vessel = flow.vessel();
  const auto velocity = [&](int axis) {
    Array<float> values(vessel.fluid_cells);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = frame.field.velocity[3 * i + axis];
    return values;
  };
  std::vector<Field> fields{
      {"velocity", Field::kVector, velocity},
      {"pressure", Field::kScalar, [&](int) { return frame.field.pressure; }}};
  std::erase_if(fields, [&](const Field& field) { return !options.wants(field.name); });
  keep_fields(fields, packed_cells(vessel.fluid, vessel.grid, run), memory);
  if (!options.wants("wall")) return;
  const auto add = [&]<class T>(const char* name, int columns, const T* values, std::size_t rows) {
    if (rows > 0)
      memory.tables.push_back({name, columns, Array<T>(values, values + columns * rows)});
  };
  const Surface& wall = flow.gauge().wall();
  const auto [tawss, osi] = shear_indices(flow.history().shear);
  add("wall_points", 3, reinterpret_cast<const double*>(wall.points.data()), wall.points.size());
  add("wall_triangles", 3, reinterpret_cast<const std::int32_t*>(wall.triangles.data()),
      wall.triangles.size());
  add("wall_pressure", 1, frame.wall.pressure.data(), wall.points.size());
  add("wss", 3, frame.wall.shear.data(), wall.points.size());
  add("tawss", 1, tawss.data(), tawss.size());
  add("osi", 1, osi.data(), osi.size());
}

}  // namespace

void reserve_flow_files(const FlowOptions& options, JobRun& run) {
  OutputFolder* folder = run.folder();
  if (folder == nullptr) return;
  folder->file("openings.csv");
  if (options.wants("wall")) folder->file("wall.vtu");
  if (options.wants_cells()) folder->file("flow.pvd");
}

FlowFrame write_flow_files(const FlowResult& result, const VesselModel& model, FlowRun& solved,
                           FlowFrame last, const FlowOptions& options, JobRun& run) {
  if (Fields* memory = run.memory()) {
    keep_in_memory(solved.flow(), last, options, *memory, run);
  }
  if (run.folder() == nullptr) return last;
  run.folder()->write_text("openings.csv", opening_table(result));
  ParaViewFiles files(model, solved.flow(), options, *run.folder());
  const Waveform& inflow = solved.flow().flow().inflow;
  std::optional<FlowFrame> highest;
  solved.for_each_frame([&](FlowFrame& frame) {
    files.add_frame(frame);
    if (inflow(frame.time) > inflow(highest ? highest->time : last.time))
      highest = std::move(frame);
  });
  files.add_frame(last);
  files.finish(last.wall);
  return highest ? std::move(*highest) : std::move(last);
}

}  // namespace voxphys
