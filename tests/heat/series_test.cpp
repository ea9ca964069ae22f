// A time series that is too large to keep is refused when it is saved, and not written in part.
#include <gtest/gtest.h>

#include "heat/commands/outputs.hpp"

namespace voxphys::physics::heat {
namespace {

/// Returns how many of three frames of 100 bytes a later run writes.
int frames_saved(double max_bytes) {
  TimeSeries series("vtu", max_bytes);
  int written = 0;
  {
    JobRun solving("heat", {}, {}, quiet_session());
    for (const double time : {0, 1, 2}) {
      series.add(time, 100, [&](const Path& /*path*/) { ++written; }, solving);
    }
  }
  JobRun saving("heat", {}, {.out = testing::TempDir() + "voxphys_series", .threads = 1},
                quiet_session());
  series.write(saving);
  return written;
}

TEST(TimeSeries, KeepsAllFramesOrRefuses) {
  EXPECT_EQ(frames_saved(300), 3);
  EXPECT_THROW(frames_saved(299), ResourceError);
}

}  // namespace
}  // namespace voxphys::physics::heat
