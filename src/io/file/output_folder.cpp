#include "io/file/output_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tuple>

#include "core/file_log.hpp"
#include "io/file/file.hpp"
#include "io/file/stored_result.hpp"

namespace voxphys {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStaging = ".voxphys-staging";
/// Renaming the staging folder to this is the commit. Whoever finds it completes the move.
constexpr const char* kCommitted = ".voxphys-committed";
/// Where the earlier result.json waits, inside the committed folder, while its files are removed.
constexpr const char* kRetired = ".earlier";

bool contains(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// A link that leads nowhere is somebody's too.
bool is_taken(const Path& path) {
  return fs::exists(fs::symlink_status(path));
}

[[noreturn]] void refuse_foreign(const Path& file) {
  refuse(file, "is no part of an earlier result. Move it, or choose another folder");
}

/// Replaces the folder's result, whose files are `earlier`, with the committed one. It can be cut
/// short anywhere, and complete_move() goes on.
void move_in(const Path& folder, const std::vector<std::string>& earlier) {
  const Path committed = folder / kCommitted;
  const Path retired = committed / kRetired;
  if (fs::exists(committed / kResultFile) && fs::exists(folder / kResultFile)) {
    fs::create_directory(retired);
    fs::rename(folder / kResultFile, retired / kResultFile);
  }
  for (const std::string& name : earlier) fs::remove(folder / name);
  fs::remove_all(retired);
  const std::vector<Path> files(fs::directory_iterator(committed), fs::directory_iterator{});
  for (const Path& file : files) {
    if (is_taken(folder / file.filename())) refuse_foreign(folder / file.filename());
    if (file.filename() != kResultFile) fs::rename(file, folder / file.filename());
  }
  if (fs::exists(committed / kResultFile))
    fs::rename(committed / kResultFile, folder / kResultFile);
  fs::remove(committed);
}

void complete_move(const Path& folder) {
  const Path committed = folder / kCommitted;
  const bool is_in_place = fs::exists(committed / kResultFile) && is_taken(folder / kResultFile);
  move_in(folder, replaceable_files(is_in_place ? folder : committed / kRetired, folder));
}

/// Some file systems know neither groups nor modes.
void copy_mode(const Path& from, const Path& to) {
  struct stat status{};
  if (stat(from.c_str(), &status) != 0) return;
  std::ignore = chown(to.c_str(), -1, status.st_gid);
  chmod(to.c_str(), status.st_mode & 0777);
}

[[noreturn]] void refuse_folder(const Path& folder, const fs::filesystem_error& error) {
  refuse(folder, "cannot be written ({})", error.code().message());
}

}  // namespace

OutputFolder::OutputFolder(const Path& folder, bool overwrite, std::vector<std::string> verified)
    : folder_(folder), verified_(std::move(verified)) {
  try {
    prepare(overwrite);
  } catch (const fs::filesystem_error& error) {
    discard();
    refuse_folder(folder_, error);
  } catch (...) {
    discard();
    throw;
  }
}

OutputFolder::~OutputFolder() {
  discard();
}

void OutputFolder::prepare(bool overwrite) {
  for (Path path = folder_; !path.empty() && !fs::exists(path); path = path.parent_path()) {
    made_.push_back(path);
  }
  fs::create_directories(folder_);
  lock_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (!try_lock(lock_)) refuse(folder_, "is being written by another run");
  if (fs::exists(folder_ / kCommitted)) complete_move(folder_);
  if (!overwrite && !stored_result(folder_).is_null()) {
    refuse(folder_, "holds an earlier result. Give `overwrite` to replace it");
  }
  earlier_ = replaceable_files(folder_, folder_, verified_);
  std::error_code absent;
  for (const Path& left : fs::directory_iterator(folder_ / kStaging, absent)) {
    if (is_input(left)) refuse(left, "is an input, and a killed run's leftover. Move it");
  }
  staging_ = folder_ / kStaging;
  fs::remove_all(staging_);
  fs::create_directory(staging_);
  // A disk that is full already shows now, and not after the work.
  OutputFile(staging_ / kResultFile).write_text(std::string(4096, ' '));
}

void OutputFolder::discard() noexcept {
  std::error_code ignored;
  if (!staging_.empty()) fs::remove_all(staging_, ignored);
  for (const Path& path : made_) rmdir(path.c_str());
  if (lock_ >= 0) close(lock_);
}

void OutputFolder::require_free(const std::string& name) const {
  if (!contains(earlier_, name) && is_taken(folder_ / name)) refuse_foreign(folder_ / name);
}

Path OutputFolder::file(const std::string& name) {
  require_free(name);
  if (!contains(names_, name)) names_.push_back(name);
  return staging_ / name;
}

void OutputFolder::write_text(const std::string& name, std::string_view text) {
  OutputFile output(file(name));
  output.write_text(text);
  output.commit();
}

void OutputFolder::commit(nlohmann::ordered_json& result) {
  try {
    OutputFile output(staging_ / kResultFile);
    output.write_text(seal_result(result, staging_, names_));
    output.commit();
    // The work took time, and has shown which further files it reads.
    earlier_ = replaceable_files(folder_, folder_, verified_);
    for (const std::string& name : names_) {
      require_free(name);
      copy_mode(folder_ / name, staging_ / name);
    }
    copy_mode(folder_ / kResultFile, staging_ / kResultFile);
    fs::rename(staging_, folder_ / kCommitted);
    made_.clear();
    move_in(folder_, earlier_);
  } catch (const fs::filesystem_error& error) {
    refuse_folder(folder_, error);
  }
}

}  // namespace voxphys
