// Extended XYZ: the number of atoms, a line such as
//   Properties=species:S:1:pos:R:3:initial_charges:R:1 pbc="F F F"
// and a line for each atom. Without Properties, the columns are species, x, y, z and charge.
#include <algorithm>

#include "core/text.hpp"
#include "potential/io/atoms.hpp"

namespace voxphys::physics::potential {
namespace {

/// The first that a file has counts.
constexpr std::array<std::string_view, 6> kChargeNames{
    "charges", "charge", "partial_charges", "q", "initial_charges", "initial_charge"};
constexpr std::int64_t kMaxColumns = 10'000;

struct Columns {
  std::size_t count = 5;
  std::optional<std::size_t> species = 0;
  std::optional<std::size_t> position = 1;
  std::optional<std::size_t> charge = 4;
  bool named = false;
};

/// What follows `key=`, without its quotes or brackets.
std::optional<std::string_view> value_of(std::string_view line, std::string_view key) {
  for (std::size_t at = line.find(key); at != std::string_view::npos; at = line.find(key, at + 1)) {
    std::string_view rest = line.substr(at + key.size());
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t")));
    if ((at > 0 && line[at - 1] > ' ') || !rest.starts_with('=')) continue;
    rest = trimmed(rest.substr(1));
    const bool is_quoted = rest.find_first_of("\"'[") == 0;
    rest.remove_prefix(is_quoted ? 1 : 0);
    return rest.substr(0, rest.find_first_of(is_quoted ? "\"']" : " \t"));
  }
  return {};
}

Columns columns_of(const TextLines& text, std::vector<std::string>& notes) {
  const std::string line = lower_case(text.line());
  const auto periodic = value_of(line, "pbc");
  if (periodic ? periodic->find('t') != std::string_view::npos
               : value_of(line, "lattice").has_value()) {
    notes.emplace_back(
        "The file's cell is periodic, but the charges are taken alone in open space.");
  }
  const auto properties = value_of(line, "properties");
  if (!properties) return {};
  const std::vector<std::string_view> parts = split(*properties, ":");
  if (parts.size() % 3 != 0) text.refuse("Properties must be triples such as pos:R:3");
  Columns columns{0, {}, {}, {}, true};
  const auto* charge_name = kChargeNames.end();
  int charge_columns = 0;
  for (std::size_t i = 0; i < parts.size(); i += 3) {
    const std::int64_t width = text.to_whole(parts[i + 2], "a property's width", kMaxColumns);
    if (width < 1) text.refuse("a property's width is {}", width);
    if (parts[i] == "species") columns.species = columns.count;
    if ((parts[i] == "pos" || parts[i] == "positions") && width == 3)
      columns.position = columns.count;
    if (const auto* name = std::ranges::find(kChargeNames, parts[i]);
        name != kChargeNames.end() && width == 1) {
      ++charge_columns;
      if (name < charge_name) columns.charge = columns.count;
      charge_name = std::min(name, charge_name);
    }
    columns.count += width;
  }
  if (!columns.position) text.refuse("Properties has no pos:R:3");
  if (!columns.charge)
    text.refuse("Properties has no charges:R:1, charge:R:1 or initial_charges:R:1");
  if (charge_columns > 1)
    notes.push_back(fmt::format("The charges are the column {}.", *charge_name));
  return columns;
}

void parse(TextLines text, const Columns& columns, Atoms& atoms) {
  std::vector<std::string_view> words;
  while (text.next()) {
    text.words(words, kMaxColumns);
    if (words.empty()) continue;
    if (words.size() == 1 && parse_number(words[0])) {
      text.refuse("a number stands alone, as at the start of another frame. Give one at a time");
    }
    if (words.size() != columns.count) {
      text.refuse("there are {} fields, and not {}", words.size(),
                  columns.named
                      ? fmt::format("the {} that Properties lists", columns.count)
                      : "species, x, y, z and charge. Properties= in line 2 names others");
    }
    atoms.add(text, &words[*columns.position], words[*columns.charge],
              columns.species ? words[*columns.species] : "");
  }
}

}  // namespace

Atoms read_xyz(const Path& path, Monitor& monitor) {
  Atoms atoms;
  std::int64_t count = 0;
  std::optional<Columns> columns;
  read_lines(path, monitor, [&](TextLines& text) {
    while (!columns && text.next()) {
      if (count > 0) {
        columns = columns_of(text, atoms.notes);
      } else if (const std::string_view word = text.word(); !word.empty()) {
        count = text.to_whole(word, "the number of atoms", INT32_MAX);
        if (count < 1) text.refuse("the number of atoms is {}", count);
      }
    }
    parse_pieces<Atoms>(
        text, [&](const TextLines& piece, Atoms& found) { parse(piece, *columns, found); },
        [&](const TextLines& /*piece*/, const Atoms& found) {
          atoms.append(found);
          if (std::ssize(atoms.lines) <= count) return;
          refuse(path, "line {}: an atom follows the {} that the file announces",
                 atoms.lines[count], count);
        });
  });
  if (count == 0) refuse(path, "is empty");
  if (std::ssize(atoms.lines) < count) {
    refuse(path, "ends after {} of the {} atoms that it announces", atoms.lines.size(), count);
  }
  return atoms;
}

}  // namespace voxphys::physics::potential
