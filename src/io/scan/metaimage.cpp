#include "io/scan/metaimage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "image/convert.hpp"
#include "io/file/gzip.hpp"
#include "io/scan/header.hpp"
#include "io/scan/raw/data_files.hpp"
#include "io/scan/raw/text_voxels.hpp"
#include "io/scan/stated_grid.hpp"

namespace voxphys {
namespace {

/// It starts in the order of VoxelType.
constexpr std::array<std::pair<std::string_view, StoredType>, 12> kTypes{{
    {"MET_UCHAR", {VoxelType::kUint8}},
    {"MET_CHAR", {VoxelType::kInt8}},
    {"MET_USHORT", {VoxelType::kUint16}},
    {"MET_SHORT", {VoxelType::kInt16}},
    {"MET_UINT", {VoxelType::kUint32}},
    {"MET_INT", {VoxelType::kInt32}},
    {"MET_FLOAT", {VoxelType::kFloat32}},
    {"MET_DOUBLE", {VoxelType::kFloat64}},
    {"MET_ULONG", {VoxelType::kUint32}},
    {"MET_LONG", {VoxelType::kInt32}},
    {"MET_ULONG_LONG", {VoxelType::kFloat64, Encoding::kUint64}},
    {"MET_LONG_LONG", {VoxelType::kFloat64, Encoding::kInt64}},
}};

StoredType stored_type(const HeaderFields& fields) {
  for (const auto& [name, type] : kTypes) {
    if (lower_case(name) == fields.word("ElementType")) return type;
  }
  fields.reject("ElementType", "a type of grey values, such as MET_SHORT");
}

bool flag(const HeaderFields& fields, std::string_view key, bool if_absent) {
  if (!fields.has(key)) return if_absent;
  const std::string word = fields.word(key);
  if (word == "true" || word == "1") return true;
  if (word == "false" || word == "0") return false;
  fields.reject(key, "True or False");
}

/// The first of these synonyms that the header has, or else the last.
std::string_view first_of(const HeaderFields& fields,
                          std::initializer_list<std::string_view> keys) {
  return *std::find_if(keys.begin(), keys.end() - 1, [&](auto key) { return fields.has(key); });
}

void read_grid(const HeaderFields& fields, std::size_t axes, StatedGrid& grid) {
  const auto origin = first_of(fields, {"Offset", "Position", "Origin"});
  const auto matrix = first_of(fields, {"TransformMatrix", "Rotation", "Orientation"});
  const auto spacing = first_of(fields, {"ElementSpacing", "ElementSize"});
  if (axes < 3) return;
  if (fields.has(matrix)) {
    const std::vector<double> rows = fields.numbers(matrix, axes * axes);
    grid.directions = {triple(rows), triple(rows, axes), triple(rows, 2 * axes)};
  }
  grid.unit = length_unit(fields, "DistanceUnits");
  if (fields.has(origin)) grid.origin = triple(fields.numbers(origin, axes));
  if (fields.has(spacing)) grid.spacing = triple(fields.numbers(spacing, axes));
}

LinearMap intensity_function(const HeaderFields& fields) {
  const auto number = [&](std::string_view key, double if_absent) {
    return fields.has(key) ? fields.numbers(key, 1)[0] : if_absent;
  };
  const LinearMap map{number("ElementToIntensityFunctionSlope", 1),
                      number("ElementToIntensityFunctionOffset", 0)};
  if (map.slope == 0) fields.reject("ElementToIntensityFunctionSlope", "other than 0");
  return map;
}

std::unique_ptr<VolumeSource> open_voxels(const HeaderFields& fields, const Path& path,
                                          std::int64_t start, const VolumeInfo& info) {
  auto file = std::make_unique<InputFile>(path);
  if (!flag(fields, "BinaryData", true)) return open_text_voxels(std::move(file), info, start);
  const auto order = first_of(fields, {"BinaryDataByteOrderMSB", "ElementByteOrderMSB"});
  RawLayout layout{0, flag(fields, order, false), stored_type(fields).encoding};
  if (flag(fields, "CompressedData", false)) {
    return open_raw(inflated(std::move(file), start), info, layout);
  }
  layout.offset = start;
  return open_raw(std::move(file), info, layout);
}

/// The header ends with the line that says where the voxels are.
std::size_t header_length(const Path& path, std::string_view head) {
  const std::size_t last_line = lower_case(head).find("elementdatafile");
  if (last_line == std::string::npos) refuse(path, "its header lacks 'ElementDataFile'");
  return std::min(head.find('\n', last_line), head.size() - 1) + 1;
}

}  // namespace

bool is_metaimage(std::string_view head) {
  return HeaderFields({}, head, '=').has("NDims");
}

std::unique_ptr<VolumeSource> open_metaimage(const Path& path) {
  const std::string head = InputFile(path).head(kLongestTextHeader);
  const std::size_t length = header_length(path, head);
  const HeaderFields fields(path, head.substr(0, length), '=');
  if (fields.has("ObjectType") && fields.word("ObjectType") != "image") {
    fields.reject("ObjectType", "Image");
  }
  const std::int64_t axes = fields.whole_number("NDims", 0);
  if (axes < 1 || axes > 10) fields.reject("NDims", "1 to 10");
  if (fields.whole_number("ElementNumberOfChannels", 1) != 1) {
    fields.reject("ElementNumberOfChannels", "1. Save the one channel to use");
  }
  VolumeInfo info;
  info.format = "MetaImage";
  info.type = stored_type(fields).type;
  info.geometry.shape = shape_of(path, fields.whole_numbers("DimSize", axes));
  set_grid(path, info, [&](StatedGrid& grid) { read_grid(fields, axes, grid); });

  const bool local = fields.word("ElementDataFile") == "local";
  std::int64_t start = fields.whole_number("HeaderSize", 0);
  if (start == 0 && local) start = static_cast<std::int64_t>(length);
  auto source = open_parts(
      path, local ? std::vector{path} : data_files(fields, "ElementDataFile", head.substr(length)),
      info, [fields, start](const Path& file, const VolumeInfo& part) {
        return open_voxels(fields, file, start, part);
      });
  return rescaled(std::move(source), intensity_function(fields));
}

std::unique_ptr<VolumeSink> create_metaimage(const Path& path, const VolumeInfo& info) {
  const Geometry& geometry = info.geometry;
  const auto spaced = [](const auto& values) { return fmt::format("{}", fmt::join(values, " ")); };
  const KnownFacts known(info);
  std::string header =
      "ObjectType = Image\nNDims = 3\nBinaryData = True\nBinaryDataByteOrderMSB = False\n"
      "CompressedData = False\n";
  if (known.axes) {
    header += fmt::format("TransformMatrix = {} {} {}\n", spaced(geometry.axes[0]),
                          spaced(geometry.axes[1]), spaced(geometry.axes[2]));
  }
  if (known.origin) header += fmt::format("Offset = {}\n", spaced(geometry.origin));
  if (info.has_voxel_size() || geometry.voxel_size == Vector3{1, 1, 1}) {
    header += fmt::format("ElementSpacing = {}\n", spaced(geometry.sides()));
  }
  if (known.unit) header += "DistanceUnits = mm\n";
  header += fmt::format("DimSize = {}\nElementType = {}\nElementDataFile = LOCAL\n",
                        spaced(geometry.shape), kTypes[static_cast<std::size_t>(info.type)].first);
  auto file = std::make_unique<OutputFile>(path);
  file->write_text(header);
  return create_raw(std::move(file), info);
}

}  // namespace voxphys
