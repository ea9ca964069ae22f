// A folder of results that appear together or not at all.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace voxphys {

/// Files are staged in a hidden folder inside, and moved out of it by commit(), result.json last:
/// a folder with a result.json holds the whole of that result. A later run replaces only the files
/// that io/file/stored_result.hpp shows to be voxphys's own and unchanged, and never an input.
class OutputFolder {
 public:
  /// Throws an InputError if the folder cannot be made or written, if another run is writing to it,
  /// or if it holds a result that may not be replaced, as none may without `overwrite`. The caller
  /// vouches that the files in `verified` are unchanged, if their result has no checksums.
  OutputFolder(const std::filesystem::path& folder, bool overwrite,
               std::vector<std::string> verified = {});
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  /// Removes what was staged and not committed, and the folders that it made for that.
  ~OutputFolder();

  /// Where to write the file now. Throws an InputError if it would replace a file of the user's,
  /// so asking early fails early. Asking again is harmless.
  std::filesystem::path file(const std::string& name);
  void write_text(const std::string& name, std::string_view text);
  /// The names asked for so far.
  std::vector<std::string> names() const { return names_; }

  /// Gives the result its `checksums`, writes it as result.json, and lets all files appear. Each
  /// keeps the mode of the file that it replaces.
  void commit(nlohmann::ordered_json& result);

 private:
  void prepare(bool overwrite);
  void require_free(const std::string& name) const;
  void discard() noexcept;

  std::filesystem::path folder_;
  std::filesystem::path staging_;
  /// The folders that did not exist, innermost first.
  std::vector<std::filesystem::path> made_;
  std::vector<std::string> verified_;
  std::vector<std::string> earlier_;
  std::vector<std::string> names_;
  int lock_ = -1;
};

}  // namespace voxphys
