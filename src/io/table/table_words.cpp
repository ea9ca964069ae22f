#include "io/table/table_words.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace voxphys {
namespace {

/// No term has a longer spelling, and no unit more words than "ml per min per 100 g".
constexpr std::size_t kMaxNameBytes = 48;
constexpr int kMaxUnitWords = 6;
constexpr std::string_view kBetweenWords = " \t\r\n_()[],;:=#\"";

/// How well a heading is explained, from worst to best.
enum class Match { kNone, kUnfitUnit, kJoinedUnit, kNoUnit, kUnit };

/// What follows a name, without what introduces a unit.
std::string_view unit_text(std::string_view rest) {
  constexpr std::string_view kAround = " \t\r\n_([,:";
  rest.remove_prefix(std::min(rest.find_first_not_of(kAround), rest.size()));
  if (is_among(lower_case(rest.substr(0, 3)), "in_") || lower_case(rest).starts_with("in ")) {
    return unit_text(rest.substr(3));
  }
  const bool is_open = rest.find_first_of("([") != std::string_view::npos;
  if (!is_open && (rest.ends_with(')') || rest.ends_with(']'))) rest.remove_suffix(1);
  return rest;
}

std::pair<Match, Column> match_rest(const Term& term, std::string_view rest) {
  Column column{term.name, term.units};
  if (letters_of(rest).empty() && rest.find('%') == std::string_view::npos) {
    return {Match::kNoUnit, column};
  }
  const bool is_joined = !letters_of(rest.substr(0, 1)).empty();
  std::string_view unit = unit_text(rest);
  // In "E/GPa" the slash only introduces the unit, and in "perfusion/s" it is a part of it.
  if (unit.starts_with('/') && !fit_unit(unit, term.units)) unit = unit_text(unit.substr(1));
  column.unit = unit;
  if (fit_unit(unit, term.units)) return {is_joined ? Match::kJoinedUnit : Match::kUnit, column};
  const bool is_bracketed = trimmed(rest).find_first_of("([") == 0;
  return {!is_joined && (is_bracketed || is_unit(unit)) ? Match::kUnfitUnit : Match::kNone, column};
}

std::pair<Match, Column> match_heading(std::string_view heading, std::span<const Term> terms) {
  std::pair<Match, Column> best;
  std::string name;
  for (std::size_t end = 1; end <= std::min(heading.size(), kMaxNameBytes); ++end) {
    const std::string shorter = std::exchange(name, letters_of(heading.substr(0, end)));
    if (name == shorter) continue;
    for (const Term& term : terms) {
      if (term.spellings.find(name) == std::string::npos || !is_among(name, term.spellings))
        continue;
      auto found = match_rest(term, heading.substr(end));
      if (found.first != Match::kNone && found.first >= best.first) best = std::move(found);
    }
  }
  return best;
}

std::size_t word_end(std::string_view text, std::size_t from) {
  from = std::min(text.find_first_not_of(kBetweenWords, from), text.size());
  return std::min(text.find_first_of(kBetweenWords, from), text.size());
}

/// The length of the longest unit with which the text begins, or 0.
std::size_t unit_length(std::string_view text) {
  std::size_t end = word_end(text, 0);
  const std::string_view first = text.substr(0, end);
  if (letters_of(first).empty()) return 0;
  std::size_t length = is_unit(first) ? end : 0;
  if (length == 0 && !first.ends_with('/') && lower_case(first) != "per") return 0;
  for (int words = 1; words < kMaxUnitWords && end < text.size(); ++words) {
    end = word_end(text, end);
    if (is_unit(text.substr(0, end))) length = end;
  }
  return length;
}

}  // namespace

std::optional<UnitFit> fit_unit(std::string_view written, std::string_view units) {
  for (const std::string_view unit : split(units, ",")) {
    if (const auto found = find_conversion(written, unit)) return UnitFit{unit, *found};
  }
  return {};
}

UnitFit require_fit(std::string_view written, std::string_view units) {
  if (const auto fit = fit_unit(written, units)) return *fit;
  const std::string_view usual = units.substr(0, units.find(','));
  return {usual, conversion(written, usual)};
}

std::string letters_of(std::string_view text) {
  constexpr std::pair<std::string_view, const char*> kSymbols[] = {
      {"\u03bd", "nu"}, {"\u03bb", "lambda"}, {"\u03c1", "rho"}, {"\u03c3", "sigma"}};
  std::string letters;
  const std::string lower = lower_case(text);
  for (std::size_t i = 0; i < lower.size(); ++i) {
    if ((lower[i] >= 'a' && lower[i] <= 'z') || (lower[i] >= '0' && lower[i] <= '9')) {
      letters += lower[i];
      continue;
    }
    for (const auto& [symbol, spelling] : kSymbols) {
      if (std::string_view(lower).substr(i).starts_with(symbol)) letters += spelling;
    }
  }
  return letters;
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view word : split(text, fmt::format("{}/-", kBetweenWords))) {
    if (std::string letters = letters_of(word); !letters.empty()) words.push_back(letters);
  }
  return words;
}

Column column_of(std::string_view heading, std::span<const Term> terms) {
  return match_heading(heading, terms).second;
}

std::vector<Column> columns_of(std::span<const std::string> headings, std::span<const Term> terms) {
  std::vector<std::pair<Match, Column>> matches;
  std::vector<std::string> plain_names;
  for (const std::string& heading : headings) {
    const auto& [match, column] = matches.emplace_back(match_heading(heading, terms));
    if (match > Match::kUnfitUnit && std::ranges::count(plain_names, column.name) == 0) {
      plain_names.push_back(column.name);
    }
  }
  std::vector<Column> columns;
  for (const auto& [match, column] : matches) {
    const bool yields =
        match == Match::kUnfitUnit && std::ranges::count(plain_names, column.name) > 0;
    columns.push_back(yields ? Column{} : column);
  }
  return columns;
}

std::vector<UnitMention> find_units(std::string_view text) {
  std::vector<UnitMention> found;
  std::size_t start = 0;
  while ((start = text.find_first_not_of(kBetweenWords, start)) != std::string_view::npos) {
    const std::size_t end = word_end(text, start);
    // A unit may follow a number, as in 110GPa, or a name and a slash, as in heater/mW.
    const std::string_view word = text.substr(start, end - start);
    std::size_t at = end - split_quantity(word).unit.size();
    std::size_t length = at < end ? unit_length(text.substr(at)) : 0;
    if (const std::size_t slash = word.find('/'); length == 0 && slash < word.size() - 1) {
      at = start + slash + 1;
      length = unit_length(text.substr(at));
    }
    if (length > 0) {
      found.push_back({text.substr(0, at), text.substr(at, length), text.substr(at + length)});
    }
    start = length > 0 ? at + length : end;
  }
  return found;
}

}  // namespace voxphys
