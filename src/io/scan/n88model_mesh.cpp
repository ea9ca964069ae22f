#include "io/scan/n88model_mesh.hpp"

#include <cmath>

#include "core/memory.hpp"
#include "engine/grid/voxel_grid.hpp"

namespace voxphys {
namespace {

/// In voxels. Coordinates have single precision.
constexpr double kLargestOffset = 0.05;
constexpr double kLongestAxis = 1 << 20;

void require_columns(const Hdf5File& file, const std::string& name, std::int64_t columns) {
  const std::vector<std::int64_t>& shape = file.at(name).shape;
  if (file.count(name) == 0 || shape.size() != 2 || shape[1] != columns) {
    refuse(file.path(), "{} must have rows of {} values", name, columns);
  }
}

/// Calls `visit(element, nodes)` with the numbers of its 8 nodes, from 0.
template <class Visitor>
void visit_elements(const Hdf5File& file, const std::string& name, std::int64_t nodes,
                    const Visitor& visit) {
  file.read<double>(name, [&](std::int64_t first, std::span<const double> numbers) {
    for (std::size_t at = 0; at < numbers.size(); at += 8) {
      std::array<std::size_t, 8> corners{};
      for (int c = 0; c < 8; ++c) corners[c] = n88_number(file, name, numbers[at + c], nodes) - 1;
      visit((first + at) / 8, corners);
    }
  });
}

/// One element gives its sides to few digits. The mean of all is good enough to count the voxels
/// across the mesh, whose extent then gives the sides.
Geometry find_grid(const Hdf5File& file, const std::string& elements,
                   const std::vector<double>& points) {
  const double count = file.count(elements) / 8.0;
  Vector3 mean{};
  Vector3 low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Vector3 high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  visit_elements(file, elements, std::ssize(points) / 3, [&](auto /*element*/, const auto& nodes) {
    for (int axis = 0; axis < 3; ++axis) {
      const double from = points[3 * nodes[0] + axis];
      const double to = points[3 * nodes[7] + axis];
      mean[axis] += (to - from) / count;
      low[axis] = std::min(low[axis], from);
      high[axis] = std::max(high[axis], to);
    }
  });
  Geometry grid{.voxel_size = Vector3{}};
  for (int axis = 0; axis < 3; ++axis) {
    const double voxels = std::round((high[axis] - low[axis]) / mean[axis]);
    if (!(mean[axis] > 1e-15 && mean[axis] < 1e15 && voxels >= 1 && voxels <= kLongestAxis)) {
      refuse(file.path(), "its elements are not the voxels of a grid");
    }
    grid.shape[axis] = std::llround(voxels);
    (*grid.voxel_size)[axis] = (high[axis] - low[axis]) / voxels;
    grid.origin[axis] = low[axis] + (*grid.voxel_size)[axis] / 2;
  }
  if (grid.voxels() > 0x1p27 + 4096 * count) {
    refuse(file.path(), "is corrupt: {} elements lie scattered over {} x {} x {} voxels", count,
           grid.shape[0], grid.shape[1], grid.shape[2]);
  }
  return grid;
}

/// A node off the grid gets -1.
Array<std::array<std::int32_t, 3>> place_nodes(const std::vector<double>& points,
                                               const Geometry& grid) {
  Array<std::array<std::int32_t, 3>> nodes(points.size() / 3);
  parallel_each(std::ssize(nodes), [&](std::int64_t node) {
    const Vector3 index =
        grid.index_of({points[3 * node], points[3 * node + 1], points[3 * node + 2]});
    for (int axis = 0; axis < 3; ++axis) {
      const double place = std::round(index[axis] + 0.5);
      const bool fits = std::abs(index[axis] + 0.5 - place) <= kLargestOffset && place >= 0 &&
                        place <= grid.shape[axis];
      nodes[node][axis] = fits ? static_cast<std::int32_t>(place) : -1;
    }
  });
  return nodes;
}

void place_elements(const Hdf5File& file, const std::string& name, N88Mesh& mesh) {
  mesh.elements = Mask(mesh.geometry.shape);
  mesh.voxels.resize(file.count(name) / 8);
  std::vector<bool> used(mesh.nodes.size());
  visit_elements(file, name, std::ssize(used), [&](std::size_t element, const auto& nodes) {
    const auto [x, y, z] = mesh.voxels[element] = mesh.nodes[nodes[0]];
    for (int c = 0; c < 8; ++c) {
      used[nodes[c]] = true;
      if (std::min({x, y, z}) < 0 ||
          mesh.nodes[nodes[c]] != std::array{x + (c & 1), y + (c >> 1 & 1), z + (c >> 2)}) {
        refuse(file.path(), "element {} is no voxel of the others' grid", element + 1);
      }
    }
    if (mesh.elements.test(x, y, z)) refuse(file.path(), "element {} repeats another", element + 1);
    mesh.elements.set(x, y, z);
  });
  if (std::count(used.begin(), used.end(), true) != count_nodes(mesh.elements)) {
    refuse(file.path(), "some elements touch without sharing nodes, which voxels cannot do");
  }
}

class MaterialImage final : public DescribedSource {
 public:
  explicit MaterialImage(const N88Mesh& mesh)
      : DescribedSource({.geometry = mesh.geometry,
                         .type = std::ranges::max(mesh.material_ids) <= UINT8_MAX
                                     ? VoxelType::kUint8
                                     : VoxelType::kUint32,
                         .notes = {kN88Units},
                         .format = "n88model",
                         .positioned = true,
                         .oriented = true}) {
    voxels_.reserve(mesh.voxels.size());
    for (std::size_t element = 0; element < mesh.voxels.size(); ++element) {
      const auto [x, y, z] = mesh.voxels[element];
      voxels_.emplace_back((z * shape()[1] + y) * shape()[0] + x, mesh.material_ids[element]);
    }
    if (!std::ranges::is_sorted(voxels_)) std::ranges::sort(voxels_);
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    std::ranges::fill(slab, std::byte{});
    const std::int64_t first = z * info_.geometry.slice_voxels();
    const std::int64_t end = first + slices_in(slab) * info_.geometry.slice_voxels();
    auto voxel = std::ranges::lower_bound(voxels_, first, {}, &Voxel::first);
    visit_type(info_.type, [&]<class T>(T /*type*/) {
      for (; voxel != voxels_.end() && voxel->first < end; ++voxel) {
        reinterpret_cast<T*>(slab.data())[voxel->first - first] = static_cast<T>(voxel->second);
      }
    });
  }

 private:
  using Voxel = std::pair<std::int64_t, std::uint32_t>;

  std::vector<Voxel> voxels_;
};

}  // namespace

std::uint32_t n88_number(const Hdf5File& file, const std::string& name, double value,
                         std::int64_t last) {
  if (!(value >= 1 && value <= last) || value != std::floor(value)) {
    refuse(file.path(), "{} holds {}, which is no whole number from 1 to {}", name, value, last);
  }
  return static_cast<std::uint32_t>(value);
}

N88Mesh read_n88_mesh(const Hdf5File& file) {
  if (!file.has("/Parts")) {
    refuse(file.path(), "is an HDF5 file, but no n88model{}",
           file.has("/Image_Data") ? ". ParOSol's input is solved by voxphys parosol" : "");
  }
  N88Mesh mesh{"/Problems/" + file.label("/", "ActiveProblem")};
  mesh.part = "/Parts/" + file.label(mesh.problem, "Part");
  const std::string points_name = mesh.part + "/NodeCoordinates";
  const std::string nodes_name = mesh.part + "/Elements/Hexahedrons/NodeNumbers";
  const std::string ids_name = mesh.part + "/Elements/Hexahedrons/MaterialID";
  require_columns(file, points_name, 3);
  require_columns(file, nodes_name, 8);
  if (8 * file.count(ids_name) != file.count(nodes_name)) {
    refuse(file.path(), "{} must have one value for each element", ids_name);
  }
  require_memory(12.0 * file.count(points_name) + 40.0 * file.count(ids_name), "Reading the mesh",
                 "Use a smaller model.");
  const std::vector<double> points = file.read_all(points_name);
  mesh.geometry = find_grid(file, nodes_name, points);
  mesh.nodes = place_nodes(points, mesh.geometry);
  place_elements(file, nodes_name, mesh);
  for (const double id : file.read_all(ids_name)) {
    mesh.material_ids.push_back(n88_number(file, ids_name, id));
  }
  return mesh;
}

std::unique_ptr<VolumeSource> material_image(const N88Mesh& mesh) {
  return std::make_unique<MaterialImage>(mesh);
}

}  // namespace voxphys
