// ISA-L's CRC-32, whose library is not installed for the other architecture.
#include <isa-l/crc.h>

#include <cstdint>

std::uint32_t crc32_gzip_refl(std::uint32_t crc, const unsigned char* bytes, std::uint64_t count) {
  crc = ~crc;
  for (std::uint64_t i = 0; i < count; ++i) {
    crc ^= bytes[i];
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xEDB88320;
  }
  return ~crc;
}
