#include "io/material_table.hpp"

#include <algorithm>
#include <cmath>

#include "image/vector3.hpp"
#include "io/fields.hpp"
#include "io/material_records.hpp"

namespace voxphys {
namespace {

/// In MPa. A table without a unit whose moduli all lie below it was probably typed in GPa.
constexpr double kLeastUnitlessPeak = 100;

double number_of(const MaterialRecord& record, const std::string& name) {
  const auto found = record.numbers.find(name);
  if (found == record.numbers.end()) {
    throw InputError("it has no {}", name == "poisson" ? "Poisson ratio" : name);
  }
  return found->second;
}

double modulus_of(const MaterialRecord& record, const std::string& name) {
  const double modulus = number_of(record, name);
  if (modulus <= 0) {
    throw InputError("the elastic constants are not positive definite: {} is {}", name, modulus);
  }
  if (modulus < 1e-30 || modulus > 1e30) throw InputError("{} MPa is impossible", modulus);
  return modulus;
}

TableMaterial isotropic_material(const MaterialRecord& record) {
  const double modulus = modulus_of(record, "modulus");
  const double poisson = number_of(record, "poisson");
  if (poisson <= -1 || poisson >= 0.5) {
    throw InputError(
        "the elastic constants are not positive definite: the Poisson ratio is {}, and must lie "
        "above -1 and below 0.5",
        poisson);
  }
  const Elasticity unit = isotropic(poisson);
  return {record.name,          false, {modulus, modulus, modulus}, {poisson, poisson, poisson},
          modulus * unit.shear, unit};
}

TableMaterial orthotropic_material(const MaterialRecord& record) {
  if (record.numbers.contains("modulus") || record.numbers.contains("poisson")) {
    throw InputError("it mixes isotropic and orthotropic constants");
  }
  TableMaterial material{record.name, true};
  for (int i = 0; i < 3; ++i) material.moduli[i] = modulus_of(record, {'E', "xyz"[i]});
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3;
    const int k = (i + 2) % 3;
    material.shear[i] = modulus_of(record, {'G', "xyz"[j], "xyz"[k]});
    const std::string ratio = fmt::format("nu_{}{}", "xyz"[j], "xyz"[k]);
    const std::string reverse = fmt::format("nu_{}{}", "xyz"[k], "xyz"[j]);
    if (!record.numbers.contains(reverse)) {
      material.ratios[i] = number_of(record, ratio);
    } else if (record.numbers.contains(ratio)) {
      throw InputError("it gives both {} and {}, and one follows from the other", ratio, reverse);
    } else {
      material.ratios[i] = number_of(record, reverse) * material.moduli[j] / material.moduli[k];
    }
  }
  const Elasticity whole = orthotropic(material.moduli, material.ratios, material.shear);
  material.elasticity = whole.scaled(1 / whole.modulus);
  return material;
}

void add_material(const MaterialRecord& record, MaterialTable& table) {
  const double label = number_of(record, "label");
  if (label != std::floor(label)) throw InputError("the label {} is not a whole number", label);
  const bool is_orthotropic = std::ranges::any_of(record.numbers, [](const auto& each) {
    return !is_among(each.first, "label,modulus,poisson");
  });
  if (label == 0) {
    const auto modulus = record.numbers.find(is_orthotropic ? "Ex" : "modulus");
    if (modulus == record.numbers.end() || modulus->second == 0) return;
    throw InputError("the label 0 is empty space, and takes no material");
  }
  if (table.by_label.contains(label)) throw InputError("the label {} stands twice", label);
  table.by_label[label] = (is_orthotropic ? orthotropic_material : isotropic_material)(record);
}

}  // namespace

MaterialTable read_material_table(const Path& path) {
  const auto records = read_materials(
      path, {.key = material_key,
             .headings = "'label,modulus_MPa,poisson', between commas, semicolons or tabs and with "
                         "the modulus in Pa, kPa, MPa or GPa"});
  MaterialTable table;
  for (const MaterialRecord& record : records) {
    try {
      add_material(record, table);
    } catch (const InputError& error) {
      refuse(path, "{}: {}", record.place, error.what());
    }
  }
  if (table.by_label.empty()) refuse(path, "holds no material");
  if (std::ranges::any_of(records, &MaterialRecord::lacks_unit)) {
    if (std::ranges::none_of(table.by_label, [](const auto& each) {
          return std::ranges::max(each.second.moduli) >= kLeastUnitlessPeak;
        })) {
      refuse(path, "its moduli name no unit and could be in GPa. Write modulus_MPa or modulus_GPa");
    }
    table.notes.emplace_back("The table's moduli name no unit, and are in MPa like all others.");
  }
  return table;
}

}  // namespace voxphys
