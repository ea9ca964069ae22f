// Files that only voxphys reads, such as checkpoints. In the machine's byte order:
//
//   | FileLabel | arrays | CRC-32 of all before it |
#pragma once

#include <array>
#include <vector>

#include "io/file/file.hpp"

namespace voxphys {

struct FileLabel {
  std::array<char, 16> magic;
  std::uint64_t version;
  /// The fingerprint of the problem.
  std::uint64_t identity;
};

std::uint32_t add_checksum(std::uint32_t sum, std::span<const std::byte> bytes);

/// Throws an InputError if something has this name that voxphys did not write as such a file.
void require_own_file(const Path& path, const FileLabel& label);
/// Removes the file if voxphys wrote it, and what a run left that was killed as it wrote.
void remove_own_file(const Path& path, const FileLabel& label);

class CheckedWriter {
 public:
  CheckedWriter(const Path& path, const FileLabel& label);

  template <class Items>
  void put(const Items& items) {
    sum_ = add_checksum(sum_, std::as_bytes(std::span(items)));
    file_.write(std::as_bytes(std::span(items)));
  }
  /// Replaces the file in one move. If `durable`, a machine that goes down keeps the old or the
  /// new.
  void commit(bool durable = true);

 private:
  OutputFile file_;
  std::uint32_t sum_ = 0;
};

class CheckedReader {
 public:
  /// The file does not count among the job's inputs.
  explicit CheckedReader(const Path& path);

  /// Why the file cannot be used, as in "is damaged", or nothing.
  std::string fault(const FileLabel& label);

  bool at_end() const { return at_ == end_; }
  template <class T, class Items = std::vector<T>>
  Items take(std::uint64_t count) {
    if (end_ < at_ || count > (end_ - at_) / sizeof(T)) reject();
    Items items(count);
    file_.read(at_, std::as_writable_bytes(std::span(items)));
    at_ += count * sizeof(T);
    return items;
  }
  [[noreturn]] void reject() const { refuse(file_.path(), "is damaged"); }

 private:
  InputFile file_;
  std::int64_t end_;
  std::int64_t at_ = sizeof(FileLabel);
};

}  // namespace voxphys
