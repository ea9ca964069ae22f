#include "job/result_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace voxphys {
namespace {

/// Five digits of the largest entry of a vector or matrix say nothing of one that is smaller than
/// this share of it, and single precision leaves about a tenth of that.
constexpr double kRoundOffShare = 1e-6;
constexpr int kDigits = 5;

std::string number_text(double number, int digits) {
  if (std::isnan(number)) return "unknown";
  const double size = std::abs(number);
  const bool is_long = size >= std::pow(10, digits) - 0.5 && size < 1e9;
  return is_long ? fmt::format("{:.0f}", number) : fmt::format("{:.{}g}", number, digits);
}

double largest_entry(const Value& value) {
  double largest = value.kind == Value::Kind::kNumber ? std::abs(value.number) : 0;
  for (const Value& item : value.items) largest = std::max(largest, largest_entry(item));
  return largest;
}

double round_off_of(const Key& key) {
  return key.round_off > 0 ? key.round_off : kRoundOffShare * largest_entry(key.value);
}

std::string text_of_value(const Value& value, double round_off, int digits) {
  std::vector<std::string> parts;
  switch (value.kind) {
    case Value::Kind::kNull:
      return "unknown";
    case Value::Kind::kFlag:
      return value.integer != 0 ? "yes" : "no";
    case Value::Kind::kInteger:
      return std::to_string(value.integer);
    case Value::Kind::kNumber:
      return std::abs(value.number) <= round_off && std::isfinite(value.number)
                 ? "0"
                 : number_text(value.number, digits);
    case Value::Kind::kText:
      return value.text;
    case Value::Kind::kList:
      for (const Value& item : value.items) parts.push_back(text_of_value(item, round_off, digits));
      break;
    case Value::Kind::kRecord:
      for (Key member : value.members) {
        member.round_off = std::max(member.round_off, round_off);
        parts.push_back(member.label() + " " + quantity_text(member));
      }
      break;
  }
  const bool holds_lists = (!value.items.empty() && value.items.front().is_nested()) ||
                           (!value.members.empty() && value.members.front().value.is_nested());
  return fmt::format("{}", fmt::join(parts, holds_lists ? "; " : ", "));
}

Cells cells_of_records(const std::vector<Value>& records, Prominence least) {
  Cells cells(records.size() + 1);
  std::vector<std::string_view> names;
  for (const Value& record : records) {
    for (const Key& member : record.members) {
      if (member.prominence > least || std::ranges::count(names, member.name) > 0) continue;
      names.push_back(member.name);
      cells[0].push_back(heading_text(member));
    }
  }
  for (std::size_t row = 0; row < records.size(); ++row) {
    for (const std::string_view name : names) {
      const Key* member = find_key(records[row].members, name);
      cells[row + 1].push_back(member != nullptr ? value_text(*member) : "");
    }
  }
  return cells;
}

/// A table with more heads than rows is turned on its side.
Cells narrowed(const Cells& cells) {
  constexpr std::size_t kColumnsThatFit = 5;
  if (cells.front().size() <= std::max(kColumnsThatFit, cells.size())) return cells;
  Cells turned(cells.front().size());
  for (const auto& row : cells) {
    for (std::size_t i = 0; i < row.size(); ++i) turned[i].push_back(row[i]);
  }
  return turned;
}

}  // namespace

std::string value_text(const Key& key, int digits) {
  return text_of_value(key.value, round_off_of(key), digits);
}

std::string quantity_text(const Key& key) {
  const bool has_unit = !key.unit.empty() && key.value.kind != Value::Kind::kNull;
  return value_text(key) + (has_unit ? " " + key.unit : "");
}

std::string heading_text(const Key& key) {
  return key.unit.empty() ? key.label() : fmt::format("{} ({})", key.label(), key.unit);
}

bool has_content(const Key& key) {
  const Value& value = key.value;
  if (!key.present || value.kind == Value::Kind::kNull) return false;
  return !value.is_nested() || !value.items.empty() || !value.members.empty();
}

Cells table_cells(const Key& key, Prominence least) {
  const Value& value = key.value;
  if (!has_content(key) || !value.is_nested()) return {};
  Cells cells(1);
  if (value.kind == Value::Kind::kRecord) {
    const auto is_number = [](const Key& member) { return member.value.is_numeric(); };
    const bool is_short =
        value.members.size() <= 2 && std::ranges::all_of(value.members, is_number);
    const bool is_by_axis = value.members.front().name.size() == 1;
    if (is_short || is_by_axis) return {};
    for (Key member : value.members) {
      if (member.prominence > least) continue;
      member.round_off = std::max(member.round_off, key.round_off);
      cells.push_back({member.label(), quantity_text(member)});
    }
    return cells;
  }
  if (!value.items.front().is_nested()) return {};
  if (value.items.front().kind == Value::Kind::kRecord) return cells_of_records(value.items, least);
  const double round_off = round_off_of(key);
  for (const Value& item : value.items) {
    auto& row = cells.emplace_back();
    for (const Value& entry : item.items) row.push_back(text_of_value(entry, round_off, kDigits));
  }
  return cells;
}

std::string aligned(const Cells& cells, std::string_view indent) {
  // A row's last cell does not widen its column, so that a message can run on.
  std::vector<std::size_t> widths;
  for (const auto& row : cells) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : cells) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}  ", row[i], widths[i]);
    if (!row.empty()) text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string findings_text(const Keys& keys) {
  std::vector<std::string> paragraphs;
  for (const Prominence level : {Prominence::kFirst, Prominence::kFinding, Prominence::kModel}) {
    Cells lines;
    std::vector<std::string> tables;
    for (const Key& each : keys) {
      if (each.prominence != level || !has_content(each)) continue;
      if (const Cells cells = table_cells(each, Prominence::kModel); !cells.empty()) {
        tables.push_back(heading_text(each) + "\n" + aligned(narrowed(cells), "  "));
      } else {
        lines.push_back({fmt::format("{:<22}", each.label()), quantity_text(each)});
      }
    }
    if (!lines.empty()) paragraphs.push_back(aligned(lines, ""));
    paragraphs.insert(paragraphs.end(), tables.begin(), tables.end());
  }
  return fmt::format("{}", fmt::join(paragraphs, "\n"));
}

}  // namespace voxphys
