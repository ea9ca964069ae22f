#include "io/file/isolated.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <memory>
#include <thread>
#include <vector>

#include "core/file_log.hpp"
#include "core/threads.hpp"

namespace voxphys {
namespace {

/// Limits the calling process to what it holds now, and a multiple of what it is to handle.
void confine(rlim_t handled_bytes) {
  // OpenJPEG starts a thread for each core, and each reserves a stack and a heap.
  const rlim_t spare = (rlim_t{128} << 20) * (1 + std::thread::hardware_concurrency());
  constexpr rlim_t kBytesPerSecond = 1 << 20;
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit memory{};
  getrlimit(RLIMIT_AS, &memory);
  memory.rlim_cur = std::min(memory.rlim_max, pages * getpagesize() + spare + 16 * handled_bytes);
  setrlimit(RLIMIT_AS, &memory);
  alarm(60 + handled_bytes / kBytesPerSecond);
}

void silence() {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  for (const int signal : {SIGABRT, SIGSEGV, SIGALRM}) std::signal(signal, SIG_DFL);
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
}

/// A child's whole life. It takes every `stride`th file and flags each that it has read.
[[noreturn]] void serve(std::span<const Path> files, std::size_t first, std::size_t stride,
                        std::span<std::byte> results, std::byte* flags,
                        const IsolatedReader& reader) noexcept {
  silence();
  // Another thread may have held the log's lock at the fork.
  const FileLog::Scope unlogged(nullptr);
  const std::size_t share = results.size() / files.size();
  try {
    for (std::size_t i = first; i < files.size(); i += stride) {
      confine(share + file_size(files[i]));
      reader(files[i], results.subspan(i * share, share));
      flags[i] = std::byte{1};
    }
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

}  // namespace

void read_isolated(std::span<const Path> files, std::span<std::byte> results,
                   const IsolatedReader& reader) {
  for (const Path& file : files) note_read(file);
  const std::size_t bytes = results.size() + files.size();
  void* map = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (map == MAP_FAILED) throw std::bad_alloc();
  const auto unmap = [bytes](std::byte* block) { munmap(block, bytes); };
  const std::unique_ptr<std::byte, decltype(unmap)> shared(static_cast<std::byte*>(map), unmap);
  std::byte* const flags = shared.get() + results.size();

  std::vector<pid_t> children(std::min<std::size_t>(thread_count(), files.size()));
  for (std::size_t i = 0; i < children.size(); ++i) {
    children[i] = fork();
    if (children[i] == 0) serve(files, i, children.size(), {shared.get(), flags}, flags, reader);
  }
  for (const pid_t child : children) {
    while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  if (std::count(children.begin(), children.end(), -1) > 0) {
    throw ResourceError("no process can be started to read {}", files[0].string());
  }
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (flags[i] == std::byte{0})
      refuse(files[i], "is truncated, corrupt or in an encoding that is not read");
  }
  std::copy(shared.get(), flags, results.begin());
}

}  // namespace voxphys
