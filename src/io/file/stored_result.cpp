#include "io/file/stored_result.hpp"

#include <fcntl.h>
#include <isa-l/crc64.h>
#include <sys/stat.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/file_log.hpp"
#include "io/file/file.hpp"

namespace voxphys {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// A study of 10,000 scans has a result of about 20 MB, nested 6 deep.
constexpr std::int64_t kMaxBytes = std::int64_t{1} << 30;
constexpr int kDeepestNesting = 64;

int nesting_of(std::string_view json) {
  int depth = 0;
  int deepest = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < json.size(); ++i) {
    if (json[i] == '"') in_string = !in_string;
    if (in_string) {
      if (json[i] == '\\') ++i;
    } else if (json[i] == '[' || json[i] == '{') {
      deepest = std::max(deepest, ++depth);
    } else if (json[i] == ']' || json[i] == '}') {
      --depth;
    }
  }
  return deepest;
}

std::string checksum_of_file(const Path& path) {
  Monitor silent;
  return Checksum().add_file(path, silent).with_size();
}

bool is_as_sealed(Json result) {
  Json& checksums = result["checksums"];
  if (!checksums.contains(kResultFile)) return false;
  const Json own = checksums[kResultFile];
  checksums.erase(kResultFile);
  return own == Checksum().add_text(json_text(result)).with_size();
}

/// In seconds. `created` is 0 where the file system does not say.
struct Dates {
  double created;
  double modified;
};

Dates dates_of(const Path& path) {
  struct statx status{};
  statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME | STATX_MTIME, &status);
  const auto seconds = [](statx_timestamp time) { return time.tv_sec + 1e-9 * time.tv_nsec; };
  return {(status.stx_mask & STATX_BTIME) != 0 ? seconds(status.stx_btime) : 0,
          seconds(status.stx_mtime)};
}

/// A run writes result.json last. A copy of its folder has the files in any order, so one that was
/// made after result.json may be a little younger.
bool is_younger(const Path& path, const Path& result_file) {
  constexpr double kCopySeconds = 1;
  const Dates file = dates_of(path);
  const Dates result = dates_of(result_file);
  if (file.modified > result.modified + kCopySeconds) return true;
  return file.created < result.created && file.modified > std::max(result.created, result.modified);
}

std::vector<std::string> listed_files(const Json& result) {
  std::vector<std::string> names;
  if (result.contains("checksums")) {
    for (const auto& [name, checksum] : result["checksums"].items()) names.push_back(name);
  } else {
    for (const Json& name : result.value("files", Json::array())) {
      if (name.is_string()) names.push_back(name.get<std::string>());
    }
  }
  std::erase_if(names, [](const std::string& name) {
    return name == kResultFile || name.find('/') != std::string::npos;
  });
  return names;
}

void require_no_input(const Path& file) {
  // Any file in a folder of slices may yet be read.
  if (is_input(file) || is_input(file.parent_path())) {
    refuse(file, "is an input, and part of the result to be replaced. Choose another `out`");
  }
}

}  // namespace

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Checksum& Checksum::add_text(std::string_view text) {
  sum_ = crc64_ecma_refl(sum_, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  bytes_ += std::ssize(text);
  return *this;
}

Checksum& Checksum::add_file(const Path& path, Monitor& monitor) {
  constexpr std::int64_t kPiece = 1 << 20;
  const FileLog::Scope unlogged(nullptr);
  InputFile file(path);
  for (std::int64_t at = 0; at < file.capacity(); at += kPiece) {
    monitor.check();
    add_text(file.block(at, std::min(kPiece, file.capacity() - at)));
  }
  return *this;
}

std::string Checksum::text() const {
  return fmt::format("{:016x}", sum_);
}

std::string Checksum::with_size() const {
  return fmt::format("{}:{}", bytes_, text());
}

Json read_stored_json(const Path& file) {
  const FileLog::Scope unlogged(nullptr);
  InputFile input(file);
  if (input.capacity() > kMaxBytes) {
    refuse(file, "is over 1 GB, so voxphys did not write it. Move it, or choose another folder");
  }
  const std::string text = input.head(kMaxBytes);
  if (nesting_of(text) > kDeepestNesting) {
    refuse(file,
           "is nested more than {} deep, so voxphys did not write it. Move it, or choose another "
           "folder",
           kDeepestNesting);
  }
  if (text.find("\"format_version\"") == std::string::npos) return nullptr;
  Json json = Json::parse(text, nullptr, false);
  if (!json.contains("format_version")) return nullptr;
  return json;
}

Json stored_result(const Path& folder) {
  const Path file = folder / kResultFile;
  if (std::error_code absent; !fs::exists(fs::symlink_status(file, absent))) return nullptr;
  Json result = read_stored_json(file);
  if (!result.is_null() && result["format_version"] != kResultFormatVersion) {
    refuse(file, "has format_version {:.20}, and this voxphys reads {}. Choose another folder",
           result["format_version"].dump(), kResultFormatVersion);
  }
  for (const char* key : {"command", "version", "seconds", "options"}) {
    if (result.contains(key)) continue;
    refuse(file, "is no result of voxphys, or is damaged. Move it, or choose another folder");
  }
  return result;
}

std::string seal_result(Json& result, const Path& folder, const std::vector<std::string>& names) {
  Json checksums = Json::object();
  for (const std::string& name : names) {
    if (fs::exists(folder / name)) checksums[name] = checksum_of_file(folder / name);
  }
  result["checksums"] = std::move(checksums);
  const std::string own = Checksum().add_text(json_text(result)).with_size();
  result["checksums"][kResultFile] = own;
  return json_text(result);
}

std::vector<std::string> replaceable_files(const Path& result_folder, const Path& folder,
                                           const std::vector<std::string>& verified) {
  const Json result = stored_result(result_folder);
  if (result.is_null()) return {};
  const Path result_file = result_folder / kResultFile;
  const bool is_sealed = result.contains("checksums");
  require_no_input(result_file);
  if (fs::is_symlink(result_file) || (is_sealed && !is_as_sealed(result))) {
    refuse_changed(result_file);
  }
  const auto is_unchanged = [&](const std::string& name) {
    if (is_sealed) return result["checksums"][name] == checksum_of_file(folder / name);
    return std::ranges::count(verified, name) > 0 || !is_younger(folder / name, result_file);
  };
  std::vector<std::string> names;
  for (const std::string& name : listed_files(result)) {
    const fs::file_status status = fs::symlink_status(folder / name);
    if (!fs::exists(status)) continue;
    require_no_input(folder / name);
    if (!fs::is_regular_file(status) || !is_unchanged(name)) refuse_changed(folder / name);
    names.push_back(name);
  }
  return names;
}

Path write_under_free_name(const Path& path, std::string_view bytes) {
  Path free = path;
  for (int copy = 2; fs::exists(fs::symlink_status(free)); ++copy) {
    if (fs::is_regular_file(free) &&
        checksum_of_file(free) == Checksum().add_text(bytes).with_size()) {
      return free;
    }
    free.replace_filename(
        fmt::format("{}-{}{}", path.stem().string(), copy, path.extension().string()));
  }
  OutputFile file(free);
  file.write_text(bytes);
  file.commit();
  return free;
}

void refuse_changed(const Path& file) {
  refuse(file, "has changed since voxphys wrote it, and so is not replaced. Move or remove {}",
         file.filename() == kResultFile ? "it and its files" : "it");
}

}  // namespace voxphys
