#include "app/study_inputs.hpp"

#include <unistd.h>

#include <nlohmann/json.hpp>
#include <set>

#include "core/text.hpp"
#include "io/file/file.hpp"
#include "io/file/stored_result.hpp"

namespace voxphys {
namespace {

namespace fs = std::filesystem;

/// The file itself, or the files of a folder.
std::vector<Path> files_of(const Path& input) {
  if (!fs::is_directory(input)) return {input};
  std::vector<Path> files;
  for (const Path& file : std::set<Path>(fs::directory_iterator(input), {})) {
    if (fs::is_regular_file(file) && !file.filename().string().starts_with('.')) {
      files.push_back(file);
    }
  }
  return files;
}

/// Format version 1 had no further inputs, and added these to the checksum of a header.
std::vector<Path> companions(const Path& path) {
  const std::string head = InputFile(path).head(1 << 16);
  std::vector<Path> paths;
  for (const std::string_view line : split(head, "\n")) {
    const std::string key = lower_case(trimmed(line.substr(0, line.find_first_of("=:"))));
    if (key != "elementdatafile" && key != "data file" && key != "datafile") continue;
    paths.push_back(path.parent_path() / trimmed(line.substr(line.find_first_of("=:") + 1)));
  }
  const std::string name = path.filename();
  const std::string lower = lower_case(name);
  if (const std::size_t dot = std::min(lower.rfind(".hdr"), lower.rfind(".img"));
      dot < name.size()) {
    for (const char* ending : {".hdr", ".img", ".hdr.gz", ".img.gz", ".HDR", ".IMG"}) {
      paths.push_back(path.parent_path() / (name.substr(0, dot) + ending));
    }
  }
  std::error_code absent;
  std::erase_if(paths, [&](const Path& each) { return !fs::is_regular_file(each, absent); });
  return paths;
}

/// Format version 1 did not record a deck's includes, and recorded a ParOSol file as it was before
/// the results went into it.
bool is_beyond_version_1(const Json& entry, const Path& scan) {
  const Json& command = entry.at("settings").at("the command");
  if (command != "heat" || fs::is_directory(scan)) return command == "parosol";
  if (lower_case(scan.extension().string()) != ".inp") return false;
  return lower_case(InputFile(scan).head(INT64_MAX)).find("input") != std::string::npos;
}

std::string checksum_of(const std::vector<std::string>& inputs, bool is_version_1,
                        Monitor& monitor) {
  Checksum sum;
  for (const std::string& input : inputs) {
    const bool is_folder = fs::is_directory(input);
    for (const Path& file : files_of(input)) {
      if (is_folder) sum.add_text(file.filename().string());
      sum.add_file(file, monitor);
    }
    if (is_folder || !is_version_1) continue;
    for (const Path& file : companions(input)) sum.add_file(file, monitor);
  }
  return sum.text();
}

std::string checksum_of_name(const Path& name) {
  return Checksum().add_text(name.string()).text();
}

Path folder_of(const Path& file) {
  return fs::weakly_canonical(fs::absolute(file).parent_path());
}

/// From the nearest input's folder, so that the two can move together. A link keeps its own name.
Json way_to(const Path& file, const std::vector<std::string>& inputs) {
  Json way;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Json steps = Json::array();
    for (const Path& name : folder_of(file).lexically_relative(folder_of(inputs[i]))) {
      if (name != ".") steps.push_back(name == ".." ? ".." : checksum_of_name(name));
    }
    steps.push_back(checksum_of_name(file.filename()));
    if (i == 0 || steps.size() < way["path"].size()) way = {{"from", i}, {"path", steps}};
  }
  return way;
}

}  // namespace

void record_inputs(Json& entry, const std::vector<std::string>& inputs, const FileLog& log,
                   Monitor& monitor) {
  std::set<Path> named;
  for (const std::string& input : inputs) {
    for (const Path& file : files_of(input)) named.insert(file);
  }
  Json further = Json::array();
  for (const Path& file : log.paths()) {
    if (named.contains(file) || !fs::is_regular_file(file)) continue;
    further.push_back(way_to(file, inputs));
    further.back()["checksum"] = Checksum().add_file(file, monitor).with_size();
  }
  const std::string sum = checksum_of(inputs, false, monitor);
  entry["inputs"] = log.any_changed() ? Json() : Json(sum);
  entry["further_inputs"] = std::move(further);
}

std::optional<Path> first_unreachable(const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code ignored;
    const bool is_empty_folder = fs::is_directory(input, ignored) && fs::is_empty(input, ignored);
    if (access(input.c_str(), R_OK) != 0 || is_empty_folder) return input;
  }
  return std::nullopt;
}

InputCheck::Finding InputCheck::compare(const Json& entry, const std::vector<std::string>& inputs) {
  const bool is_version_1 = entry.at("format_version") == 1;
  if (is_version_1 && is_beyond_version_1(entry, inputs.front())) return Finding::kUnknown;
  if (entry.at("inputs") != checksum_of(inputs, is_version_1, monitor_)) return Finding::kChanged;
  for (const Json& each : entry.value("further_inputs", Json::array())) {
    const Path file =
        find(folder_of(inputs.at(each.at("from").get<std::size_t>())), each.at("path"));
    if (access(file.c_str(), R_OK) != 0) return Finding::kFurtherFileMissing;
    if (each.at("checksum") != Checksum().add_file(file, monitor_).with_size()) {
      return Finding::kChanged;
    }
  }
  return Finding::kSame;
}

Path InputCheck::find(Path folder, const Json& steps) {
  for (const Json& step : steps) {
    if (step == "..") {
      folder = folder.parent_path();
      continue;
    }
    const auto [listing, is_new] = listings_.try_emplace(folder);
    if (std::error_code absent; is_new) {
      for (const Path& path : fs::directory_iterator(folder, absent)) {
        listing->second[checksum_of_name(path.filename())] = path;
      }
    }
    const auto found = listing->second.find(step.get<std::string>());
    if (found == listing->second.end()) return {};
    folder = found->second;
  }
  return folder;
}

}  // namespace voxphys
