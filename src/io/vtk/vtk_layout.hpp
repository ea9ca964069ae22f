// VTK's XML format for unstructured grids and images, with appended raw data. Every array's length
// is known from the start, and so is its place in the file:
//
//   [XML]_[bytes][points] [bytes][connectivity] [bytes][offsets] [bytes][types] [bytes][field]...
#pragma once

#include <vector>

#include "io/file/file.hpp"

namespace voxphys {

/// Declares arrays, and gives each its place after the ones before it.
class VtkLayout {
 public:
  VtkLayout(std::int64_t points, std::int64_t cells);
  /// `type` is such as "ImageData". The others are the attributes of its element and of its piece.
  VtkLayout(std::string_view type, std::string_view whole, std::string_view piece);

  /// Ends the last section, and starts one such as "Points", "Cells" or "CellData".
  void section(std::string_view name);
  /// `type` is VTK's name, such as "Float32". `components` is empty for a scalar.
  void array(std::string_view type, std::string_view name,
             const std::vector<std::string>& components, std::int64_t bytes);

  /// Writes all but the arrays' values, and returns where those start.
  std::vector<std::int64_t> write(OutputFile& file);

 private:
  void end_section();

  std::string type_;
  std::string xml_;
  std::string section_;
  std::vector<std::int64_t> lengths_;
  std::int64_t end_ = 0;
};

}  // namespace voxphys
