#include "io/scan/nrrd/nrrd_space.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "image/vector3.hpp"
#include "io/scan/header.hpp"

namespace voxphys {
namespace {

/// A field's entries in lower case: words, "quoted texts" and (vectors), without their marks.
std::vector<std::string> entries(const HeaderFields& fields, std::string_view key) {
  const std::string text = fields.word(key);
  std::vector<std::string> found;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t", at)) != std::string::npos; ++at) {
    const char* ends = text[at] == '"' ? "\"" : text[at] == '(' ? ")" : " \t";
    if (text[at] == '"' || text[at] == '(') ++at;
    const std::size_t end = std::min(text.find_first_of(ends, at), text.size());
    found.push_back(text.substr(at, end - at));
    at = end;
  }
  return found;
}

/// The entries of the three spatial axes. Empty if the field is absent.
std::vector<std::string> spatial_entries(const HeaderFields& fields, std::string_view key,
                                         const NrrdAxes& axes) {
  std::vector<std::string> all = entries(fields, key);
  if (all.empty() || all.size() == 3) return all;
  if (all.size() != axes.sizes.size()) fields.reject(key, "one entry for each axis");
  return {all[axes.spatial[0]], all[axes.spatial[1]], all[axes.spatial[2]]};
}

/// Empty if the field is absent, or is NaN throughout, by which NRRD means the same.
std::optional<Vector3> per_axis(const HeaderFields& fields, std::string_view key,
                                const NrrdAxes& axes) {
  const std::vector<std::string> words = spatial_entries(fields, key, axes);
  if (std::ranges::count(words, "nan") == std::ssize(words)) return std::nullopt;
  Vector3 values{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto number = parse_number(words[axis]);
    if (!number) fields.reject(key, "a number for each axis in space");
    values[axis] = *number;
  }
  return values;
}

/// A fourth coordinate is time.
Vector3 vector_in(const HeaderFields& fields, std::string_view key, std::string_view entry) {
  const std::vector<std::string_view> parts = split(entry, ",");
  Vector3 vector{};
  for (std::size_t i = 0; i < 3; ++i) {
    const auto number = i < parts.size() ? parse_number(parts[i]) : std::nullopt;
    if (!number || parts.size() > 4) fields.reject(key, "made of vectors such as (0.5,0,0)");
    vector[i] = *number;
  }
  return vector;
}

/// The millimetres in each of three units. Empty if the header names none.
std::optional<Vector3> units_in_mm(const HeaderFields& fields, const NrrdAxes& axes) {
  const bool of_space = fields.has("space units");
  const std::string_view key = of_space ? "space units" : "units";
  std::vector<std::string> names = entries(fields, key);
  if (names.size() == 1) names.assign(3, std::string(names[0]));
  if (!of_space && names.size() > 3) names = spatial_entries(fields, key, axes);
  if (std::ranges::all_of(names, [](auto& name) { return name.empty() || name == "???"; })) {
    return std::nullopt;
  }
  Vector3 units{};
  for (std::size_t i = 0; i < 3; ++i) {
    const auto unit = i < names.size() ? millimetres_in(names[i]) : std::nullopt;
    if (!unit) fields.reject(key, "a unit of length for each axis");
    units[i] = *unit;
  }
  return units;
}

/// The signs that take the header's space to left-posterior-superior.
Vector3 signs_to_lps(const HeaderFields& fields) {
  const std::string space = fields.word("space");
  if (is_among(space, "ras,rast") || space.starts_with("right-anterior-superior")) {
    return {-1, -1, 1};
  }
  if (is_among(space, "las,last") || space.starts_with("left-anterior-superior")) return {1, -1, 1};
  if (!space.empty() && !is_among(space, "lps,lpst") && !space.starts_with("3d-") &&
      !space.starts_with("left-posterior-superior") && !space.starts_with("scanner-xyz")) {
    fields.reject("space", "one that NRRD defines, such as left-posterior-superior");
  }
  return {1, 1, 1};
}

/// Adding 0 turns a negative zero into a plain one.
Vector3 times(const Vector3& a, const Vector3& b) {
  return {a[0] * b[0] + 0, a[1] * b[1] + 0, a[2] * b[2] + 0};
}

/// Without directions, each axis has its own spacing or range. Samples are cells unless it says so.
void read_ranges(const HeaderFields& fields, const NrrdAxes& axes, const Vector3& unit,
                 StatedGrid& grid) {
  const auto low = per_axis(fields, "axis mins", axes);
  const auto high = per_axis(fields, "axis maxs", axes);
  const auto centres =
      spatial_entries(fields, fields.has("centers") ? "centers" : "centerings", axes);
  auto spacing = per_axis(fields, "spacings", axes);
  if (!spacing && !(low && high)) return;
  Vector3 sides{};
  Vector3 origin{};
  for (int axis = 0; axis < 3; ++axis) {
    const bool node = !centres.empty() && centres[axis] == "node";
    const double steps = axes.shape()[axis] - (node ? 1 : 0);
    sides[axis] = spacing ? (*spacing)[axis] : ((*high)[axis] - (*low)[axis]) / steps;
    if (low) origin[axis] = (*low)[axis] + (node ? 0 : sides[axis] / 2);
  }
  grid.spacing = times(unit, sides);
  if (low && !grid.origin) grid.origin = times(unit, origin);
}

}  // namespace

Index3 NrrdAxes::shape() const {
  Index3 shape{1, 1, 1};
  for (std::size_t i = 0; i < spatial.size(); ++i) shape[i] = sizes[spatial[i]];
  return shape;
}

NrrdAxes nrrd_axes(const HeaderFields& fields, bool allow_layers) {
  const std::int64_t count = fields.whole_number("dimension", 0);
  if (count < 1 || count > 16) fields.reject("dimension", "1 to 16");
  NrrdAxes axes{fields.whole_numbers("sizes", count), {}};
  if (std::ranges::min(axes.sizes) < 1) fields.reject("sizes", "1 or more");
  const auto entry = [&](std::string_view key, std::size_t axis) {
    const std::vector<std::string> all = entries(fields, key);
    return all.size() == axes.sizes.size() ? all[axis] : "???";
  };
  for (std::size_t axis = 0; axis < axes.sizes.size(); ++axis) {
    const std::int64_t size = axes.sizes[axis];
    const std::string kind = entry("kinds", axis);
    if (is_among(kind, "???,domain,space,none") && entry("space directions", axis) != "none" &&
        (count <= 3 || size > 1 || entry("spacings", axis) != "nan")) {
      axes.spatial.push_back(axis);
    } else if (allow_layers && axis == 0 && count == 4) {
      axes.layers = size;
    } else if (size > 1) {
      refuse(fields.path(),
             "is {}-D, and its axis {}, of size {} and kind '{:.40}', is not spatial. Save the one "
             "volume or channel to use as a 3-D file",
             count, axis + 1, size, kind);
    }
  }
  for (std::size_t i = axes.spatial.size(); i-- > 0 && axes.spatial.size() > 3;) {
    if (axes.sizes[axes.spatial[i]] == 1) axes.spatial.erase(axes.spatial.begin() + i);
  }
  // Four axes that are all longer than 1 are refused there.
  if (axes.spatial.size() > 3) shape_of(fields.path(), axes.sizes);
  return axes;
}

void read_nrrd_grid(const HeaderFields& fields, const NrrdAxes& axes, StatedGrid& grid) {
  if (axes.spatial.size() < 3) return;
  const Vector3 signs = signs_to_lps(fields);
  if (const auto steps = spatial_entries(fields, "space directions", axes); !steps.empty()) {
    const auto step = [&](int i) {
      return times(signs, vector_in(fields, "space directions", steps[i]));
    };
    grid.directions = {step(0), step(1), step(2)};
  }
  const bool in_pixels =
      (fields.word("space units") + fields.word("units")).find("pixel") != std::string::npos;
  const auto units = in_pixels ? std::nullopt : units_in_mm(fields, axes);
  if (units) grid.unit = 1;
  const Vector3 unit = units.value_or(Vector3{1, 1, 1});
  const auto origin = entries(fields, "space origin");
  if (!origin.empty() && origin[0] != "none" && !origin[0].starts_with("nan")) {
    grid.origin = times(times(unit, signs), vector_in(fields, "space origin", origin[0]));
  }
  if (grid.directions) {
    const auto second = per_axis(fields, "spacings", axes);
    Vector3 sides{};
    for (int axis = 0; axis < 3; ++axis) {
      Vector3& step = (*grid.directions)[axis];
      if (second && !sides_agree(length(step), std::abs((*second)[axis]))) {
        grid.doubt = "its 'spacings' differ from the lengths of its 'space directions'";
      }
      step = times(unit, step);
      sides[axis] = length(step);
    }
    grid.spacing = sides;
  } else {
    read_ranges(fields, axes, unit, grid);
  }
  if (in_pixels && grid.spacing != Vector3{1, 1, 1}) grid.doubt = "its unit is the pixel";
}

}  // namespace voxphys
