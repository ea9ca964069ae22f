// Voxels that are written out as decimal numbers, as VTK, NRRD and MetaImage allow.
#pragma once

#include <memory>

#include "io/scan/raw/raw.hpp"

namespace voxphys {

/// Reads words between white space and commas from any place in a stream of known length.
class WordReader {
 public:
  explicit WordReader(ByteSource& bytes, std::int64_t offset = 0) : bytes_(bytes), start_(offset) {}

  /// Empty at the end. It is valid until the next call.
  std::string_view word();
  /// The rest of the line, without its end.
  std::string line();
  std::int64_t offset() const { return start_ + static_cast<std::int64_t>(at_); }
  void seek(std::int64_t offset);

 private:
  /// Returns false at the end of the stream.
  bool has_letter();

  ByteSource& bytes_;
  std::int64_t start_;
  std::string buffer_;
  std::size_t at_ = 0;
  std::string word_;
};

/// The numbers from `offset` on, each times `scale` and then rounded if the scale is not 1. One
/// that the volume's type cannot hold is an InputError.
std::unique_ptr<VolumeSource> open_text_voxels(std::unique_ptr<ByteSource> bytes, VolumeInfo info,
                                               std::int64_t offset, double scale = 1);

}  // namespace voxphys
