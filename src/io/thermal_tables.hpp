// Thermal materials by label, and courses in time, as users type them. docs/heat.md describes both.
#pragma once

#include "heat/voxel_course.hpp"
#include "heat/voxel_material.hpp"
#include "io/material_records.hpp"

namespace voxphys {

/// Whatever its letter case, spaces, punctuation and unit.
std::optional<MaterialKey> thermal_key(std::string_view heading);

/// Each record's place starts with the path.
std::vector<MaterialRecord> read_thermal_table(const Path& path);

/// By label. A conductivity of 0 stands for empty space. Throws an InputError that names the place.
std::map<double, ThermalMaterial> thermal_materials(const std::vector<MaterialRecord>& records);

/// By name, in lower case, with _ for a space and without a unit in brackets. Times are in s.
using CourseTable = std::map<std::string, std::vector<TimeCourse::Point>>;

/// A CSV file whose first column is the time.
CourseTable read_course_table(const Path& path);

}  // namespace voxphys
