// The log that Bruker's NRecon writes beside the slices of a SkyScan reconstruction.
#pragma once

#include <optional>

#include "io/file/header_fields.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

class SkyscanLog {
 public:
  /// Empty if the text has no reconstruction part, as the log of the projections has not.
  static std::optional<SkyscanLog> parse(const Path& path, std::string_view text);

  /// What the names of its slices start with, in lower case.
  std::string prefix() const;

  /// Gives the slices their voxel size and calibration, or a note on why it cannot. `step` is the
  /// difference between the numbers of neighbouring slices.
  void describe(VolumeInfo& info, std::int64_t step) const;

 private:
  explicit SkyscanLog(HeaderFields fields) : fields_(std::move(fields)) {}

  std::optional<double> number(std::string_view key) const;

  HeaderFields fields_;
};

}  // namespace voxphys
