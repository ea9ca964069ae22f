// Streams of bytes, which may be a file or the inside of a compressed one.
#pragma once

#include <cstring>
#include <filesystem>
#include <span>

#include "voxphys/error.hpp"

namespace VOXPHYS_INTERNAL voxphys {

using Path = std::filesystem::path;

/// Throws an InputError that names the file.
template <class... Values>
[[noreturn]] void refuse(const Path& path, fmt::format_string<Values...> format,
                         Values&&... values) {
  throw InputError("{}: {}", path.string(), fmt::format(format, std::forward<Values>(values)...));
}

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  virtual const Path& path() const = 0;
  /// The most bytes that the stream can hold, known without reading it.
  virtual std::int64_t capacity() const = 0;
  /// Fills all of `bytes`, or throws an InputError.
  virtual void read(std::int64_t offset, std::span<std::byte> bytes) = 0;
  /// Throws an InputError if the stream has a checksum and it is wrong.
  virtual void verify() {}
};

class ByteSink {
 public:
  virtual ~ByteSink() = default;

  virtual void write(std::span<const std::byte> bytes) = 0;
  /// Puts the file in its place. A sink that is destroyed without it leaves no file.
  virtual void commit() = 0;

  void write_text(std::string_view text) { write(std::as_bytes(std::span(text))); }
};

/// The value at `offset`, in the machine's byte order. The caller has checked the length.
template <class T>
T load_at(std::string_view bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

template <class T>
void store_at(std::string& bytes, std::size_t offset, const T& value) {
  std::memcpy(bytes.data() + offset, &value, sizeof(T));
}

}  // namespace VOXPHYS_INTERNAL voxphys
