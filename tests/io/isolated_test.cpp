#include "io/file/isolated.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "scratch_folder.hpp"

namespace voxphys {
namespace {

TEST(Isolated, ReturnsResultsAndNamesTheFileThatAborts) {
  const ScratchFolder scratch;
  std::vector<Path> files;
  for (const char* name : {"a", "b", "c", "d", "e"})
    std::ofstream(files.emplace_back(scratch / name));
  const auto last_letter = [](const Path& file, std::span<std::byte> result) {
    if (file.filename() == "d") std::abort();
    result[0] = static_cast<std::byte>(file.string().back());
  };
  std::string letters(5, ' ');
  const auto results = std::as_writable_bytes(std::span(letters));
  read_isolated(std::span(files).first(3), results.first(3), last_letter);
  EXPECT_EQ(letters, "abc  ");
  try {
    read_isolated(files, results, last_letter);
    ADD_FAILURE() << "an abort went unnoticed";
  } catch (const InputError& error) {
    EXPECT_TRUE(std::string(error.what()).starts_with(files[3].string())) << error.what();
  }
}

}  // namespace
}  // namespace voxphys
