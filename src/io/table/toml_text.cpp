#include "io/table/toml_text.hpp"

#include <algorithm>

namespace voxphys {
namespace {

/// For the parts of one key, and for brackets within brackets. No file of voxphys needs over 3.
/// The library recurses through both, and limits only the second.
constexpr int kMaxDepth = 16;

/// The length of the string with which the text begins, quotes included.
std::size_t string_length(std::string_view text) {
  const char quote = text[0];
  const std::string triple(3, quote);
  const bool is_long = text.starts_with(triple);
  for (std::size_t i = is_long ? 3 : 1; i < text.size(); ++i) {
    if (text[i] == '\\' && quote == '"') {
      ++i;
    } else if (!is_long && (text[i] == quote || text[i] == '\n')) {
      return i + 1;
    } else if (is_long && text.substr(i).starts_with(triple)) {
      return std::min(text.find_first_not_of(quote, i), text.size());
    }
  }
  return text.size();
}

/// Calls `visit(piece, line)` for each string, each comment and each other character.
template <class Visit>
void for_each_piece(std::string_view text, const Visit& visit) {
  for (std::int64_t line = 1; !text.empty();) {
    const bool is_string = text[0] == '"' || text[0] == '\'';
    const std::string_view piece = text.substr(0, is_string        ? string_length(text)
                                                  : text[0] == '#' ? text.find('\n')
                                                                   : 1);
    visit(piece, line);
    line += std::ranges::count(piece, '\n');
    text.remove_prefix(piece.size());
  }
}

void check_depth(const Path& path, std::string_view text) {
  int dots = 0;
  int brackets = 0;
  for_each_piece(text, [&](std::string_view piece, std::int64_t line) {
    if (piece == ".") ++dots;
    if (piece == "," || piece == "=" || piece == "\n") dots = 0;
    if (piece == "[" || piece == "{") ++brackets;
    if (piece == "]" || piece == "}") --brackets;
    if (dots < kMaxDepth && brackets <= kMaxDepth) return;
    throw InputError("{}, line {}: this is nested too deeply. The limit is {} levels",
                     path.string(), line, kMaxDepth);
  });
}

}  // namespace

toml::table parse_toml(const Path& path, std::string_view text) {
  check_depth(path, text);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError("{}, line {}: this is not TOML, where text stands in quotes ({})",
                     path.string(), error.source().begin.line, error.description());
  }
}

std::map<std::int64_t, std::string_view> toml_comments(std::string_view text) {
  std::map<std::int64_t, std::string_view> comments;
  for_each_piece(text, [&](std::string_view piece, std::int64_t line) {
    if (piece[0] == '#') comments[line] = piece.substr(1);
  });
  return comments;
}

}  // namespace voxphys
