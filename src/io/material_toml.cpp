// The part of io/material_records.hpp that reads TOML.
#include <cmath>

#include "core/text.hpp"
#include "io/material_records.hpp"
#include "io/toml_text.hpp"

namespace voxphys {
namespace {

/// `label` is the table's own key, if it has one.
MaterialRecord record_of(const Path& path, const toml::node& node, std::string_view label,
                         const MaterialTerms& terms) {
  MaterialRecord record{fmt::format("line {}", node.source().begin.line)};
  try {
    if (!node.is_table()) throw InputError("a material must be a table, such as [[material]]");
    if (const auto number = parse_number(label)) {
      record.add({"label"}, *number);
    } else {
      record.name = label;
    }
    for (const auto& [text, value] : *node.as_table()) {
      const auto key = terms.key(text.str());
      if (!key) throw InputError("'{}' is no key of a material", text.str());
      const auto number = value.is_number() ? value.value<double>() : std::nullopt;
      if (key->name == "name" && value.is_string()) {
        record.name = value.value_or(std::string());
      } else if (key->name != "name" && number && std::isfinite(*number)) {
        record.add(*key, *number);
      } else {
        throw InputError("{} must be a {}", text.str(), key->name == "name" ? "text" : "number");
      }
    }
  } catch (const InputError& error) {
    refuse(path, "{}: {}", record.place, error.what());
  }
  return record;
}

}  // namespace

std::vector<MaterialRecord> toml_materials(const Path& path, std::string_view text,
                                           const MaterialTerms& terms) {
  std::vector<MaterialRecord> records;
  const toml::table file = parse_toml(path, text);
  for (const auto& [key, node] : file) {
    const std::string word = lower_case(key.str());
    if (word == "format_version") {
      if (node.value<int>() != 1) refuse(path, "its format_version must be 1");
    } else if (word != "material" && word != "materials") {
      records.push_back(record_of(path, node, key.str(), terms));
    } else if (const toml::table* table = node.as_table()) {
      for (const auto& [label, each] : *table) {
        records.push_back(record_of(path, each, label.str(), terms));
      }
    } else if (const toml::array* array = node.as_array()) {
      for (const toml::node& each : *array) records.push_back(record_of(path, each, "", terms));
    }
  }
  return records;
}

}  // namespace voxphys
