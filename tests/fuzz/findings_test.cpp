#include <gtest/gtest.h>

#include "io/file/file.hpp"
#include "scratch_folder.hpp"
#include "targets.hpp"

namespace voxphys {
namespace {

// Each file in findings/TARGET is an input that the target's parser once got wrong.
TEST(Fuzz, FindingsAreReadOrRefused) {
  const ScratchFolder scratch;
  int count = 0;
  const Path findings = VOXPHYS_FUZZ_FINDINGS;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(findings)) {
    if (entry.is_directory()) continue;
    const std::string target = entry.path().parent_path().filename();
    EXPECT_NO_THROW(fuzz::run(target, InputFile(entry).head(INT32_MAX), scratch / "input"))
        << entry.path();
    ++count;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace voxphys
