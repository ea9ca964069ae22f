#include "bone/io/parosol.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bone/model/given_load.hpp"
#include "core/memory.hpp"
#include "io/file/hdf5.hpp"

namespace voxphys::physics::bone {
namespace {

/// Nodes have 16-bit coordinates.
constexpr std::int64_t kLongestAxis = 65535;
/// In either unit, a float holds a modulus below this with room to spare.
constexpr double kLargestModulus = 1e27;
/// Wrappers write 1e-16 for a support that does not move, since ParOSol once took 0 for none.
constexpr double kStandsForZero = 1e-15;

std::string dataset(const std::string& name) {
  return "/Image_Data/" + name;
}

Index3 image_shape(const Hdf5File& file) {
  const std::vector<std::int64_t>& shape = file.at(dataset("Image")).shape;
  if (file.count(dataset("Image")) == 0 || shape.size() != 3 ||
      std::ranges::max(shape) > kLongestAxis) {
    refuse(file.path(), "Image must have three axes of 1 to {} voxels, not the shape ({})",
           kLongestAxis, fmt::join(shape, ", "));
  }
  return {shape[2], shape[1], shape[0]};
}

/// Calls `visit(voxel, value)` for all voxels, x fastest.
template <class Visitor>
void visit_image(const Hdf5File& file, const std::string& name, Monitor& monitor,
                 const Visitor& visit) {
  const Index3 shape = image_shape(file);
  file.read<float>(name, [&](std::int64_t first, std::span<const float> values) {
    Index3 voxel{0, 0, first / (shape[0] * shape[1])};
    monitor.step("reading", 1.0 * voxel[2] / shape[2]);
    for (auto value = values.begin(); value != values.end(); ++voxel[2]) {
      for (voxel[1] = 0; voxel[1] < shape[1]; ++voxel[1]) {
        for (voxel[0] = 0; voxel[0] < shape[0]; ++voxel[0]) visit(voxel, *value++);
      }
    }
  });
}

/// A scalar, or an array that repeats one number.
double read_one(const Hdf5File& file, const std::string& name, std::string_view remedy) {
  const std::int64_t count = file.count(dataset(name));
  if (count < 1 || count > 3) refuse(file.path(), "{} must hold one number, not {}", name, count);
  const std::vector<double> values = file.read_all(dataset(name));
  if (count > 1 && std::ranges::count(values, values[0]) != count) {
    refuse(file.path(), "{} holds {}, where ParOSol takes one number. {}", name,
           fmt::join(values, ", "), remedy);
  }
  return values[0];
}

Vector3 read_voxel_size(const Hdf5File& file) {
  const double side = read_one(
      file, "Voxelsize", "The file does not say which axis is which: give `voxel_size` X,Y,Z");
  if (!(side > 1e-15 && side < 1e15)) {
    refuse(file.path(), "Voxelsize must be a positive length in mm, not {}", side);
  }
  return {side, side, side};
}

CellTable read_moduli(const Hdf5File& file, const UnitChoice& unit_of, Mask& bone,
                      Monitor& monitor) {
  const Index3 shape = image_shape(file);
  bone = Mask(shape);
  const auto max_cells = static_cast<std::size_t>(available_memory() / 16);
  Array<float> in_rows;
  visit_image(file, dataset("Image"), monitor, [&](const Index3& voxel, float value) {
    if (value == 0) return;
    if (!(value > 0 && value < kLargestModulus)) {
      refuse(file.path(), "Image holds {} at x, y, z = {}, which is no modulus",
             std::isnan(value) ? "a NaN" : fmt::format("{}", value), fmt::join(voxel, ", "));
    }
    if (in_rows.size() == max_cells) throw ResourceError("the model is too large for the memory");
    bone.set(voxel[0], voxel[1], voxel[2]);
    in_rows.push_back(value);
  });
  if (in_rows.empty()) refuse(file.path(), "holds no bone: Image is 0 everywhere");
  const double unit = unit_of(in_rows);
  CellTable table{MortonOrder(bone, MortonOrder::kVoxels), Array<float>(in_rows.size())};
  auto next = in_rows.begin();
  for (std::int64_t z = 0; z < shape[2]; ++z) {
    bone.for_each_in_slice(z, [&](std::int64_t x, std::int64_t y) {
      table.moduli[table.order[{x, y, z}]] = static_cast<float>(unit * *next++);
    });
  }
  return table;
}

Array<float> distinct(Array<float> values) {
  values.erase(std::ranges::unique(values).begin(), values.end());
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

/// A material for each ratio that the bone has.
void read_ratio_image(const Hdf5File& file, const std::string& name, CellTable& table,
                      ParosolInput& input, Monitor& monitor) {
  if (file.at(name).shape != file.at(dataset("Image")).shape) {
    refuse(file.path(), "{} does not have the shape of Image", name);
  }
  Array<float> ratios(table.moduli.size());
  visit_image(file, name, monitor, [&](const Index3& voxel, float ratio) {
    if (!input.model.bone.test(voxel[0], voxel[1], voxel[2])) return;
    isotropic(ratio);  // Refuses an impossible one before it is rounded or sorted
    ratios[table.order[voxel]] = ratio;
  });
  Array<float> kinds = distinct(ratios);
  if (kinds.size() > kMaxTableMaterials) {
    constexpr float kStep = 0x1p-15F;
    for (float& ratio : ratios) {
      ratio = std::clamp(kStep * std::round(ratio / kStep), kStep - 1, 0.5F - kStep);
    }
    input.notes.push_back(fmt::format(
        "The {} different Poisson ratios are rounded to steps of {:.0e}.", kinds.size(), kStep));
    kinds = distinct(ratios);
  }
  for (const float ratio : kinds) input.model.materials.push_back(isotropic(ratio));
  table.materials.resize(ratios.size());
  parallel_each(std::ssize(ratios), [&](std::int64_t cell) {
    table.materials[cell] = std::ranges::lower_bound(kinds, ratios[cell]) - kinds.begin();
  });
}

/// Of two entries for one direction of a node ParOSol takes the last, forces too.
std::vector<NodalValue> read_nodal(const Hdf5File& file, const std::string& kind) {
  const std::string places_name = dataset(kind + "_Coordinates");
  const std::string values_name = dataset(kind + "_Values");
  if (!file.has(places_name) && !file.has(values_name)) return {};
  const std::int64_t count = file.count(values_name);
  if (file.count(places_name) != 4 * count ||
      (count > 0 && file.at(places_name).shape.back() != 4)) {
    refuse(file.path(), "{} must have a row of z, y, x and direction for each of the {} values",
           places_name, count);
  }
  const Index3 shape = image_shape(file);
  const Index3::value_type limits[] = {shape[2], shape[1], shape[0], 2};
  const std::vector<double> places = file.read_all(places_name);
  const std::vector<double> values = file.read_all(values_name);
  std::vector<NodalValue> found;
  for (std::int64_t row = 0; row < count; ++row) {
    const std::span place(&places[4 * row], 4);
    std::array<std::int64_t, 4> whole{};
    for (int i = 0; i < 4; ++i) {
      if (!(place[i] >= 0 && place[i] <= limits[i]) || place[i] != std::floor(place[i])) {
        refuse(file.path(), "row {} of {} is {}, but z, y, x and direction run from 0 to {}", row,
               places_name, fmt::join(place, ", "), fmt::join(limits, ", "));
      }
      whole[i] = std::llround(place[i]);
    }
    if (!(std::abs(values[row]) < 1e30)) {
      refuse(file.path(), "row {} of {} is {}", row, values_name, values[row]);
    }
    found.push_back({{whole[2], whole[1], whole[0]},
                     static_cast<int>(whole[3]),
                     std::abs(values[row]) < kStandsForZero ? 0 : values[row]});
  }
  keep_last(found);
  return found;
}

void require_linear(const Hdf5File& file) {
  if (!file.has("/Nonlinear")) return;
  const auto& attributes = file.at("/Nonlinear").numbers;
  if (attributes.contains("enabled") && attributes.at("enabled")[0] != 0) {
    refuse(file.path(), "asks for a nonlinear solve in /Nonlinear, and this command is linear");
  }
}

}  // namespace

ParosolInput read_parosol(const Path& path, const UnitChoice& unit_of,
                          const std::optional<Vector3>& voxel_size, Monitor& monitor) {
  const Hdf5File file(path);
  require_linear(file);
  ParosolInput input;
  Model& model = input.model;
  CellTable table = read_moduli(file, unit_of, model.bone, monitor);
  model.voxel_size = voxel_size ? *voxel_size : read_voxel_size(file);
  for (const char* spelling : {"Poissons_ratio_Image", "Poisons_ratio_Image"}) {
    if (model.materials.empty() && file.has(dataset(spelling))) {
      read_ratio_image(file, dataset(spelling), table, input, monitor);
    }
  }
  if (model.materials.empty()) {
    model.materials = {isotropic(
        read_one(file, "Poisons_ratio", "Poissons_ratio_Image gives one for each voxel"))};
  }
  input.cells = std::make_shared<const CellTable>(std::move(table));
  model.properties = properties_from(input.cells);
  input.conditions = {read_nodal(file, "Fixed_Displacement"), read_nodal(file, "Loaded_Nodes")};
  return input;
}

}  // namespace voxphys::physics::bone
