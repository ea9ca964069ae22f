#include "parosol.hpp"

#include <filesystem>

namespace voxphys::cli {

std::vector<std::string> with_parosol_spelling(int count, char** words) {
  std::vector<std::string> all(words, words + count);
  if (count > 0 && std::filesystem::path(all[0]).filename() == "parosol") {
    all.emplace(all.begin() + 1, "parosol");
  }
  if (all.size() < 2 || all[1] != "parosol") return all;
  for (std::string& word : all) {
    if (word.starts_with("--e_") || word.starts_with("--DP_")) word[word.find('_')] = '-';
  }
  return all;
}

}  // namespace voxphys::cli
