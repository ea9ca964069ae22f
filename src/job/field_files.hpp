// Fields on the cells of a grid, as files that overlay the scan.
#pragma once

#include "engine/grid/voxel_grid.hpp"
#include "job/job_run.hpp"

namespace voxphys {

struct Field {
  enum Kind { kScalar, kVector, kTensor, kEngineeringTensor };

  /// In snake_case.
  std::string name;
  Kind kind;
  /// A value for each cell. Components lie along the scan's axes, and a tensor's run xx, yy, zz,
  /// yz, zx, xy. All ranks call it.
  std::function<Array<float>(int component)> values;
};

/// The cells that fields lie on.
struct FieldCells {
  const Mask& mask;
  const Geometry& geometry;
  /// Writes the volume that has these values in the cells and 0 elsewhere, and finishes the sink.
  /// Only the first rank has one.
  std::function<void(std::span<const float>, VolumeSink*)> write;
};

/// For values in the order of the mask, x fastest, which the first rank has all of.
FieldCells packed_cells(const Mask& mask, const Geometry& geometry, JobRun& run);

/// The endings that write_fields() takes.
const std::vector<std::string>& field_formats();
Option field_format_option(std::string& format);
/// Takes any of the offers, all or none.
Option fields_option(std::vector<std::string>& fields, std::vector<std::string> offers,
                     std::string help = "The fields to write");
bool is_chosen(const std::vector<std::string>& fields, std::string_view field);

/// As whole volumes.
void keep_fields(const std::vector<Field>& fields, const FieldCells& cells, Fields& memory);

/// Writes a volume such as strain_xx.nii.gz for each component, or for "vtu" all in one file with
/// this stem. Does nothing unless the job writes.
void write_fields(const std::vector<Field>& fields, const std::string& format,
                  const FieldCells& cells, JobRun& run, const std::string& stem = "fields");

/// The same for this rank's cells of a grid.
void write_fields(const std::vector<Field>& fields, const std::string& format,
                  const VoxelGrid& grid, const Mask& cells, const Geometry& geometry, JobRun& run);

}  // namespace voxphys
