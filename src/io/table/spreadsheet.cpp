#include "io/table/spreadsheet.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "io/file/file.hpp"

namespace voxphys {
namespace {

/// Replaces typographic spaces, minus signs and brackets, in UTF-8, by plain ones.
std::string plain_text(std::string_view text) {
  constexpr std::pair<std::string_view, char> kPlain[] = {
      {"\u00a0", ' '},  {"\u2009", ' '}, {"\u202f", ' '}, {"\u2212", '-'},
      {"\u2019", '\''}, {"\uff08", '('}, {"\uff09", ')'}};
  std::string plain;
  while (!text.empty()) {
    const auto* found = std::ranges::find_if(
        kPlain, [&](const auto& each) { return text.starts_with(each.first); });
    const bool replaced = found != std::end(kPlain);
    plain += replaced ? found->second : text.front();
    text.remove_prefix(replaced ? found->first.size() : 1);
  }
  return plain;
}

struct Rows {
  std::vector<SheetRow> rows;
  /// The row in which a quote opens and never closes.
  std::optional<std::int64_t> open_quote;
};

Rows split_rows(std::string_view text, char separator) {
  Rows found;
  SheetRow row{1, {}};
  std::string cell;
  bool quoted = false;
  bool blank = true;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    const char letter = i < text.size() ? text[i] : '\n';
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    if (letter == '"' && quoted && next == '"') {
      cell += text[i++];
    } else if (letter == '"' && (quoted || blank)) {
      quoted = !quoted;
    } else if (quoted || (letter != separator && letter != '\n' && letter != '\r')) {
      cell += letter;
      blank = blank && letter == ' ';
    } else if (letter != '\r' || next != '\n') {
      row.cells.emplace_back(trimmed(cell));
      cell.clear();
      blank = true;
      if (letter == separator) continue;
      while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
      if (!row.cells.empty()) found.rows.push_back(row);
      row = {row.number + 1, {}};
    }
  }
  if (quoted) found.open_quote = row.number;
  return found;
}

/// The number that the text spells if `mark` is the decimal mark.
std::optional<double> read_with(std::string_view text, char mark) {
  const std::size_t whole_end =
      std::min(text.find_first_of(std::string{mark, 'e', 'E'}), text.size());
  const std::size_t start = std::min(text.find_first_not_of("+-"), whole_end);
  std::string plain(text.substr(0, start));
  const std::string_view whole = text.substr(start, whole_end - start);
  const std::size_t first = whole.find_first_of(".,' ");
  if (first == std::string_view::npos) {
    plain += whole;
  } else {
    if (first == 0 || first > 3 || whole[0] == '0' || (whole.size() - first) % 4 != 0 ||
        text.find_first_of("eE") != std::string_view::npos) {
      return {};
    }
    plain += whole.substr(0, first);
    for (std::size_t at = first; at < whole.size(); at += 4) {
      if (whole[at] != whole[first]) return {};
      plain += whole.substr(at + 1, 3);
    }
  }
  if (plain.find('.') != std::string::npos) return {};
  const std::size_t rest = plain.size();
  plain += text.substr(whole_end);
  if (rest < plain.size() && plain[rest] == mark) plain[rest] = '.';
  return parse_number(plain);
}

/// What a spreadsheet shows in place of a number is no comment: #REF!, #N/A, #NAME?, #### and so
/// on.
bool is_comment(const SheetRow& row) {
  const std::string& first = row.cells.front();
  if (!first.starts_with('#')) return false;
  if (first.find_first_not_of('#') == std::string::npos) {
    return first.size() < 3 || row.cells.size() == 1 || !parse_number(row.cells[1].substr(0, 1));
  }
  const bool is_word = first.find(' ') == std::string::npos;
  return !(is_word && (first.ends_with('!') || first.ends_with('?'))) &&
         !is_among(lower_case(first), "#n/a,#n/b,#n/d,#nv,#i/t,#saknas,#getting_data");
}

SheetNote note_of(const SheetRow& row, bool is_title) {
  return {row.number, fmt::format("{}", fmt::join(row.cells, ", ")), is_title};
}

}  // namespace

std::string read_table_text(const Path& path, std::string_view what) {
  constexpr std::int64_t kMaxBytes = 1 << 20;
  InputFile file(path);
  if (file.capacity() > kMaxBytes) refuse(path, "{} has at most 1 MB", what);
  const std::string text = file.head(kMaxBytes);
  if (text.find('\0') != std::string::npos) {
    refuse(path, "is not text in UTF-8. Save the table as CSV UTF-8");
  }
  // Letters in another encoding only misspell a name, but these signs belong to units and numbers.
  constexpr std::string_view kLegacySigns = "\x96\xa0\xb0\xb2\xb3\xb5\xb7\xb9\xba\xd7";
  if (const std::size_t sign = text.find_first_of(kLegacySigns, utf8_length(text));
      sign != std::string::npos) {
    refuse(path,
           "line {} is not in UTF-8, but in an encoding such as Windows-1252, which Excel's plain "
           "CSV has. Save the table as CSV UTF-8",
           1 + std::ranges::count(text.substr(0, sign), '\n'));
  }
  return std::string(without_bom(text));
}

std::optional<Sheet> parse_sheet(const Path& path, std::string_view text,
                                 const std::function<bool(const SheetRow&)>& is_heading) {
  constexpr std::size_t kMaxColumns = 1024;
  const std::string plain = plain_text(text);
  for (const char separator : {',', ';', '\t'}) {
    const auto [rows, open_quote] = split_rows(plain, separator);
    auto heading = std::ranges::find_if(rows, is_heading);
    if (heading == rows.end()) continue;
    // A title such as "Time in ms, flow in mL/s" reads like the headings below it.
    if (const auto next = heading + 1; next != rows.end() && !is_comment(*next) &&
                                       !is_unit(next->cells.front()) &&
                                       next->cells != heading->cells && is_heading(*next)) {
      heading = next;
    }
    if (open_quote) refuse(path, "a quote in row {} is never closed", *open_quote);
    if (heading->cells.size() > kMaxColumns) refuse(path, "has over {} columns", kMaxColumns);
    Sheet sheet{separator, *heading};
    for (const SheetRow& row : rows) {
      const bool is_title = row.number < heading->number;
      if (is_title || (row.cells != heading->cells && is_comment(row))) {
        sheet.notes.push_back(note_of(row, is_title));
      } else if (row.cells != heading->cells) {
        sheet.rows.push_back(row);
      }
    }
    return sheet;
  }
  return {};
}

std::string text_cell(const std::string& text) {
  const std::string_view start = trimmed(text).substr(0, 1);
  const bool runs = start.find_first_of("=+-@") == 0 || text.find_first_of("\t\r\n") == 0;
  std::string cell = runs ? "'" : "";
  for (const char letter : text) cell += letter == '"' ? std::string(2, '"') : std::string{letter};
  return cell.find_first_of(",;\"\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

void SheetNumbers::observe(std::string_view cell) {
  const bool as_point = read_with(cell, '.').has_value();
  const bool as_comma = read_with(cell, ',').has_value();
  has_points_ = has_points_ || (as_point && !as_comma);
  has_commas_ = has_commas_ || (as_comma && !as_point);
}

std::optional<double> SheetNumbers::parse(std::string_view cell) const {
  const auto as_point = read_with(cell, '.');
  const auto as_comma = read_with(cell, ',');
  if (!as_point || !as_comma || as_point == as_comma) return as_point ? as_point : as_comma;
  if (has_points_ != has_commas_) return has_points_ ? as_point : as_comma;
  if (!has_commas_ && separator_ == ',' && cell.find('.') != std::string_view::npos) {
    return as_point;
  }
  throw InputError(
      "'{}' can mean {} or {}. Use one decimal mark throughout, and no mark between thousands",
      cell, *as_point, *as_comma);
}

}  // namespace voxphys
