#include "bone/setup/finished_model.hpp"

#include <set>

#include "bone/io/n88model.hpp"

namespace voxphys::physics::bone {
namespace {

/// More materials than this are a grey scale, and no labels to report on.
constexpr std::size_t kMaxMaterialLabels = 7;

bool has_labels(const N88Mesh& mesh) {
  std::set<std::uint32_t> ids;
  for (const std::uint32_t id : mesh.material_ids) {
    ids.insert(id);
    if (ids.size() > kMaxMaterialLabels) return false;
  }
  return ids.size() > 1;
}

}  // namespace

bool is_n88model(const std::string& path) {
  std::error_code absent;
  return std::filesystem::is_regular_file(path, absent) && is_hdf5(InputFile(path).head(8)) &&
         Hdf5File(path).has("/Parts");
}

ScanModel read_n88model(const std::string& path, const std::function<void()>& on_mesh) {
  const Hdf5File file(path);
  N88Mesh mesh = read_n88_mesh(file);
  on_mesh();
  ScanModel found;
  found.geometry = mesh.geometry;
  found.volume_fraction = 1.0 * std::ssize(mesh.voxels) / mesh.geometry.voxels();
  found.conditions = read_n88_constraints(file, mesh);
  if (has_labels(mesh)) found.regions = material_image(mesh);
  read_n88_materials(file, mesh, found.model);
  found.model.voxel_size = *mesh.geometry.voxel_size;
  found.model.bone = std::move(mesh.elements);
  found.add_notes({kN88Units});
  return found;
}

}  // namespace voxphys::physics::bone
