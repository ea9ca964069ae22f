// The record of the files that a result in a study was computed from:
//
//   inputs          One checksum of the files and folders that the options name.
//   further_inputs  Each other file that the run opened, such as a header's data or a deck's
//                   include: its `checksum`, and the `path` to it from the folder of input number
//                   `from`. The path has the checksum of each name, since names can be patients'.
#pragma once

#include <map>

#include "core/file_log.hpp"
#include "io/file/bytes.hpp"
#include "job/job.hpp"
#include "job/result_json.hpp"

namespace voxphys {

/// Adds both keys after a run. If a file changed during the run, no files will match the record.
void record_inputs(Json& entry, const std::vector<std::string>& inputs, const FileLog& log,
                   Monitor& monitor);

/// The first of them that is missing, unreadable or an empty folder, as on a share that is gone.
std::optional<Path> first_unreachable(const std::vector<std::string>& inputs);

class InputCheck {
 public:
  enum class Finding { kSame, kChanged, kFurtherFileMissing, kUnknown };

  explicit InputCheck(Monitor& monitor) : monitor_(monitor) {}

  /// Compares the files of today with the ledger's entry, which may be of format version 1.
  Finding compare(const Json& entry, const std::vector<std::string>& inputs);

 private:
  /// Empty if there is no such file.
  Path find(Path folder, const Json& steps);

  Monitor& monitor_;
  /// The names in each folder by their checksums, so that a folder of many scans is listed once.
  std::map<Path, std::map<std::string, Path>> listings_;
};

}  // namespace voxphys
