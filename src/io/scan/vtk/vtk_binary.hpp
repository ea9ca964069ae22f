// The binary data of an array in VTK's XML formats. It is a length and the bytes or, compressed,
//   | blocks | size of a block | size of the last | packed size of each ... | the blocks ... |
// In base64 the table and the blocks are encoded separately.
#pragma once

#include <memory>

#include "io/file/file.hpp"

namespace voxphys {

struct VtkBinary {
  std::int64_t offset = 0;
  bool base64 = false;
  bool zlib = false;
  bool big_endian = false;
  /// The bytes in each length and count: 4 or 8.
  std::int64_t width = 4;
};

/// The array's own bytes. The capacity is their exact number.
std::unique_ptr<ByteSource> open_vtk_binary(std::unique_ptr<InputFile> file, const VtkBinary& form);

}  // namespace voxphys
