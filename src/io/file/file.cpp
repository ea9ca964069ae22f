#include "io/file/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <tuple>
#include <utility>

#include "core/file_log.hpp"

namespace voxphys {
namespace {

void read_fully(int descriptor, const Path& path, std::int64_t offset, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pread(descriptor, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) {
      refuse(path, "cannot be read ({})", count < 0 ? std::strerror(errno) : "it has shrunk");
    }
    bytes = bytes.subspan(count);
    offset += count;
  }
}

bool names(const Path& path, int descriptor) {
  struct stat named{};
  struct stat opened{};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 &&
         named.st_ino == opened.st_ino;
}

Path unless_input(Path path) {
  if (is_input(path)) refuse(path, "is an input. Choose another name");
  return path;
}

/// Gives a file the group and the mode of the one that it is to replace, if there is one. Some file
/// systems know neither.
void inherit_mode(int descriptor, const Path& replaced, mode_t added) {
  struct stat status{};
  if (stat(replaced.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  std::ignore = fchown(descriptor, -1, status.st_gid);
  fchmod(descriptor, (status.st_mode & 0777) | added);
}

}  // namespace

InputFile::InputFile(Path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  const int error = errno;
  note_read(path_);
  if (descriptor_ < 0) refuse(path_, "cannot be read ({})", std::strerror(error));
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    refuse(path_, "is not a regular file");
  }
  size_ = status.st_size;
}

InputFile::~InputFile() {
  close(descriptor_);
}

void InputFile::require(std::int64_t offset, std::int64_t count) const {
  if (offset < 0 || count < 0 || offset > size_ || count > size_ - offset) {
    refuse(path_, "is truncated or corrupt: it has {} bytes, but should hold {} from byte {} on",
           size_, count, offset);
  }
}

void InputFile::read(std::int64_t offset, std::span<std::byte> bytes) {
  require(offset, std::ssize(bytes));
  read_fully(descriptor_, path_, offset, bytes);
}

std::string InputFile::block(std::int64_t offset, std::int64_t count) {
  require(offset, count);
  std::string bytes(count, '\0');
  read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string InputFile::head(std::int64_t count) {
  return block(0, std::min(count, size_));
}

std::optional<Path> file_beside(Path path, std::string ending) {
  std::error_code absent;
  if (is_regular_file(path.replace_extension(ending), absent)) return path;
  for (char& letter : ending) {
    if (letter >= 'a' && letter <= 'z') letter -= 'a' - 'A';
  }
  if (is_regular_file(path.replace_extension(ending), absent)) return path;
  return std::nullopt;
}

bool try_lock(int descriptor) {
  // Some cluster file systems have no locks, and fail with another code.
  return flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

OutputFile::OutputFile(Path path)
    : path_(std::move(path)),
      partial_(
          Path(unless_input(path_)).replace_filename("." + path_.filename().string() + ".partial")),
      descriptor_(
          open(unless_input(partial_).c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)) {
  if (descriptor_ < 0) fail();
  // The run that held the lock may have given the file its final name since it was opened here.
  if (!try_lock(descriptor_) || !names(partial_, descriptor_)) {
    close(descriptor_);
    refuse(path_, "is being written by another run");
  }
  // Truncating even an empty file makes ext4 flush it when it is closed.
  if (lseek(descriptor_, 0, SEEK_END) > 0 && ftruncate(descriptor_, 0) != 0) {
    close(descriptor_);
    fail();
  }
  lseek(descriptor_, 0, SEEK_SET);
  // The owner must be able to take over what a killed run leaves.
  inherit_mode(descriptor_, path_, S_IRUSR | S_IWUSR);
}

OutputFile::~OutputFile() {
  if (!partial_.empty()) unlink(partial_.c_str());
  close(descriptor_);
}

void OutputFile::fail() const {
  refuse(path_, "cannot be written ({})", std::strerror(errno));
}

void OutputFile::write(std::span<const std::byte> bytes) {
  write_at(appended_, bytes);
  appended_ += std::ssize(bytes);
}

void OutputFile::write_at(std::int64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail();
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void OutputFile::read_back(std::int64_t offset, std::span<std::byte> bytes) {
  read_fully(descriptor_, path_, offset, bytes);
}

void OutputFile::commit() {
  // Slices are opened one by one while the output grows.
  inherit_mode(descriptor_, unless_input(path_), 0);
  // NFS reports a full disk only on closing. Closing a copy keeps the lock until the rename.
  if (close(dup(descriptor_)) != 0 || rename(partial_.c_str(), path_.c_str()) != 0) fail();
  partial_.clear();
}

}  // namespace voxphys
