#include "io/file/path_names.hpp"

#include <algorithm>
#include <cctype>
#include <set>

namespace voxphys {
namespace {

namespace fs = std::filesystem;

/// What stands around a path in a message.
constexpr std::string_view kWordEnds = " \t\n'\"()[]=,";

/// Each folder above each path, with its slash, as given and with its links resolved.
std::set<std::string> folders_of(const std::vector<fs::path>& paths) {
  std::set<std::string> folders;
  const auto add = [&](const std::string& path) {
    for (std::size_t at = 0; (at = path.find('/', at)) != std::string::npos;) {
      folders.insert(path.substr(0, ++at));
    }
  };
  for (const fs::path& path : paths) {
    std::error_code ignored;
    add(path);
    add(fs::weakly_canonical(path, ignored));
  }
  return folders;
}

/// A unit such as N/mm has neither a slash in front nor a file's ending.
bool is_path(std::string_view word) {
  const std::size_t slash = word.rfind('/');
  if (slash == std::string_view::npos || word.size() == 1) return false;
  const std::size_t dot = word.find('.', slash);
  return word.front() == '/' ||
         (dot < word.size() - 1 && std::isalpha(static_cast<unsigned char>(word[dot + 1])) != 0);
}

}  // namespace

std::string last_name(const std::string& path) {
  const fs::path whole = fs::path(path).lexically_normal();
  return whole.has_filename() ? whole.filename() : whole.parent_path().filename();
}

bool is_folder_of(const std::string& name, const std::string& input) {
  std::error_code ignored;
  const fs::path whole = (fs::absolute(input, ignored) / "").lexically_normal().parent_path();
  return std::ranges::count(whole.parent_path(), fs::path(name)) > 0;
}

std::string without_folders(std::string_view text, const std::vector<fs::path>& paths) {
  if (text.find('/') == std::string_view::npos) return std::string(text);
  const std::set<std::string> folders = folders_of(paths);
  const auto word_of = [](std::string_view rest) {
    return rest.substr(0, rest.find_first_of(kWordEnds));
  };
  std::string kept;
  while (!text.empty()) {
    // Known folders may have spaces. In reverse order, a folder comes before those above it.
    const auto known = std::find_if(folders.rbegin(), folders.rend(), [&](const std::string& each) {
      const std::string_view name = word_of(text.substr(std::min(each.size(), text.size())));
      return text.starts_with(each) && !name.empty() && name != ":";
    });
    const bool is_known = known != folders.rend();
    if (is_known) text.remove_prefix(known->size());
    const std::string_view word = word_of(text);
    if (is_known || is_path(word)) {
      // The slash at the end of a folder's own name stays.
      const std::size_t slash = word.rfind('/', word.find_last_not_of("/:"));
      if (slash != std::string_view::npos) text.remove_prefix(slash + 1);
    }
    const std::size_t length = std::min(word_of(text).size() + 1, text.size());
    kept += text.substr(0, length);
    text.remove_prefix(length);
  }
  return kept;
}

}  // namespace voxphys
