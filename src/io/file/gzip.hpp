// Deflate streams, on ISA-L.
#pragma once

#include <functional>
#include <memory>

#include "io/file/file.hpp"

namespace voxphys {

/// Deflate can give 258 bytes from two bits, and no more.
constexpr std::int64_t kBestDeflateRatio = 1032;

bool is_gzip(std::string_view head);

/// The inside of the gzip or zlib stream that starts at `offset`. Reading backwards starts it over.
std::unique_ptr<ByteSource> inflated(std::unique_ptr<InputFile> file, std::int64_t offset = 0);

/// The file's bytes, inflated if it is a gzip file.
std::unique_ptr<ByteSource> open_bytes(const Path& path);

/// Hands those bytes to `take` in order, up to `max_bytes` at a time.
void read_through(const Path& path, std::size_t max_bytes,
                  const std::function<void(std::string_view)>& take);

/// Appends one gzip member to `file`, compressing each write on all threads.
std::unique_ptr<ByteSink> gzipped(std::unique_ptr<ByteSink> file);

}  // namespace voxphys
