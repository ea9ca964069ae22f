#include "io/file/output_folder.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "core/file_log.hpp"
#include "core/threads.hpp"
#include "io/file/file.hpp"
#include "scratch_folder.hpp"

namespace voxphys {
namespace {

using Contents = std::map<std::string, std::string>;

nlohmann::ordered_json plain_result() {
  return {{"seconds", 1},
          {"command", "bone"},
          {"version", "0"},
          {"format_version", 1},
          {"options", {}}};
}

class OutputFolderTest : public testing::Test {
 protected:
  static void stage(OutputFolder& folder, const Contents& files) {
    for (const auto& [name, text] : files) folder.write_text(name, text);
  }

  static void write(const Contents& files, const Path& path) {
    OutputFolder folder(path, true);
    stage(folder, files);
    auto result = plain_result();
    folder.commit(result);
  }

  void write(const Contents& files) const { write(files, path_); }

  Contents contents() const {
    Contents found;
    for (const auto& entry : std::filesystem::directory_iterator(path_)) {
      found[entry.path().filename()] = entry.is_directory() ? "" : InputFile(entry).head(1000);
    }
    EXPECT_EQ(found.erase("result.json"), 1);
    return found;
  }

  const ScratchFolder scratch_;
  const Path path_ = scratch_ / "study/results";
  const Contents earlier_ = {{"a", "old"}, {"b", "old"}};
  const Contents later_ = {{"b", "new"}, {"c", "new"}};
};

TEST_F(OutputFolderTest, AnAbandonedRunLeavesNothing) {
  {
    OutputFolder folder(path_, false);
    stage(folder, earlier_);
  }
  EXPECT_FALSE(exists(scratch_ / "study"));
}

TEST_F(OutputFolderTest, ReplacesOnlyItsOwnFilesAndOnlyWhenAsked) {
  write(earlier_);
  std::ofstream(path_ / "mine") << "kept";
  EXPECT_THROW(OutputFolder(path_, false), InputError);
  EXPECT_THROW(write(Contents{{"mine", "lost"}}), InputError);
  write(later_);
  Contents wanted = later_;
  wanted["mine"] = "kept";
  EXPECT_EQ(contents(), wanted);
}

TEST_F(OutputFolderTest, RemovesNothingOutsideItself) {
  create_directories(path_);
  std::ofstream(path_ / "../outside") << "kept";
  auto result = plain_result();
  result["files"] = {"../outside", 3};
  std::ofstream(path_ / "result.json") << result;
  write(later_);
  EXPECT_TRUE(exists(path_ / "../outside"));
}

TEST_F(OutputFolderTest, RefusesASecondWriter) {
  const OutputFolder first(path_, true);
  EXPECT_THROW(OutputFolder(path_, true), InputError);
}

TEST_F(OutputFolderTest, AKillWhileStagingHarmsNoEarlierResult) {
  write(earlier_);
  const auto killed = [&] {
    OutputFolder folder(path_, true);
    stage(folder, later_);
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(killed(), testing::KilledBySignal(SIGKILL), "");
  Contents found = contents();
  found.erase(".voxphys-staging");
  EXPECT_EQ(found, earlier_);
  write(later_);
  EXPECT_EQ(contents(), later_);
}

TEST_F(OutputFolderTest, TheNextRunCompletesACommitThatWasCutShort) {
  write(earlier_);
  write(later_, path_ / ".voxphys-committed");
  EXPECT_THROW(OutputFolder(path_, false), InputError);
  EXPECT_EQ(contents(), later_);
}

TEST_F(OutputFolderTest, KeepsAFileThatIsEditedDuringTheWork) {
  write(earlier_);
  OutputFolder folder(path_, true);
  stage(folder, later_);
  std::ofstream(path_ / "a") << "OLD";
  auto result = plain_result();
  EXPECT_THROW(folder.commit(result), InputError);
  EXPECT_EQ(InputFile(path_ / "a").head(9), "OLD");
}

TEST_F(OutputFolderTest, KeepsAFileThatAnyThreadHasRead) {
  write(earlier_);
  const FileLog log;
  const ThreadScope threads(4);
  constexpr int kLinks = 200;
  for (int i = 0; i < kLinks; ++i) create_symlink(path_ / "a", scratch_ / std::to_string(i));
  parallel_for(kLinks, [&](std::int64_t i) { const InputFile file(scratch_ / std::to_string(i)); });
  EXPECT_EQ(log.paths().size(), kLinks);
  EXPECT_THROW(write(later_), InputError);
  EXPECT_EQ(contents(), earlier_);
}

TEST_F(OutputFolderTest, AFullDiskShowsBeforeTheWork) {
  write(earlier_);
  const auto full = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit no_room{};
    setrlimit(RLIMIT_FSIZE, &no_room);
    try {
      const OutputFolder folder(path_, true);
    } catch (const InputError& error) {
      _exit(std::string(error.what()).starts_with(path_.string()) ? 2 : 1);
    }
  };
  EXPECT_EXIT(full(), testing::ExitedWithCode(2), "");
  EXPECT_EQ(contents(), earlier_);
}

}  // namespace
}  // namespace voxphys
