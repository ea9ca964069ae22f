#include "io/checked_file.hpp"

#include <unistd.h>
#include <zlib.h>

namespace voxphys {

std::uint32_t add_checksum(std::uint32_t sum, std::span<const std::byte> bytes) {
  // zlib takes a null pointer for a request to start again.
  if (bytes.empty()) return sum;
  return crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

CheckedWriter::CheckedWriter(const Path& path, const FileLabel& label) : file_(path) {
  put(std::array{label});
}

void CheckedWriter::commit(bool durable) {
  put(std::array{sum_});
  if (durable) fdatasync(file_.descriptor());
  file_.commit();
}

std::string CheckedReader::fault(const FileLabel& label) {
  if (end_ < std::int64_t{sizeof(FileLabel)}) return "is damaged";
  const auto found = load_at<FileLabel>(file_.head(sizeof(FileLabel)), 0);
  if (found.magic != label.magic) return "is no checkpoint";
  if (found.version != label.version) {
    return fmt::format("has format version {}, and this program reads {}", found.version,
                       label.version);
  }
  constexpr std::int64_t kPiece = 1 << 20;
  std::uint32_t sum = 0;
  for (std::int64_t at = 0; at < end_; at += kPiece) {
    const std::string piece = file_.block(at, std::min(kPiece, end_ - at));
    sum = add_checksum(sum, std::as_bytes(std::span(piece)));
  }
  if (sum != load_at<std::uint32_t>(file_.block(end_, 4), 0)) return "is damaged";
  return found.identity == label.identity ? "" : "is from another scan, or from other options";
}

}  // namespace voxphys
