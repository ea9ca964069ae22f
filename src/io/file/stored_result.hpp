// The result.json of an earlier run, and the proof that voxphys wrote the files beside it.
//
// Under "checksums" a result has "SIZE:CRC" for each of its files. Its own entry comes last, and is
// that of its text without the entry.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "io/file/bytes.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

constexpr const char* kResultFile = "result.json";
constexpr int kResultFormatVersion = 1;

/// A CRC-64 of texts and files in turn.
class Checksum {
 public:
  Checksum& add_text(std::string_view text);
  /// The file does not count among the job's inputs for this.
  Checksum& add_file(const Path& path, Monitor& monitor);

  std::string text() const;
  std::string with_size() const;

 private:
  std::uint64_t sum_ = 0;
  std::int64_t bytes_ = 0;
};

/// Indented, with a line end. Bytes that are no UTF-8 are replaced.
std::string json_text(const nlohmann::ordered_json& json);

/// An object with a `format_version`, as voxphys stores them, or null for any other text. Throws an
/// InputError if the file is too large or too deeply nested to be one.
nlohmann::ordered_json read_stored_json(const Path& file);

/// The folder's result.json, or null if it has none. Throws an InputError if it is another
/// program's, or of a later format.
nlohmann::ordered_json stored_result(const Path& folder);

/// Gives the result the checksums of these files and of itself, and returns the text to store.
std::string seal_result(nlohmann::ordered_json& result, const Path& folder,
                        const std::vector<std::string>& names);

/// The files in `folder` that belong to the result.json in `result_folder`. Throws an InputError
/// unless they, and that result.json, may be replaced: none has changed, and none is an input.
/// A result without checksums has only the files' dates to go by, except for those in `verified`.
std::vector<std::string> replaceable_files(const Path& result_folder, const Path& folder,
                                           const std::vector<std::string>& verified = {});

/// For a file that no result lists. If NAME.EXT holds something else, the bytes go to NAME-2.EXT,
/// and so on. Returns where they are.
Path write_under_free_name(const Path& path, std::string_view bytes);

/// Throws the InputError for a file of a result that is no longer as voxphys wrote it.
[[noreturn]] void refuse_changed(const Path& file);

}  // namespace voxphys
