#include "jobs/study_ledger.hpp"

#include <isa-l/crc64.h>

#include "core/text.hpp"
#include "io/file.hpp"
#include "jobs/result_text.hpp"
#include "jobs/study_table.hpp"

namespace voxphys {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLedger = ".voxphys-study";
constexpr int kFormatVersion = 1;

/// Where the other half of a scan that is a header and a data file may lie.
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
  return paths;
}

class Checksum {
 public:
  explicit Checksum(Monitor& monitor) : monitor_(monitor) {}

  std::string text() const { return fmt::format("{:016x}", sum_); }

  Checksum& add_text(std::string_view text) {
    sum_ = crc64_ecma_refl(sum_, reinterpret_cast<const unsigned char*>(text.data()), text.size());
    return *this;
  }

  /// A file with its companion, or the files of a folder.
  Checksum& add_path(const Path& path) {
    if (fs::is_directory(path)) {
      for (const Path& file : std::set<Path>(fs::directory_iterator(path), {})) {
        if (!fs::is_regular_file(file) || file.filename().string().starts_with('.')) continue;
        add_text(file.filename().string());
        add_file(file);
      }
      return *this;
    }
    add_file(path);
    for (const Path& named : companions(path)) {
      if (std::error_code ignored; fs::is_regular_file(named, ignored)) add_file(named);
    }
    return *this;
  }

 private:
  void add_file(const Path& path) {
    constexpr std::int64_t kPiece = 1 << 20;
    InputFile file(path);
    for (std::int64_t at = 0; at < file.capacity(); at += kPiece) {
      monitor_.check();
      add_text(file.block(at, std::min(kPiece, file.capacity() - at)));
    }
  }

  Monitor& monitor_;
  std::uint64_t sum_ = 0;
};

/// As it comes back from a file.
Json as_stored(const Json& json) {
  return Json::parse(json_text(json));
}

/// All but the inputs' contents that bears on a result, by the names that messages use. To give an
/// option its default is not always to leave it out, since a preset sets only those left out.
Json settings_of(const Case& wanted) {
  const std::set<std::string> idle{"out", "overwrite", "threads", "device", "watts"};
  const Job job = wanted.job(wanted.scans.front());
  Json result;
  add_provenance(result, wanted.command->name, job.options, 0);
  Json settings{{"the command", result["command"]}, {"the version of voxphys", result["version"]}};
  for (const Option& option : job.options) {
    if (idle.contains(option.name)) continue;
    Json& setting = settings[option.flag()];
    if (!wanted.settings.contains(option.name)) continue;
    setting = holds_input(option, option.get()) ? Json(true) : result["options"][option.name];
  }
  return as_stored(settings);
}

std::string checksum_of(std::string_view text) {
  Monitor silent;
  return Checksum(silent).add_text(text).text();
}

Json read_json(const Path& path) {
  if (std::error_code ignored; !fs::exists(path, ignored)) return nullptr;
  return Json::parse(InputFile(path).head(INT32_MAX), nullptr, false);
}

}  // namespace

Json stored_result(const Path& folder) {
  return read_json(folder / "result.json");
}

Ledger::Ledger(const Case& wanted, const Path& study, bool overwrite, Monitor& monitor)
    : case_(wanted),
      study_(study),
      overwrite_(overwrite),
      monitor_(monitor),
      settings_(settings_of(wanted)),
      taken_{"result.json", kStudyTable} {
  if (!fs::is_directory(study / kLedger)) return;
  for (const Path& file : std::set<Path>(fs::directory_iterator(study / kLedger), {})) {
    if (file.filename().string().starts_with('.')) continue;
    Json stored = read_json(file);
    const bool is_sound = stored.is_object() && stored["format_version"] == kFormatVersion &&
                          stored["folder"].is_string();
    const std::string name = is_sound ? stored["folder"].get<std::string>() : "";
    if (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos) {
      refuse(file, "is damaged or of another version. Remove it to run its scan again");
    }
    taken_.insert(lower_case(name));
    entries_[file.filename()] = stored;
  }
}

std::string Ledger::file_of(const std::string& scan) const {
  std::error_code ignored;
  // A link counts under its own name.
  const Path path = (fs::absolute(scan, ignored) / "").lexically_normal().parent_path();
  const Path from_study = fs::proximate(path.parent_path(), study_, ignored) / path.filename();
  return checksum_of(from_study.string()) + ".json";
}

Path Ledger::folder_of(const Json& entry) const {
  return study_ / entry["folder"].get<std::string>();
}

bool Ledger::has_result(const Json& entry) const {
  return entry.contains("result") && fs::exists(folder_of(entry) / "result.json");
}

std::string Ledger::free_name(const std::string& scan) {
  std::string stem = as_stored(name_of(scan).substr(0, 200));
  if (stem.empty() || stem.starts_with('.')) stem = "scan" + stem;
  for (int copy = 1;; ++copy) {
    std::string name = copy == 1 ? stem : fmt::format("{}-{}", stem, copy);
    if (!fs::exists(study_ / name) && taken_.insert(lower_case(name)).second) return name;
  }
}

std::string Ledger::checksum_of_inputs(const std::string& scan) const {
  Checksum sum(monitor_);
  for (const std::string& path : input_paths(case_.job(scan).options)) sum.add_path(path);
  return sum.text();
}

std::string Ledger::enter(const std::string& scan) {
  Json& known = entry(scan);
  if (known.is_null()) known["folder"] = free_name(scan);
  if (!has_result(known)) return known["folder"];
  for (const auto& [name, value] : settings_.items()) {
    if (overwrite_ || known["settings"][name] == value) continue;
    refuse(study_, "holds results for which {} was different. Give --overwrite to replace them",
           name);
  }
  return known["folder"];
}

Json Ledger::current_result(const std::string& scan) {
  Json& known = entry(scan);
  if (!has_result(known) || known["settings"] != settings_) return nullptr;
  const Path folder = folder_of(known);
  Json result = stored_result(folder);
  const bool is_ours = known["result"] == checksum_of(json_text(result));
  if (!is_ours || known["inputs"] != checksum_of_inputs(scan)) {
    if (overwrite_) return nullptr;
    refuse(folder, "{} has changed since the study wrote this folder. Give --overwrite to redo it",
           is_ours ? "the scan, or a file that goes with it," : "result.json");
  }
  for (const Json& name : result.value("files", Json::array())) {
    if (!fs::exists(folder / name.get<std::string>())) return nullptr;
  }
  return result;
}

Path Ledger::begin(const std::string& scan) {
  Json& known = entry(scan);
  known = {
      {"format_version", kFormatVersion}, {"folder", known["folder"]}, {"settings", settings_}};
  try {
    known["inputs"] = checksum_of_inputs(scan);
  } catch (const InputError&) {
    known["inputs"] = nullptr;  // The scan's own run says what is wrong with it.
  } catch (const fs::filesystem_error&) {
    known["inputs"] = nullptr;
  }
  save(scan);
  return folder_of(known);
}

void Ledger::end(const std::string& scan) {
  Json& known = entry(scan);
  known["result"] = checksum_of(json_text(stored_result(folder_of(known))));
  save(scan);
}

void Ledger::save(const std::string& scan) {
  fs::create_directory(study_ / kLedger);
  OutputFile file(study_ / kLedger / file_of(scan));
  file.write_text(json_text(entry(scan)));
  file.commit();
}

}  // namespace voxphys
