#include "core/file_log.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

namespace voxphys {
namespace {

namespace fs = std::filesystem;

thread_local FileLog::State* innermost = nullptr;

/// What changes when a file is written or replaced.
struct Stamp {
  ino_t inode;
  off_t size;
  std::pair<time_t, long> modified;

  bool operator==(const Stamp&) const = default;
};

std::optional<Stamp> stamp_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  // A folder's time says nothing of its slices, which are logged one by one.
  if (S_ISDIR(status.st_mode)) return Stamp{status.st_ino, 0, {}};
  return Stamp{status.st_ino, status.st_size, {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}};
}

bool is_same(const fs::path& one, const fs::path& other) {
  std::error_code absent;
  return fs::equivalent(one, other, absent);
}

}  // namespace

struct FileLog::State {
  State* outer = innermost;
  std::mutex mutex;
  std::map<fs::path, std::optional<Stamp>> files;
  std::multimap<ino_t, fs::path> by_inode;
  std::vector<fs::path> updated;

  bool is_updated(const fs::path& path) const {
    return std::ranges::any_of(updated, [&](const fs::path& each) { return is_same(each, path); });
  }
};

FileLog::Scope::Scope(State* log) : previous_(std::exchange(innermost, log)) {}

FileLog::Scope::~Scope() {
  innermost = previous_;
}

FileLog::FileLog(const std::vector<std::string>& inputs)
    : state_(std::make_unique<State>()), scope_(state_.get()) {
  for (const std::string& path : inputs) note_read(path);
}

FileLog::~FileLog() = default;

FileLog::State* FileLog::current() {
  return innermost;
}

std::vector<fs::path> FileLog::paths() const {
  const std::scoped_lock lock(state_->mutex);
  std::vector<fs::path> paths;
  paths.reserve(state_->files.size());
  for (const auto& [path, stamp] : state_->files) paths.push_back(path);
  return paths;
}

bool FileLog::any_changed() const {
  const std::scoped_lock lock(state_->mutex);
  return std::ranges::any_of(state_->files, [&](const auto& file) {
    return stamp_of(file.first) != file.second && !state_->is_updated(file.first);
  });
}

void note_read(const fs::path& path) {
  if (innermost == nullptr) return;
  const std::optional<Stamp> stamp = stamp_of(path);
  for (FileLog::State* log = innermost; log != nullptr; log = log->outer) {
    const std::scoped_lock lock(log->mutex);
    if (log->files.emplace(path, stamp).second && stamp) log->by_inode.emplace(stamp->inode, path);
  }
}

void note_update(const fs::path& path) {
  for (FileLog::State* log = innermost; log != nullptr; log = log->outer) {
    const std::scoped_lock lock(log->mutex);
    log->updated.push_back(path);
  }
}

bool is_input(const fs::path& path) {
  const std::optional<Stamp> stamp = stamp_of(path);
  for (FileLog::State* log = innermost; stamp && log != nullptr; log = log->outer) {
    const std::scoped_lock lock(log->mutex);
    for (auto [each, end] = log->by_inode.equal_range(stamp->inode); each != end; ++each) {
      if (is_same(each->second, path) && !log->is_updated(path)) return true;
    }
  }
  return false;
}

}  // namespace voxphys
