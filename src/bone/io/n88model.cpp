#include "bone/io/n88model.hpp"

#include <cmath>

#include "bone/model/given_load.hpp"
#include "core/text.hpp"
#include "image/vector3.hpp"

namespace voxphys::physics::bone {
namespace {

/// One material, or an array of them that serves the IDs from its own on.
class Definition {
 public:
  Definition(const Hdf5File& file, std::string name) : path_(file.path()), name_(std::move(name)) {
    const std::string group = "/MaterialDefinitions/" + name_;
    const std::string& type = file.label(group, "Type");
    if (type != "LinearIsotropic" && type != "LinearOrthotropic") {
      refuse(path_, "the material {} is {}. Only LinearIsotropic and LinearOrthotropic are solved",
             name_, type);
    }
    width_ = type == "LinearIsotropic" ? 1 : 3;
    const auto read = [&](const std::string& parameter) {
      const auto& attributes = file.at(group).numbers;
      return attributes.contains(parameter) ? attributes.at(parameter)
                                            : file.read_all(group + "/" + parameter);
    };
    moduli_ = read("E");
    ratios_ = read("nu");
    shear_ = width_ == 3 ? read("G") : moduli_;
    if (moduli_.size() % width_ != 0 || ratios_.size() != moduli_.size() ||
        shear_.size() != moduli_.size()) {
      refuse(path_, "the constants of the material {} differ in number", name_);
    }
  }

  std::size_t size() const { return moduli_.size() / width_; }

  /// With its largest Young's modulus in MPa.
  Elasticity at(std::size_t index) const {
    const std::size_t first = width_ * index;
    const auto three = [&](const std::vector<double>& values) {
      return Vector3{values[first], values[first + 1], values[first + 2]};
    };
    try {
      const Elasticity material = width_ == 1
                                      ? isotropic(ratios_[first]).scaled(moduli_[first])
                                      : orthotropic(three(moduli_), three(ratios_), three(shear_));
      if (!(material.modulus > 1e-30 && material.modulus < 1e30) ||
          !std::isfinite(length(material.shear))) {
        throw InputError("its moduli must be positive and finite");
      }
      return material;
    } catch (const InputError& error) {
      refuse(path_, "in the material {}, {}", name_, error.what());
    }
  }

 private:
  Path path_;
  std::string name_;
  std::size_t width_ = 1;
  std::vector<double> moduli_, ratios_, shear_;
};

/// Reads a definition only if an element has it.
class N88Materials {
 public:
  N88Materials(const Hdf5File& file, const std::string& group) : file_(file) {
    const std::vector<double> ids = file.read_all(group + "/ID");
    const std::vector<std::string>& names = file.at(group + "/MaterialName").texts;
    if (ids.size() != names.size()) refuse(file.path(), "{} must have a name for each ID", group);
    for (std::size_t row = 0; row < ids.size(); ++row) {
      names_[n88_number(file, group + "/ID", ids[row])] = names[row];
    }
  }

  Elasticity find(std::uint32_t id) {
    if (auto row = names_.upper_bound(id); row != names_.begin()) {
      const auto& [first, name] = *--row;
      const Definition& definition = definitions_.try_emplace(name, file_, name).first->second;
      if (id - first < definition.size()) return definition.at(id - first);
    }
    refuse(file_.path(), "elements have the material ID {}, which is not in the table", id);
  }

 private:
  const Hdf5File& file_;
  std::map<std::uint32_t, std::string> names_;
  std::map<std::string, Definition> definitions_;
};

/// Equal for materials that single precision cannot tell apart.
std::array<float, 12> key_of(const Elasticity& material) {
  std::array<float, 12> key{};
  for (int i = 0; i < 3; ++i) {
    std::ranges::copy(material.normal[i], &key[std::size_t{4} * i]);
    key[4 * i + 3] = static_cast<float>(material.shear[i]);
  }
  return key;
}

void add_constraint(const Hdf5File& file, const N88Mesh& mesh, const std::string& name,
                    Conditions& conditions) {
  const std::string group = "/Constraints/" + name;
  const std::string& type = file.label(group, "Type");
  if (type != "NodeAxisDisplacement" && type != "NodeAxisForce") {
    refuse(file.path(), "the constraint {} is of the unknown type {}", name, type);
  }
  const std::vector<double> nodes = file.read_all(group + "/NodeNumber");
  const std::vector<double> senses = file.read_all(group + "/Sense");
  const std::vector<double> values = file.read_all(group + "/Value");
  if (senses.size() != nodes.size() || values.size() != nodes.size()) {
    refuse(file.path(), "the constraint {} must have a Sense and a Value for each node", name);
  }
  auto& list = type == "NodeAxisForce" ? conditions.forces : conditions.displacements;
  for (std::size_t row = 0; row < nodes.size(); ++row) {
    const std::uint32_t node = n88_number(file, group, nodes[row], std::ssize(mesh.nodes));
    const auto [x, y, z] = mesh.nodes[node - 1];
    if (mesh.elements.count_around({x, y, z}) == 0) {
      refuse(file.path(), "the constraint {} acts on node {}, which no element has", name, node);
    }
    if (!(std::abs(values[row]) < 1e30)) {
      refuse(file.path(), "the constraint {} has the value {}", name, values[row]);
    }
    list.push_back(
        {{x, y, z}, static_cast<int>(n88_number(file, group, senses[row], 3)) - 1, values[row]});
  }
}

}  // namespace

void read_n88_materials(const Hdf5File& file, const N88Mesh& mesh, Model& model) {
  N88Materials definitions(file, mesh.part + "/MaterialTable");
  auto table = std::make_shared<CellTable>(MortonOrder(mesh.elements, MortonOrder::kVoxels));
  table->moduli.resize(mesh.voxels.size());
  table->materials.resize(mesh.voxels.size());
  std::map<std::array<float, 12>, std::uint16_t> kinds;
  std::uint32_t id = 0;
  std::uint16_t kind = 0;
  double modulus = 0;
  for (std::size_t element = 0; element < mesh.voxels.size(); ++element) {
    if (mesh.material_ids[element] != id) {
      id = mesh.material_ids[element];
      const Elasticity material = definitions.find(id);
      modulus = material.modulus;
      const Elasticity unit = material.scaled(1 / modulus);
      const auto [found, is_new] = kinds.emplace(key_of(unit), kinds.size());
      if (is_new) model.materials.push_back(unit);
      if (kinds.size() > kMaxTableMaterials) {
        refuse(file.path(), "has over {} materials that are not multiples of each other",
               kMaxTableMaterials);
      }
      kind = found->second;
    }
    const auto [x, y, z] = mesh.voxels[element];
    const std::int64_t number = table->order[{x, y, z}];
    table->moduli[number] = static_cast<float>(modulus);
    table->materials[number] = kind;
  }
  model.properties = properties_from(std::move(table));
}

Conditions read_n88_constraints(const Hdf5File& file, const N88Mesh& mesh) {
  Conditions conditions;
  for (const std::string_view name : split(file.label(mesh.problem, "Constraints"), ",")) {
    add_constraint(file, mesh, std::string(name), conditions);
  }
  keep_last(conditions.displacements);
  return conditions;
}

}  // namespace voxphys::physics::bone
