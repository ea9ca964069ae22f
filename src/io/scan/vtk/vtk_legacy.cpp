// The part of io/scan/vtk/vtk_volume.hpp that reads the legacy format.
#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "io/scan/data_sets.hpp"
#include "io/scan/raw/text_voxels.hpp"
#include "io/scan/vtk/vtk_volume.hpp"

namespace voxphys {
namespace {

constexpr std::array<std::pair<std::string_view, StoredType>, 10> kTypes{{
    {"unsigned_char", {VoxelType::kUint8}},
    {"char,signed_char", {VoxelType::kInt8}},
    {"unsigned_short", {VoxelType::kUint16}},
    {"short", {VoxelType::kInt16}},
    {"unsigned_int", {VoxelType::kUint32}},
    {"int,vtkidtype", {VoxelType::kInt32}},
    {"float", {VoxelType::kFloat32}},
    {"double", {VoxelType::kFloat64}},
    {"unsigned_long,vtktypeuint64", {VoxelType::kFloat64, Encoding::kUint64}},
    {"long,vtktypeint64", {VoxelType::kFloat64, Encoding::kInt64}},
}};

struct DataArray {
  std::string name;
  StoredType stored;
  /// As text, colours run from 0 to 1. VTK writes all scalars of one byte as colours.
  bool is_colour = false;
  bool on_cells = false;
  std::int64_t tuples = 0;
  std::int64_t offset = 0;
};

/// Walks through a file, and lists the arrays that have one value for each point or cell.
class Outline {
 public:
  explicit Outline(InputFile& file) : file_(file), words_(file) {
    words_.line();
    words_.line();
    const std::string encoding = keyword();
    binary = encoding == "binary";
    if ((!binary && encoding != "ascii") || keyword() != "dataset") corrupt("its first lines");
    if (const std::string kind = keyword(); kind != "structured_points") {
      refuse(file.path(), "holds a VTK {:.30}, not an image. Resample it to an image", kind);
    }
    for (std::string key; !(key = keyword()).empty();) read_entry(key);
  }

  bool binary;
  /// Lines for describe_vtk_image().
  std::string image;
  std::vector<DataArray> arrays;

 private:
  [[noreturn]] void corrupt(std::string_view where) const {
    refuse(file_.path(), "is truncated or corrupt at {:.40}", where);
  }

  std::string keyword() { return lower_case(words_.word()); }

  std::int64_t count_in(std::string_view word) const {
    const double count = parse_number(word).value_or(-1);
    if (count < 0 || count > 1e15 || count != std::floor(count)) corrupt(fmt::format("'{}'", word));
    return static_cast<std::int64_t>(count);
  }

  std::int64_t count() { return count_in(words_.word()); }

  void read_entry(const std::string& key) {
    if (key == "dimensions") {
      image += "extent=";
      for (int axis = 0; axis < 3; ++axis) image += fmt::format(" 0 {}", count() - 1);
      image += "\n";
    } else if (is_among(key, "extent,origin,spacing,aspect_ratio,direction")) {
      image += fmt::format("{}={}\n", key == "aspect_ratio" ? "spacing" : key, words_.line());
    } else if (key == "point_data" || key == "cell_data") {
      on_cells_ = key == "cell_data";
      tuples_ = count();
    } else if (key == "field") {
      read_field();
    } else if (key == "metadata") {
      skip_metadata();
    } else {
      read_attribute(key);
    }
  }

  void read_attribute(const std::string& key) {
    const std::string name(words_.word());
    if (key == "color_scalars") return read_array(name, "", count(), tuples_);
    if (key == "lookup_table") return read_array(name, "", 4, count());
    const std::string type = keyword();
    if (is_among(key, "vectors,normals")) return read_array(name, type, 3, tuples_);
    if (key == "tensors") return read_array(name, type, 9, tuples_);
    if (key != "scalars") corrupt(fmt::format("'{}'", key));
    const std::int64_t line_end = words_.offset();
    const std::string rest = words_.line();
    if (keyword() != "lookup_table") words_.seek(line_end);
    read_array(name, type, trimmed(rest).empty() ? 1 : count_in(rest), tuples_);
  }

  void read_field() {
    words_.word();
    for (std::int64_t left = count(); left > 0; --left) {
      std::string name(words_.word());
      if (name == "METADATA") {
        skip_metadata();
        name = words_.word();
      }
      const std::int64_t components = count();
      const std::int64_t tuples = count();
      read_array(name, keyword(), components, tuples);
    }
  }

  /// It ends with an empty line.
  void skip_metadata() {
    words_.line();
    while (!trimmed(words_.line()).empty()) {
    }
  }

  /// The values start on the next line. Colours have no type.
  void read_array(const std::string& name, const std::string& type, std::int64_t components,
                  std::int64_t tuples) {
    const auto* found = std::ranges::find_if(
        kTypes, [&](auto& each) { return type.empty() || is_among(type, each.first); });
    if (found == kTypes.end()) {
      refuse(file_.path(), "its array '{:.40}' is of type '{:.20}'. Save it without that array",
             name, type);
    }
    words_.line();
    const std::int64_t start = words_.offset();
    if (components == 1 && tuples == tuples_ && name != "vtkGhostType") {
      arrays.push_back({name, found->second, type.empty(), on_cells_, tuples, start});
    }
    const std::int64_t least_bytes = binary ? voxel_bytes(found->second.type) : 1;
    if (1.0 * least_bytes * components * tuples > file_.capacity() - start) corrupt(name);
    if (binary) return words_.seek(start + least_bytes * (components * tuples));
    for (std::int64_t i = 0; i < components * tuples; ++i) {
      if (words_.word().empty()) corrupt(name);
    }
  }

  InputFile& file_;
  WordReader words_;
  bool on_cells_ = false;
  std::int64_t tuples_ = -1;
};

}  // namespace

bool is_legacy_vtk(std::string_view head) {
  return lower_case(without_bom(head)).starts_with("# vtk datafile");
}

std::unique_ptr<VolumeSource> open_legacy_vtk(const Path& path, const ReadOptions& options) {
  auto file = std::make_unique<InputFile>(path);
  const Outline outline(*file);
  std::vector<std::string> names;
  names.reserve(outline.arrays.size());
  for (const DataArray& array : outline.arrays) names.push_back(array.name);
  const DataArray& array = outline.arrays[choose_data_set(path, names, options)];
  const VolumeInfo info =
      describe_vtk_image({path, outline.image, '='}, array.stored.type, array.on_cells);
  if (info.geometry.voxels() != array.tuples) {
    refuse(path, "is corrupt: it has {} values for {} voxels", array.tuples,
           info.geometry.voxels());
  }
  if (outline.binary) {
    return open_raw(std::move(file), info, {array.offset, true, array.stored.encoding});
  }
  return open_text_voxels(std::move(file), info, array.offset, array.is_colour ? UINT8_MAX : 1);
}

}  // namespace voxphys
