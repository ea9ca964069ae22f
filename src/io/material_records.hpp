// The step between a material table's syntax and its meaning.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/bytes.hpp"

namespace voxphys {

/// What a heading or a key stands for.
struct MaterialKey {
  /// label, name, modulus, poisson, one such as Ex, Gyz and nu_yz, or a thermal property.
  std::string name;
  /// In MPa or SI, if it names a unit.
  std::optional<double> unit;

  bool is_modulus() const { return name == "modulus" || name[0] == 'E' || name[0] == 'G'; }
  /// No table is without one of these.
  bool is_essential() const { return is_modulus() || name == "conductivity"; }
};

/// Whatever its letter case, spaces, punctuation and unit.
std::optional<MaterialKey> material_key(std::string_view heading);

/// One material as it was typed.
struct MaterialRecord {
  /// Such as "row 3".
  std::string place;
  std::string name = {};
  /// By MaterialKey::name. Moduli are in MPa, and thermal properties in SI.
  std::map<std::string, double> numbers = {};
  bool lacks_unit = false;

  void add(const MaterialKey& key, double number);
};

/// The words of one kind of table.
struct MaterialTerms {
  std::optional<MaterialKey> (*key)(std::string_view heading);
  /// An example, for messages.
  std::string_view headings;
  /// Where properties may be left out, a column of numbers under a misspelt heading is refused.
  bool knows_all_numbers = false;
};

/// A file that ends in .toml is TOML, and any other CSV. Throws an InputError that names the path
/// and the place.
std::vector<MaterialRecord> read_materials(const Path& path, const MaterialTerms& terms);
std::vector<MaterialRecord> toml_materials(const Path& path, std::string_view text,
                                           const MaterialTerms& terms);

}  // namespace voxphys
