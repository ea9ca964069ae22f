// Thermal materials by label, and time histories, as users type them. docs/heat.md describes both.
#pragma once

#include "heat/voxel/time_history.hpp"
#include "io/table/material_records.hpp"
#include "voxphys/heat.hpp"

namespace voxphys::physics::heat {

/// A material's label, name and properties.
std::span<const Term> thermal_terms();

/// Each record's place starts with the path.
std::vector<MaterialRecord> read_thermal_table(const Path& path);

/// Returns the materials by label. A conductivity of 0 stands for empty space. Throws an InputError
/// that names the place of a bad record.
std::map<double, ThermalMaterial> thermal_materials(const std::vector<MaterialRecord>& records);

/// A CSV file with a column of times.
class TimeHistoryTable {
 public:
  explicit TimeHistoryTable(const Path& path);

  /// The column of that name, in s and in `unit`. Letter case does not count, _ stands for a space,
  /// and the heading's unit may be left out.
  std::optional<std::vector<TimeHistory::Point>> find(std::string_view name,
                                                      std::string_view unit) const;

 private:
  Path path_;
  Sheet sheet_;
};

}  // namespace voxphys::physics::heat
