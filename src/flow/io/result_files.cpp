#include "flow/io/result_files.hpp"

#include "io/table/csv.hpp"
#include "io/vtk/vtk_cells.hpp"
#include "io/vtk/vtk_mesh.hpp"
#include "io/vtk/vtk_series.hpp"

namespace voxphys::physics::flow {
namespace {

/// Lengths are in the unit of the user's file, so that the files overlay it.
class ParaViewFiles {
 public:
  ParaViewFiles(const FlowSolution& solution, const ChosenFields& chosen, OutputFolder& folder)
      : solution_(solution),
        chosen_(chosen),
        folder_(folder),
        grid_(solution.model.vessel.grid),
        points_(solution.wall.points) {
    const double scale = 1 / solution.model.file_unit_mm;
    grid_.origin = scale * grid_.origin;
    grid_.voxel_size = scale * grid_.sides();
    for (Vector3& point : points_) point = scale * point;
  }

  void add_frame(const FlowFrame& frame) {
    if (chosen_.has_cells()) write_cells(frame);
    if (!chosen_.wall || solution_.inflow.is_steady()) return;
    wall_frames_.push_back({frame.stamp.time, fmt::format("wall_{:04}.vtu", wall_frames_.size())});
    write_wall(wall_frames_.back().file, frame.wall, {});
  }

  void finish(const WallLoad& last) {
    if (!cell_frames_.empty()) write_vtk_series(folder_.file("flow.pvd"), cell_frames_);
    if (!wall_frames_.empty()) write_vtk_series(folder_.file("wall.pvd"), wall_frames_);
    if (!chosen_.wall) return;
    const ShearIndices& indices = solution_.indices;
    std::vector<MeshField> means;
    if (!indices.tawss.empty()) {
      means = {{"tawss_Pa", std::span(indices.tawss)}, {"osi", std::span(indices.osi)}};
    }
    write_wall("wall.vtu", last, means);
  }

 private:
  void write_cells(const FlowFrame& frame) {
    cell_frames_.push_back({frame.stamp.time, fmt::format("flow_{:04}.vtu", cell_frames_.size())});
    std::vector<CellField> fields;
    if (chosen_.velocity) fields.push_back({"velocity_m_per_s", {"x", "y", "z"}});
    if (chosen_.pressure) fields.push_back({"pressure_Pa"});
    VtkCells file(folder_.file(cell_frames_.back().file), solution_.model.vessel.fluid, grid_,
                  fields);
    if (chosen_.velocity) file.write_packed(0, frame.field.velocity);
    if (chosen_.pressure) file.write_packed(fields.size() - 1, frame.field.pressure);
    file.finish();
  }

  void write_wall(const std::string& name, const WallLoad& load, std::vector<MeshField> fields) {
    const std::vector<Triangle>& triangles = solution_.wall.triangles;
    fields.push_back({"wss_Pa", std::span(load.shear), {"x", "y", "z"}});
    fields.push_back({"pressure_Pa", std::span(load.pressure)});
    write_vtk_mesh(folder_.file(name),
                   {.points = points_,
                    .connectivity = {reinterpret_cast<const std::int32_t*>(triangles.data()),
                                     3 * triangles.size()},
                    .types = std::array{VtkCellType::kTriangle},
                    .point_fields = std::move(fields)});
  }

  const FlowSolution& solution_;
  ChosenFields chosen_;
  OutputFolder& folder_;
  Geometry grid_;
  std::vector<Vector3> points_;
  std::vector<SeriesFrame> cell_frames_, wall_frames_;
};

}  // namespace

void reserve_files(const ChosenFields& chosen, OutputFolder& folder) {
  folder.file("openings.csv");
  if (chosen.wall) folder.file("wall.vtu");
  if (chosen.has_cells()) folder.file("flow.pvd");
}

void write_opening_table(const FlowResult& result, OutputFolder& folder) {
  // The times of a long run need more digits than single precision gives the values.
  constexpr int kTimeDigits = 9;
  constexpr int kValueDigits = 7;
  CsvWriter table;
  table.add("time_s");
  for (const OpeningResult& opening : result.openings) {
    table.add(fmt::format("flow_{}_ml_per_s", opening.number),
              fmt::format("pressure_{}_Pa", opening.number));
  }
  table.row();
  for (std::size_t i = 0; i < result.times.size(); ++i) {
    table.with_digits(kTimeDigits).add(result.times[i]).with_digits(kValueDigits);
    for (const OpeningResult& opening : result.openings) {
      table.add(opening.flows[i], opening.pressures[i]);
    }
    table.row();
  }
  folder.write_text("openings.csv", table.take());
}

std::int64_t write_for_paraview(const FlowSolution& solution, const ChosenFields& chosen,
                                OutputFolder& folder, Monitor& monitor) {
  ParaViewFiles files(solution, chosen, folder);
  std::int64_t lost = 0;
  for (std::size_t i = 0; i < solution.series.size(); ++i) {
    monitor.step("writing", 1.0 * i / solution.series.size());
    const auto frame = solution.frame_at(solution.series[i]);
    if (frame) files.add_frame(*frame);
    lost += frame ? 0 : 1;
  }
  files.add_frame(*solution.last);
  files.finish(solution.last->wall);
  return lost;
}

}  // namespace voxphys::physics::flow
