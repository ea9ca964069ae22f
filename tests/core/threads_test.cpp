#include "core/threads.hpp"

#include <gtest/gtest.h>

#include "voxphys/array.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

TEST(ParallelLoops, VisitEveryIndexOnce) {
  const ThreadScope threads(3);
  for (const std::int64_t count : {0, 1, 8191, 8192, 1000003}) {
    Array<int> visits(count, 0);
    parallel_each(count, [&](std::int64_t i) { ++visits[i]; });
    EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), count);
  }
}

TEST(ParallelLoops, PassAnErrorToTheCaller) {
  const ThreadScope threads(3);
  const auto fail_once = [](std::int64_t i) {
    if (i == 17) throw InputError("slice {}", i);
  };
  EXPECT_THROW(parallel_for(40, fail_once), InputError);
}

TEST(ThreadScope, RestoresTheCount) {
  const int before = thread_count();
  {
    const ThreadScope threads(before + 2);
    EXPECT_EQ(thread_count(), before + 2);
  }
  EXPECT_EQ(thread_count(), before);
}

}  // namespace
}  // namespace voxphys
