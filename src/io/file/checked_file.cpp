#include "io/file/checked_file.hpp"

#include <unistd.h>
#include <zlib.h>

#include "core/file_log.hpp"

namespace voxphys {
namespace {

namespace fs = std::filesystem;

InputFile open_unlogged(const Path& path) {
  const FileLog::Scope unlogged(nullptr);
  return InputFile(path);
}

/// A file that a full disk has cut short counts too.
bool is_own_file(const Path& path, const FileLabel& label) {
  if (!fs::is_regular_file(fs::symlink_status(path)) || is_input(path)) return false;
  const std::string_view magic(label.magic.data(), label.magic.size());
  return magic.starts_with(open_unlogged(path).head(std::ssize(magic)));
}

}  // namespace

void require_own_file(const Path& path, const FileLabel& label) {
  if (std::error_code absent; !fs::exists(fs::symlink_status(path, absent))) return;
  if (!is_own_file(path, label)) {
    refuse(path, "is no checkpoint of voxphys. Move it, or choose another folder");
  }
}

void remove_own_file(const Path& path, const FileLabel& label) {
  if (fs::exists(fs::symlink_status(path)) && !is_own_file(path, label)) return;
  const OutputFile partial(path);
  fs::remove(path);
}

std::uint32_t add_checksum(std::uint32_t sum, std::span<const std::byte> bytes) {
  // zlib takes a null pointer for a request to start again.
  if (bytes.empty()) return sum;
  return crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

CheckedWriter::CheckedWriter(const Path& path, const FileLabel& label) : file_(path) {
  require_own_file(path, label);
  put(std::array{label});
}

void CheckedWriter::commit(bool durable) {
  put(std::array{sum_});
  if (durable) fdatasync(file_.descriptor());
  file_.commit();
}

CheckedReader::CheckedReader(const Path& path)
    : file_(open_unlogged(path)), end_(file_.capacity() - 4) {}

std::string CheckedReader::fault(const FileLabel& label) {
  require_own_file(file_.path(), label);
  if (end_ < std::int64_t{sizeof(FileLabel)}) return "is damaged";
  const auto found = load_at<FileLabel>(file_.head(sizeof(FileLabel)), 0);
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
