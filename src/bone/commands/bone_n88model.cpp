#include "bone/commands/bone_n88model.hpp"

#include <set>

#include "bone/io/n88model.hpp"

namespace voxphys {
namespace {

/// More materials than this are a grey scale, and no labels to report on.
constexpr std::size_t kMostLabels = 7;

void refuse_options(ModelOptions options) {
  ModelOptions none;
  const OptionList given = describe(options);
  const OptionList defaults = describe(none);
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i].positional || given[i].get() == defaults[i].get()) continue;
    refuse(options.scan.scan.name(),
           "{} does not apply to an n88model, which has its own mesh and materials. "
           "voxphys convert makes a scan of it",
           given[i].flag());
  }
}

bool has_labels(const N88Mesh& mesh) {
  std::set<std::uint32_t> ids;
  for (const std::uint32_t id : mesh.material_ids) {
    ids.insert(id);
    if (ids.size() > kMostLabels) return false;
  }
  return ids.size() > 1;
}

}  // namespace

bool is_n88model(const std::string& path) {
  std::error_code absent;
  return std::filesystem::is_regular_file(path, absent) && is_hdf5(InputFile(path).head(8)) &&
         Hdf5File(path).has("/Parts");
}

ScanModel read_n88model(const ModelOptions& options, JobRun& run) {
  const Hdf5File file(options.scan.scan.name());
  N88Mesh mesh = read_n88_mesh(file);
  refuse_options(options);
  ScanModel found;
  found.geometry = mesh.geometry;
  found.volume_fraction = 1.0 * std::ssize(mesh.voxels) / mesh.geometry.voxels();
  found.conditions = read_n88_constraints(file, mesh);
  if (has_labels(mesh)) found.regions = material_image(mesh);
  read_n88_materials(file, mesh, found.model);
  found.model.voxel_size = *mesh.geometry.voxel_size;
  found.model.bone = std::move(mesh.elements);
  run.add_notes({kN88Units});
  run.end_stage("read");
  return found;
}

}  // namespace voxphys
