// Bytes from start to end, of a file, a named pipe, or with the name "-" a standard stream. Waiting
// for the other end of a pipe is open to the monitor's cancellation.
#pragma once

#include <optional>

#include "io/file/file.hpp"
#include "voxphys/monitor.hpp"

namespace voxphys {

class InputPipe {
 public:
  InputPipe(const Path& path, Monitor& monitor);
  InputPipe(const InputPipe&) = delete;
  InputPipe& operator=(const InputPipe&) = delete;
  ~InputPipe();

  /// What messages call it.
  const Path& name() const { return name_; }
  /// The share of a file that has been read. 0 for a pipe.
  double progress() const;

  /// Fills `bytes`, or as much as there is left, and returns the count.
  std::size_t read(std::span<std::byte> bytes);
  /// The next bytes, or as many as there are. They are still to be read.
  std::string_view peek(std::size_t count);

 private:
  std::size_t read_more(std::span<std::byte> bytes);

  Path name_;
  Monitor& monitor_;
  int descriptor_;
  std::int64_t size_ = 0;
  std::int64_t position_ = 0;
  std::string peeked_;
};

/// A file appears only at commit(). A pipe or a device gets each byte at once.
class OutputPipe final : public ByteSink {
 public:
  OutputPipe(const Path& path, Monitor& monitor);
  OutputPipe(const OutputPipe&) = delete;
  OutputPipe& operator=(const OutputPipe&) = delete;
  ~OutputPipe() override;

  /// "-", or another name of the same, such as /dev/stdout.
  static bool is_standard_output(const Path& path);
  /// Whether the path is no file that would be made or replaced.
  static bool is_pipe(const Path& path);

  void write(std::span<const std::byte> bytes) override;
  void commit() override;

 private:
  Path name_;
  Monitor& monitor_;
  std::optional<OutputFile> file_;
  int descriptor_ = -1;
};

}  // namespace voxphys
