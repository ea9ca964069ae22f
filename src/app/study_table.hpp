// A study's rows as CSV.
#pragma once

#include "io/file/bytes.hpp"
#include "job/result_json.hpp"

namespace voxphys {

constexpr const char* kStudyTable = "study.csv";

/// `rows` is the "scans" of a study's result. Text that a spreadsheet would run as a formula gets
/// an apostrophe in front.
std::string study_table(const Json& rows);

/// The rows of the folder's `result`, each with a `scan` and a `folder`; none if it is no study's.
/// Throws an InputError if they are damaged. A result without checksums must give the folder's
/// table byte for byte.
Json stored_rows(const Path& folder, const Json& result);

}  // namespace voxphys
