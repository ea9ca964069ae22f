// Streams in memory, for the tests and the fuzzer.
#pragma once

#include <vector>

#include "codec/codec.hpp"

namespace voxphys::physics::codec {

/// Decodes up to 16 frames. Those of more than `most_pixels` are left alone.
inline StreamSummary decode_all(std::string_view stream, const KernelOptions& options = {},
                                std::int64_t most_pixels = 1 << 20) {
  const auto reader = [&] {
    return [rest = stream](std::span<std::byte> to) mutable {
      const std::size_t count = rest.copy(reinterpret_cast<char*>(to.data()), to.size());
      rest.remove_prefix(count);
      return count;
    };
  };
  if (StreamReader(reader()).header().format.pixels() > most_pixels) return {};
  StreamDecoder decoder(reader(), options);
  std::vector<std::byte> frame(decoder.format().bytes());
  while (decoder.summary().frames < 16 && decoder.read(frame)) {
  }
  return decoder.summary();
}

/// Puts every checksum right, so that damage reaches what they guard.
inline std::string resealed(std::string stream) {
  std::size_t position = 4;
  std::size_t start = 0;
  std::uint32_t checksum = 0;
  const auto number = [&] {
    std::size_t value = 0;
    for (int shift = 0; shift < 35 && position < stream.size(); shift += 7) {
      value |= std::size_t{stream[position] & 127U} << shift;
      if ((stream[position++] & 128) == 0) break;
    }
    return value;
  };
  for (int i = 0; i < 6; ++i) number();
  for (;; start = position) {
    const std::size_t length = number() / 2;
    position += length;
    if (position + 4 > stream.size()) return stream;
    checksum =
        add_to_checksum(checksum, std::as_bytes(std::span(&stream[start], position - start)));
    for (int i = 0; i < 4; ++i) stream[position++] = static_cast<char>(checksum >> 8 * i);
  }
}

}  // namespace voxphys::physics::codec
