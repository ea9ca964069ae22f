#include "io/file/pipe.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/file_log.hpp"

namespace voxphys {
namespace {

constexpr int kPollMilliseconds = 50;
/// With the default 64 kB, the two ends of a pipe take turns many times in each frame.
constexpr int kPipeBytes = 1 << 20;

void wait_for(int descriptor, short event, Monitor& monitor) {
  for (pollfd wish{descriptor, event, 0}; poll(&wish, 1, kPollMilliseconds) <= 0;) monitor.check();
}

}  // namespace

InputPipe::InputPipe(const Path& path, Monitor& monitor)
    : name_(path == "-" ? "standard input" : path),
      monitor_(monitor),
      descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) refuse(name_, "cannot be read ({})", std::strerror(errno));
  if (path != "-") note_read(path);
  if (struct stat status{}; fstat(descriptor_, &status) == 0) size_ = status.st_size;
  fcntl(descriptor_, F_SETPIPE_SZ, kPipeBytes);
}

InputPipe::~InputPipe() {
  close(descriptor_);
}

double InputPipe::progress() const {
  return size_ > 0 ? static_cast<double>(position_) / static_cast<double>(size_) : 0;
}

std::size_t InputPipe::read_more(std::span<std::byte> bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    if (size_ == 0) wait_for(descriptor_, POLLIN, monitor_);
    const ssize_t count = ::read(descriptor_, bytes.data() + done, bytes.size() - done);
    if (count == 0) {
      monitor_.check();  // Ctrl-C ends the program that feeds a pipe too
      break;
    }
    if (count < 0 && errno != EINTR && errno != EAGAIN) {
      refuse(name_, "cannot be read ({})", std::strerror(errno));
    }
    done += std::max<ssize_t>(count, 0);
  }
  position_ += static_cast<std::int64_t>(done);
  return done;
}

std::size_t InputPipe::read(std::span<std::byte> bytes) {
  const std::size_t held = peeked_.copy(reinterpret_cast<char*>(bytes.data()), bytes.size());
  peeked_.erase(0, held);
  return held + read_more(bytes.subspan(held));
}

std::string_view InputPipe::peek(std::size_t count) {
  if (const std::size_t held = peeked_.size(); held < count) {
    peeked_.resize(count);
    peeked_.resize(held + read_more(std::as_writable_bytes(std::span(peeked_).subspan(held))));
  }
  return std::string_view(peeked_).substr(0, count);
}

bool OutputPipe::is_standard_output(const Path& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1" || path == "/proc/self/fd/1";
}

bool OutputPipe::is_pipe(const Path& path) {
  struct stat status{};
  return is_standard_output(path) || (stat(path.c_str(), &status) == 0 &&
                                      (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)));
}

OutputPipe::OutputPipe(const Path& path, Monitor& monitor)
    : name_(is_standard_output(path) ? "standard output" : path), monitor_(monitor) {
  if (!is_pipe(path)) {
    file_.emplace(path);
    return;
  }
  if (is_standard_output(path)) {
    if (isatty(STDOUT_FILENO) != 0) refuse(name_, "is a terminal. Pipe it on, or name a file");
    descriptor_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else {
    // A named pipe refuses until it has a reader.
    while ((descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK)) < 0 &&
           errno == ENXIO && is_fifo(path)) {
      poll(nullptr, 0, kPollMilliseconds);
      monitor.check();
    }
  }
  if (descriptor_ < 0) refuse(name_, "cannot be written ({})", std::strerror(errno));
  fcntl(descriptor_, F_SETPIPE_SZ, kPipeBytes);
}

OutputPipe::~OutputPipe() {
  if (descriptor_ >= 0) close(descriptor_);
}

void OutputPipe::write(std::span<const std::byte> bytes) {
  if (file_) return file_->write(bytes);
  while (!bytes.empty()) {
    wait_for(descriptor_, POLLOUT, monitor_);
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) {
      refuse(name_, "cannot be written ({})", std::strerror(errno));
    }
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
    if (!bytes.empty()) monitor_.check();
  }
}

void OutputPipe::commit() {
  if (file_) file_->commit();
}

}  // namespace voxphys
