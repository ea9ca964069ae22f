#include "bone/io/material_table.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "image/vector3.hpp"
#include "io/file/bytes.hpp"
#include "io/table/material_records.hpp"

namespace voxphys::physics::bone {
namespace {

/// In MPa. Titanium, steel and ceramics have 100 to 700 GPa, so bare moduli that all lie below the
/// first may be in GPa. Diamond has 1.2e6 MPa, so one above the second is rather in kPa or Pa.
constexpr double kLeastBarePeak = 1000;
constexpr double kMaxBareModulus = 2e6;

constexpr std::string_view kModulusUnit = "MPa";

std::vector<Term> elastic_terms() {
  std::vector<Term> terms = label_terms();
  terms.push_back({"modulus",
                   "e,modulus,moduluse,emodulus,young,youngs,youngmodulus,youngsmodulus,"
                   "youngsmoduluse,elasticmodulus,elasticmoduluse,modulusofelasticity",
                   kModulusUnit});
  terms.push_back(
      {"poisson", "nu,v,poisson,poissons,poissonratio,poissonsratio,poissonrationu,poissonsrationu",
       "1"});
  // The axes are also numbered.
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3;
    const auto spelt = [](std::string_view word, int first, int second) {
      return fmt::format("{0}{1}{2},{0}{3}{4},", word, "xyz"[first], "xyz"[second], first + 1,
                         second + 1);
    };
    terms.push_back({{'E', "xyz"[i]}, fmt::format("e{},e{}", "xyz"[i], i + 1), kModulusUnit});
    terms.push_back({{'G', "xyz"[i], "xyz"[j]}, spelt("g", i, j) + spelt("g", j, i), kModulusUnit});
    for (const auto& [a, b] : {std::pair(i, j), std::pair(j, i)}) {
      terms.push_back({fmt::format("nu_{}{}", "xyz"[a], "xyz"[b]),
                       spelt("nu", a, b) + spelt("v", a, b) + spelt("poisson", a, b), "1"});
    }
  }
  return terms;
}

/// A table may have further numbers, such as densities, but none that the solver would have to
/// obey.
void check_further_column(std::string_view heading) {
  constexpr std::string_view kStems =
      "yield,strength,harden,plastic,tangent,ultimate,fail,damage,stress,strain,sigma,creep,visco,"
      "expansion,shear,bulk,modul,poisson,lame,orient,angle,direction,transvers,longitud,scal,"
      "factor,multipl";
  const std::vector<std::string> words = words_of(heading);
  const auto has_word = [&](std::string_view list) {
    return std::ranges::any_of(words, [&](const auto& word) { return is_among(word, list); });
  };
  if (has_word("sd,std,stdev,deviation,uncertainty,source,reference,ref,year")) return;
  const auto has_stem = [letters = letters_of(heading)](std::string_view stem) {
    return letters.find(stem) != std::string::npos;
  };
  const auto is_stress = [](const UnitMention& each) {
    return fit_unit(each.unit, "MPa").has_value();
  };
  // A symbol with a subscript, as in E_transverse, G_axial or nu_tl, is an elastic constant.
  const bool is_constant = !words.empty() && is_among(words[0], "e,g,k,nu,el,ea,young,youngs");
  if (std::ranges::any_of(split(kStems, ","), has_stem) || has_word("sy,fy,uts,et,cte") ||
      is_constant || std::ranges::any_of(find_units(heading), is_stress)) {
    throw InputError(
        "the column '{:.80}' would have no effect, since a table gives only the elastic constants. "
        "Remove it. voxphys plasticity takes `yield_stress` or `yield_strain`",
        heading);
  }
}

double number_of(const MaterialRecord& record, const std::string& name) {
  const auto found = record.values.find(name);
  if (found == record.values.end()) {
    throw InputError("it has no {}", name == "poisson" ? "Poisson ratio" : name);
  }
  return found->second.number;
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
  if (record.values.contains("modulus") || record.values.contains("poisson")) {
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
    if (!record.values.contains(reverse)) {
      material.ratios[i] = number_of(record, ratio);
    } else if (record.values.contains(ratio)) {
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
  const bool is_orthotropic = std::ranges::any_of(record.values, [](const auto& each) {
    return !is_among(each.first, "label,modulus,poisson");
  });
  if (label == 0) {
    const auto modulus = record.values.find(is_orthotropic ? "Ex" : "modulus");
    if (modulus == record.values.end() || modulus->second.number == 0) return;
    throw InputError("the label 0 is empty space, and takes no material");
  }
  if (table.by_label.contains(label)) throw InputError("the label {} stands twice", label);
  table.by_label[label] = (is_orthotropic ? orthotropic_material : isotropic_material)(record);
}

/// Returns whether any modulus names no unit.
bool check_bare_moduli(const Path& path, const std::vector<MaterialRecord>& records) {
  double peak = 0;
  for (const MaterialRecord& record : records) {
    for (const auto& [name, value] : record.values) {
      const bool is_modulus = name == "modulus" || name[0] == 'E' || name[0] == 'G';
      if (is_modulus && value.unit.empty()) peak = std::max(peak, value.number);
    }
  }
  if (peak > 0 && (peak < kLeastBarePeak || peak > kMaxBareModulus)) {
    refuse(path,
           "its moduli of up to {0:g} name no unit and could be in {1}. Write modulus_MPa or "
           "modulus_{1}",
           peak, peak < kLeastBarePeak ? "GPa" : "Pa");
  }
  return peak > 0;
}

}  // namespace

MaterialTable read_material_table(const Path& path) {
  const std::vector<Term> terms = elastic_terms();
  const auto records = read_materials(
      path, {.terms = terms,
             .essential_unit = kModulusUnit,
             .headings = "'label,modulus_MPa,poisson', between commas, semicolons or tabs",
             .check_further_column = check_further_column,
             .bare_numbers = BareNumbers::kCheckedByCaller});
  MaterialTable table;
  for (const MaterialRecord& record : records) {
    try {
      add_material(record, table);
    } catch (const InputError& error) {
      refuse(path, "{}: {}", record.place, error.what());
    }
  }
  if (table.by_label.empty()) refuse(path, "holds no material");
  if (check_bare_moduli(path, records)) {
    table.notes.emplace_back("The table's moduli name no unit, and are in MPa like all others.");
  }
  return table;
}

}  // namespace voxphys::physics::bone
