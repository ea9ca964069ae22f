#include "io/nrrd.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "image/vector3.hpp"
#include "io/fields.hpp"
#include "io/gzip.hpp"
#include "io/header.hpp"
#include "io/raw.hpp"

namespace voxphys {
namespace {

/// It starts in the order of VoxelType, and each entry with the spelling that is written.
constexpr std::array<std::pair<std::string_view, StoredType>, 10> kTypes{{
    {"uint8,uint8_t,uchar,unsigned char", {VoxelType::kUint8}},
    {"int8,int8_t,signed char", {VoxelType::kInt8}},
    {"uint16,uint16_t,ushort,unsigned short,unsigned short int", {VoxelType::kUint16}},
    {"int16,int16_t,short,short int,signed short,signed short int", {VoxelType::kInt16}},
    {"uint32,uint32_t,uint,unsigned int", {VoxelType::kUint32}},
    {"int32,int32_t,int,signed int", {VoxelType::kInt32}},
    {"float", {VoxelType::kFloat32}},
    {"double", {VoxelType::kFloat64}},
    {"uint64,uint64_t,ulonglong,unsigned long long,unsigned long long int",
     {VoxelType::kFloat64, Encoding::kUint64}},
    {"int64,int64_t,longlong,long long,long long int,signed long long,signed long long int",
     {VoxelType::kFloat64, Encoding::kInt64}},
}};

StoredType stored_type(const Fields& fields) {
  const std::string name = fields.word("type");
  for (const auto& [spellings, type] : kTypes) {
    if (is_among(name, spellings)) return type;
  }
  fields.reject("type", "a type of grey values, such as short");
}

struct Header {
  /// Without comments, and without the pairs of the form key:=value that programs add.
  std::string lines;
  std::string comments;
  /// Where attached voxels start: after the first empty line.
  std::int64_t end = 0;
};

Header read_header(InputFile& file) {
  const std::string head = file.head(kLongestTextHeader);
  Header header;
  for (std::string_view rest = head; !rest.empty();) {
    std::size_t last = std::min(rest.find_first_of("\r\n"), rest.size() - 1);
    if (rest.substr(last).starts_with("\r\n")) ++last;
    const std::string_view line = rest.substr(0, last + 1);
    rest.remove_prefix(line.size());
    header.end += std::ssize(line);
    if (trimmed(line).empty()) break;
    if (line[0] == '#') header.comments += line;
    if (line[0] != '#' && line.find(":=") == std::string_view::npos) header.lines += line;
  }
  return header;
}

/// The one unit of all three axes. Without any it is empty.
std::optional<double> unit_in_mm(const Fields& fields, std::string_view key) {
  const std::string text = fields.text(key);
  const std::vector<std::string_view> names = split(text, "\" ");
  if (names.empty() || is_among(lower_case(names[0]), "pixel,pixels")) return std::nullopt;
  const auto unit = millimetres_in(names[0]);
  for (const std::string_view name : names) {
    if (!unit || millimetres_in(name) != unit) fields.reject(key, "one unit of length");
  }
  return unit;
}

void read_geometry(const Fields& fields, VolumeInfo& info) {
  if (!fields.has("space directions")) {
    if (!fields.has("spacings") || fields.word("spacings").find("nan") != std::string::npos) return;
    return set_voxel_size(info, triple(fields.numbers("spacings", 3)), unit_in_mm(fields, "units"));
  }
  const std::string space = fields.word("space");
  const auto to_lps = [&](Vector3 point) {
    if (is_among(space, "ras,right-anterior-superior")) return flip_ras(point);
    if (is_among(space, "las,left-anterior-superior")) point[1] = 0 - point[1];
    return point;
  };
  const std::vector<double> numbers = fields.numbers("space directions", 9);
  const std::array steps{to_lps(triple(numbers)), to_lps(triple(numbers, 3)),
                         to_lps(triple(numbers, 6))};
  const bool placed = fields.has("space origin");
  set_placement(fields.path(), info,
                placed ? to_lps(triple(fields.numbers("space origin", 3))) : Vector3{}, steps);
  info.positioned = placed;
  set_voxel_size(info, {length(steps[0]), length(steps[1]), length(steps[2])},
                 unit_in_mm(fields, "space units"));
}

VolumeInfo describe(const Fields& fields, VoxelType type) {
  const std::int64_t axes = fields.whole_number("dimension", 0);
  if (axes < 1 || axes > 16) fields.reject("dimension", "1 to 16");
  VolumeInfo info;
  info.format = "NRRD";
  info.type = type;
  info.geometry.shape = shape_of(fields.path(), fields.whole_numbers("sizes", axes));
  const std::string kinds = fields.word("kinds");
  for (const std::string_view kind : split(kinds, " \t")) {
    if (axes <= 3 && !is_among(kind, "???,domain,space,none")) fields.reject("kinds", "spatial");
  }
  if (axes == 3) read_geometry(fields, info);
  return info;
}

std::int64_t skip_lines(const Fields& fields, InputFile& file, std::int64_t start) {
  const std::int64_t count = fields.whole_number("line skip", 0);
  if (count == 0) return start;
  const std::string text = file.block(start, std::min(kLongestTextHeader, file.capacity() - start));
  std::size_t at = 0;
  for (std::int64_t line = 0; line < count; ++line) {
    at = text.find('\n', at) + 1;
    if (at == 0) fields.reject("line skip", "no more than the lines that there are");
  }
  return start + static_cast<std::int64_t>(at);
}

}  // namespace

bool is_nrrd(std::string_view head) {
  return without_bom(head).starts_with("NRRD");
}

std::unique_ptr<VolumeSource> open_nrrd(const Path& path) {
  auto file = std::make_unique<InputFile>(path);
  const Header header = read_header(*file);
  const Fields fields(path, header.lines, ':');
  const StoredType stored = stored_type(fields);
  VolumeInfo info = describe(fields, stored.type);
  withdraw_fillers(info, header.comments);
  if (voxel_bytes(info.type) > 1 && !is_among(fields.word("endian"), "little,big")) {
    fields.reject("endian", "little or big");
  }
  const bool detached = fields.has("data file");
  if (detached) file = open_data_file(fields, "data file");
  const std::int64_t start = skip_lines(fields, *file, detached ? 0 : header.end);
  RawLayout layout{fields.whole_number("byte skip", 0), fields.word("endian") == "big",
                   stored.encoding};
  if (is_among(fields.word("encoding"), "gzip,gz")) {
    if (layout.offset < 0) fields.reject("byte skip", "0 or more for gzipped voxels");
    return open_raw(inflated(std::move(file), start), info, layout);
  }
  if (fields.word("encoding") != "raw") fields.reject("encoding", "raw or gzip");
  if (layout.offset >= 0) layout.offset += start;
  return open_raw(std::move(file), info, layout);
}

std::unique_ptr<VolumeSink> create_nrrd(const Path& path, const VolumeInfo& info) {
  const Geometry& geometry = info.geometry;
  const auto vector = [](const Vector3& v) { return fmt::format("({})", fmt::join(v, ",")); };
  const Vector3 size = geometry.sides();
  const KnownFacts known(info);
  std::string facts;
  if (known.origin) facts += fmt::format("space origin: {}\n", vector(geometry.origin));
  if (known.unit) facts += "space units: \"mm\" \"mm\" \"mm\"\n";
  if (!known.axes) facts += fmt::format("# {}\n", kAxesUnknown);
  auto file = std::make_unique<OutputFile>(path);
  file->write_text(fmt::format(
      "NRRD0004\ntype: {}\ndimension: 3\nspace: left-posterior-superior\nsizes: {}\n"
      "space directions: {} {} {}\nkinds: domain domain domain\nendian: little\nencoding: gzip\n"
      "{}\n",
      split(kTypes[static_cast<std::size_t>(info.type)].first, ",")[0],
      fmt::join(geometry.shape, " "), vector(size[0] * geometry.axes[0]),
      vector(size[1] * geometry.axes[1]), vector(size[2] * geometry.axes[2]), facts));
  return create_raw(gzipped(std::move(file)), info);
}

}  // namespace voxphys
