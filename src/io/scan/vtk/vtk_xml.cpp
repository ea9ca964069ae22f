// The part of io/scan/vtk/vtk_volume.hpp that reads the XML format.
#include <algorithm>
#include <pugixml.hpp>

#include "core/memory.hpp"
#include "core/text.hpp"
#include "io/scan/data_sets.hpp"
#include "io/scan/header.hpp"
#include "io/scan/raw/text_voxels.hpp"
#include "io/scan/vtk/vtk_binary.hpp"
#include "io/scan/vtk/vtk_volume.hpp"

namespace voxphys {
namespace {

/// The XML of a file. Appended data are no XML, so the text ends before them.
struct Markup {
  explicit Markup(InputFile& file) {
    constexpr std::int64_t kStep = 1 << 16;
    constexpr std::string_view kTag = "<AppendedData";
    std::size_t tag = std::string::npos;
    std::size_t mark = std::string::npos;
    while (mark == std::string::npos && std::ssize(text) < file.capacity()) {
      const std::size_t seen = text.size();
      if (seen == kStep) {
        require_memory(2.0 * file.capacity(), "Reading a .vti file with inline data",
                       "Save it with its data appended.");
      }
      text += file.block(seen, std::min<std::int64_t>(kStep, file.capacity() - seen));
      if (tag == std::string::npos) tag = text.find(kTag, seen - std::min(seen, kTag.size()));
      if (tag != std::string::npos) mark = text.find('_', std::max(tag, seen));
    }
    if (mark != std::string::npos) {
      appended = static_cast<std::int64_t>(mark) + 1;
      text.resize(mark);
      text += "</AppendedData></VTKFile>";
    }
    // In place and with line ends as they are, so that a text's address gives its offset.
    const auto parsed = document.load_buffer_inplace(text.data(), text.size(), pugi::parse_escapes,
                                                     pugi::encoding_utf8);
    if (!parsed) refuse(file.path(), "is truncated or corrupt: {}", parsed.description());
  }

  std::string text;
  pugi::xml_document document;
  /// Where appended data start, or -1.
  std::int64_t appended = -1;
};

HeaderFields attributes_of(const Path& path, std::initializer_list<pugi::xml_node> nodes) {
  std::string lines;
  for (const pugi::xml_node node : nodes) {
    for (const pugi::xml_attribute attribute : node.attributes()) {
      std::string line = fmt::format("{}={}", attribute.name(), attribute.value());
      std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\r'; }, ' ');
      lines += line + "\n";
    }
  }
  return {path, lines, '='};
}

StoredType stored_type(const HeaderFields& array) {
  const std::string name = array.word("type");
  if (name == "int64") return {VoxelType::kFloat64, Encoding::kInt64};
  if (name == "uint64") return {VoxelType::kFloat64, Encoding::kUint64};
  const auto* found = std::ranges::find(kTypeNames, name);
  if (found == kTypeNames.end()) array.reject("type", "a type of grey values, such as Int16");
  return {static_cast<VoxelType>(found - kTypeNames.begin())};
}

pugi::xml_node choose_array(const Path& path, pugi::xml_node piece, const ReadOptions& options) {
  std::vector<pugi::xml_node> arrays;
  std::vector<std::string> names;
  for (const char* section : {"PointData", "CellData"}) {
    for (const pugi::xml_node array : piece.child(section).children("DataArray")) {
      const std::string name = array.attribute("Name").value();
      if (array.attribute("NumberOfComponents").as_int(1) != 1 || name == "vtkGhostType") continue;
      arrays.push_back(array);
      names.push_back(name);
    }
  }
  return arrays[choose_data_set(path, names, options)];
}

/// Where the array's values start in the file.
std::int64_t start_of(const Markup& markup, pugi::xml_node node, const HeaderFields& array) {
  if (array.word("format") == "appended") {
    if (markup.appended < 0) refuse(array.path(), "is truncated: it lacks its appended data");
    return markup.appended + array.whole_numbers("offset", 1)[0];
  }
  if (!is_among(array.word("format"), "ascii,binary")) {
    array.reject("format", "ascii, binary or appended");
  }
  const std::string_view values = trimmed(node.child_value());
  if (values.empty()) refuse(array.path(), "is corrupt: its array is empty");
  return values.data() - markup.text.data();
}

}  // namespace

bool is_xml_vtk(std::string_view head) {
  return trimmed(without_bom(head)).starts_with('<') && head.find("<VTKFile") != head.npos;
}

std::unique_ptr<VolumeSource> open_xml_vtk(const Path& path, const ReadOptions& options) {
  auto file = std::make_unique<InputFile>(path);
  const Markup markup(*file);
  const pugi::xml_node root = markup.document.child("VTKFile");
  const HeaderFields whole = attributes_of(path, {root});
  const pugi::xml_node piece = root.child("ImageData").child("Piece");
  if (piece.empty()) {
    refuse(path, "holds a VTK {:.30}, not an image in one file. Save it as .vti",
           whole.text("type"));
  }
  if (!piece.next_sibling("Piece").empty()) refuse(path, "has several pieces. Save it as one");
  const pugi::xml_node node = choose_array(path, piece, options);
  const HeaderFields array = attributes_of(path, {node});
  const StoredType stored = stored_type(array);
  const bool on_cells = std::string_view(node.parent().name()) == "CellData";
  const VolumeInfo info =
      describe_vtk_image(attributes_of(path, {piece.parent(), piece}), stored.type, on_cells);
  const std::int64_t start = start_of(markup, node, array);
  if (array.word("format") == "ascii") return open_text_voxels(std::move(file), info, start);

  const std::string compressor = whole.text("compressor");
  if (!compressor.empty() && compressor != "vtkZLibDataCompressor") {
    refuse(path, "is compressed by {:.40}. Save it with ZLib or no compressor", compressor);
  }
  const HeaderFields appended = attributes_of(path, {root.child("AppendedData")});
  const VtkBinary form{
      .offset = start,
      .base64 = array.word("format") == "binary" || appended.word("encoding") == "base64",
      .zlib = !compressor.empty(),
      .big_endian = whole.word("byte_order") == "bigendian",
      .width = whole.word("header_type") == "uint64" ? 8 : 4};
  auto bytes = open_vtk_binary(std::move(file), form);
  if (bytes->capacity() != volume_bytes(path, info)) {
    refuse(path, "is corrupt: its array has {} bytes, but its extent needs {}", bytes->capacity(),
           volume_bytes(path, info));
  }
  return open_raw(std::move(bytes), info, {0, form.big_endian, stored.encoding});
}

}  // namespace voxphys
