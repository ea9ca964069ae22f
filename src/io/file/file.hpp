// Files whose every failure is an InputError that names the path.
#pragma once

#include <optional>

#include "io/file/bytes.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// Any number of threads may read at once.
class InputFile final : public ByteSource {
 public:
  explicit InputFile(Path path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() override;

  const Path& path() const override { return path_; }
  std::int64_t capacity() const override { return size_; }
  void read(std::int64_t offset, std::span<std::byte> bytes) override;

  /// Checks that the file holds the block before it allocates.
  std::string block(std::int64_t offset, std::int64_t count);
  /// The first `count` bytes, or all of a shorter file.
  std::string head(std::int64_t count);
  /// Throws an InputError unless the file holds the block.
  void require(std::int64_t offset, std::int64_t count) const;

 private:
  Path path_;
  int descriptor_;
  std::int64_t size_ = 0;
};

/// Grows under the hidden name .NAME.partial, and takes its own at commit(). What a killed run left
/// under the hidden name is taken over.
class OutputFile final : public ByteSink {
 public:
  explicit OutputFile(Path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() override;

  /// Appends.
  void write(std::span<const std::byte> bytes) override;
  /// Any number of threads may write at once.
  void write_at(std::int64_t offset, std::span<const std::byte> bytes);
  void read_back(std::int64_t offset, std::span<std::byte> bytes);
  void commit() override;

  const Path& path() const { return path_; }
  std::int64_t appended() const { return appended_; }
  /// For libraries that do their own writing.
  int descriptor() const { return descriptor_; }

 private:
  [[noreturn]] void fail() const;

  Path path_;
  Path partial_;
  int descriptor_;
  std::int64_t appended_ = 0;
};

/// The file whose name differs from this one's by having that ending, in lower or upper case.
std::optional<Path> file_beside(Path path, std::string ending);

/// Takes an advisory lock that ends with the descriptor, and so with a killed process. Returns
/// false if another holds it.
bool try_lock(int descriptor);

}  // namespace VOXPHYS_INTERNAL voxphys
