// The part of io/table/material_records.hpp that reads TOML.
#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "io/table/material_records.hpp"
#include "io/table/toml_text.hpp"

namespace voxphys {
namespace {

/// A material has at most 12 keys, and each can be spelt in several ways.
constexpr std::size_t kMaxKeys = 100;

bool is_unit_key(std::string_view key) {
  const std::vector<std::string> words = words_of(key);
  return !words.empty() && (words.back() == "unit" || words.back() == "units");
}

class SheetWriter {
 public:
  SheetWriter(const Path& path, std::string_view text, std::span<const Term> terms)
      : path_(path), terms_(terms), comments_(toml_comments(text)) {}

  /// A unit for every material.
  void share(std::string_view key, const toml::node& node) { shared_.emplace_back(key, &node); }

  /// `label` is the table's own key, if it has one.
  void add_material(const toml::node& node, std::string_view label) {
    SheetRow row{node.source().begin.line, {}};
    try {
      if (!node.is_table()) throw InputError("a material must be a table, such as [[material]]");
      // The key has a column of its own, so that a second label shows.
      set(row, parse_number(label) ? " label" : " name", std::string(label));
      for (const auto& [key, value] : *node.as_table()) set(row, key.str(), cell(key.str(), value));
      for (const auto& [key, value] : shared_) {
        if (!node.as_table()->contains(key)) set(row, key, cell(key, *value));
      }
    } catch (const InputError& error) {
      refuse(path_, "line {}: {}", row.number, error.what());
    }
    sheet_.rows.push_back(std::move(row));
  }

  Sheet finish() {
    std::int64_t first_line = INT64_MAX;
    for (const SheetRow& row : sheet_.rows) first_line = std::min(first_line, row.number);
    for (const auto& [line, text] : comments_) {
      // One that stands right above the first of several materials may speak of it alone.
      const bool is_title = line + (sheet_.rows.size() > 1 ? 1 : 0) < first_line;
      sheet_.notes.push_back({line, std::string(text), is_title});
    }
    return std::move(sheet_);
  }

 private:
  std::string cell(std::string_view key, const toml::node& value) {
    const Column column = column_of(key, terms_);
    if (column.name.empty() && !is_unit_key(key)) {
      throw InputError("'{:.80}' is no key of a material", key);
    }
    const auto text = value.value_exact<std::string>();
    if (!column.holds_numbers()) {
      if (!text) throw InputError("{} must be a text", key);
      return *text;
    }
    if (text) return *text;
    const auto number = value.is_number() ? value.value<double>() : std::nullopt;
    if (!number || !std::isfinite(*number)) throw InputError("{} must be a number", key);
    // With an exponent, its point cannot pass for a mark between thousands.
    std::string spelt = fmt::format("{}", *number);
    if (spelt.find('.') != std::string::npos && spelt.find('e') == std::string::npos) spelt += "e0";
    const auto comment = comments_.find(value.source().begin.line);
    if (comment != comments_.end() && column.unit.empty() &&
        fit_unit(comment->second, column.units)) {
      spelt += ' ' + std::string(comment->second);
      comments_.erase(comment);
    }
    return spelt;
  }

  void set(SheetRow& row, std::string_view key, std::string text) {
    std::vector<std::string>& keys = sheet_.heading.cells;
    const std::size_t column = std::ranges::find(keys, key) - keys.begin();
    if (column == kMaxKeys) throw InputError("the file has over {} different keys", kMaxKeys);
    if (column == keys.size()) keys.emplace_back(key);
    row.cells.resize(std::max(row.cells.size(), column + 1));
    row.cells[column] = std::move(text);
  }

  const Path& path_;
  std::span<const Term> terms_;
  std::map<std::int64_t, std::string_view> comments_;
  std::vector<std::pair<std::string_view, const toml::node*>> shared_;
  Sheet sheet_{.separator = ',', .heading = {1, {" name"}}, .row_word = "line"};
};

}  // namespace

Sheet toml_sheet(const Path& path, std::string_view text, std::span<const Term> terms) {
  const toml::table file = parse_toml(path, text);
  SheetWriter writer(path, text, terms);
  for (const auto& [key, node] : file) {
    if (node.is_string() && is_unit_key(key.str())) writer.share(key.str(), node);
  }
  for (const auto& [key, node] : file) {
    const std::string word = lower_case(key.str());
    if (node.is_string() && is_unit_key(word)) continue;
    const bool is_list = word == "material" || word == "materials";
    if (word == "format_version") {
      if (node.value<int>() != 1) refuse(path, "its format_version must be 1");
    } else if (const toml::table* table = node.as_table(); table != nullptr && is_list) {
      for (const auto& [label, each] : *table) writer.add_material(each, label.str());
    } else if (const toml::array* array = node.as_array(); array != nullptr && is_list) {
      for (const toml::node& each : *array) writer.add_material(each, "");
    } else {
      writer.add_material(node, key.str());
    }
  }
  return writer.finish();
}

}  // namespace voxphys
