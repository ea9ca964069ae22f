#include "core/threads.hpp"

#include <sched.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <utility>

#include "core/control_group.hpp"
#include "core/file_log.hpp"
#include "core/team.hpp"

namespace voxphys {
namespace {

/// 0 until it is known.
thread_local int team_size = 0;
/// Started by the first loop that needs it.
thread_local std::optional<Team> team;

}  // namespace

int default_thread_count(int processes) {
  if (const char* wish = std::getenv("OMP_NUM_THREADS")) {
    const auto threads = static_cast<int>(std::strtol(wish, nullptr, 10));
    if (threads > 0) return threads;
  }
  int threads = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)) / processes;
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
    threads = std::min(threads, CPU_COUNT(&allowed));
  }
  for (const auto& group : control_groups()) {
    std::ifstream file(group / "cpu.max");
    if (double quota = 0, period = 0; file >> quota >> period) {
      threads = std::min(threads, static_cast<int>(std::ceil(quota / period / processes)));
    }
  }
  return std::max(threads, 1);
}

int thread_count() {
  if (team_size == 0) team_size = default_thread_count();
  return team_size;
}

ThreadScope::ThreadScope(int threads) : previous_(std::exchange(team_size, threads)) {
  team.reset();
}

ThreadScope::~ThreadScope() {
  team.reset();
  team_size = previous_;
}

void parallel_for_thread(std::int64_t count, const std::function<void(int, std::int64_t)>& body) {
  if (count <= 1 || thread_count() == 1) {
    for (std::int64_t i = 0; i < count; ++i) body(0, i);
    return;
  }
  alignas(64) std::atomic<std::int64_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  FileLog::State* const log = FileLog::current();
  const auto work = [&](int thread) {
    const FileLog::Scope logged(log);
    const int outer_size = std::exchange(team_size, 1);
    try {
      for (std::int64_t i = next++; i < count; i = next++) body(thread, i);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
    team_size = outer_size;
  };
  if (!team) team.emplace(team_size);
  team->run(
      {[](const void* loop, int thread) { (*static_cast<decltype(&work)>(loop))(thread); }, &work});
  if (failure) std::rethrow_exception(failure);
}

void parallel_copy(std::span<const std::byte> from, std::byte* to) {
  constexpr std::size_t kPiece = std::size_t{256} << 10;
  parallel_for((from.size() + kPiece - 1) / kPiece, [&](std::int64_t piece) {
    const std::size_t offset = piece * kPiece;
    std::copy_n(from.data() + offset, std::min(kPiece, from.size() - offset), to + offset);
  });
}

}  // namespace voxphys
