#include "core/memory.hpp"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>

#include "core/control_group.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

/// The number after `key` in a file of words, or its first number if the key is empty.
std::optional<double> read_number(const std::filesystem::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  double number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

}  // namespace

double available_memory() {
  constexpr double kUnlimited = std::numeric_limits<double>::infinity();
  double bytes = 1024 * read_number("/proc/meminfo", "MemAvailable:").value_or(kUnlimited);
  for (const auto& group : control_groups()) {
    if (const auto limit = read_number(group / "memory.max")) {
      // Cached files count towards the limit too, but give way.
      bytes = std::min(bytes, *limit - read_number(group / "memory.stat", "anon").value_or(0));
    }
  }
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    const double used = 1024 * read_number("/proc/self/status", "VmSize:").value_or(0);
    bytes = std::min(bytes, static_cast<double>(limit.rlim_cur) - used);
  }
  return std::max(bytes, 0.0);
}

void require_memory(double bytes, std::string_view what, std::string_view remedy) {
  if (const double free = available_memory(); bytes > free) {
    throw ResourceError("{} needs about {} of memory, but {} is free. {}", what,
                        format_bytes(bytes), format_bytes(free), remedy);
  }
}

void return_free_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

std::string format_bytes(double bytes) {
  return bytes < 1e9 ? fmt::format("{:.0f} MB", std::max(bytes / 1e6, 1.0))
                     : fmt::format("{:.1f} GB", bytes / 1e9);
}

}  // namespace voxphys
