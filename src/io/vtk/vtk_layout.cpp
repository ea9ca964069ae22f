#include "io/vtk/vtk_layout.hpp"

#include <algorithm>

#include "core/markup.hpp"

namespace voxphys {

VtkLayout::VtkLayout(std::int64_t points, std::int64_t cells)
    : VtkLayout("UnstructuredGrid", "",
                fmt::format(R"( NumberOfPoints="{}" NumberOfCells="{}")", points, cells)) {}

VtkLayout::VtkLayout(std::string_view type, std::string_view whole, std::string_view piece)
    : type_(type),
      xml_(fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="{0}" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<{0}{1}>
<Piece{2}>
)",
                       type, whole, piece)) {}

void VtkLayout::section(std::string_view name) {
  end_section();
  section_ = name;
  xml_ += fmt::format("<{}>\n", name);
}

void VtkLayout::end_section() {
  if (!section_.empty()) xml_ += fmt::format("</{}>\n", section_);
}

void VtkLayout::array(std::string_view type, std::string_view name,
                      const std::vector<std::string>& components, std::int64_t bytes) {
  xml_ += fmt::format(R"(<DataArray type="{}" Name="{}" NumberOfComponents="{}")", type,
                      escaped(name), std::max<std::size_t>(components.size(), 1));
  for (std::size_t i = 0; i < components.size(); ++i) {
    xml_ += fmt::format(R"( ComponentName{}="{}")", i, escaped(components[i]));
  }
  xml_ += fmt::format(" format=\"appended\" offset=\"{}\"/>\n", end_);
  lengths_.push_back(bytes);
  end_ += sizeof(std::int64_t) + bytes;
}

std::vector<std::int64_t> VtkLayout::write(OutputFile& file) {
  end_section();
  file.write_text(xml_ + "</Piece>\n</" + type_ + ">\n<AppendedData encoding=\"raw\">\n_");
  std::int64_t at = file.appended();
  std::vector<std::int64_t> starts;
  for (const std::int64_t& bytes : lengths_) {
    file.write_at(at, std::as_bytes(std::span(&bytes, 1)));
    starts.push_back(at + sizeof(bytes));
    at = starts.back() + bytes;
  }
  constexpr std::string_view kEnd = "\n</AppendedData>\n</VTKFile>\n";
  file.write_at(at, std::as_bytes(std::span(kEnd)));
  return starts;
}

}  // namespace voxphys
