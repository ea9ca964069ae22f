#include "io/scan/nrrd/nrrd.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "image/convert.hpp"
#include "image/vector3.hpp"
#include "io/file/gzip.hpp"
#include "io/scan/data_sets.hpp"
#include "io/scan/header.hpp"
#include "io/scan/nrrd/nrrd_space.hpp"
#include "io/scan/nrrd/segments.hpp"
#include "io/scan/raw/data_files.hpp"
#include "io/scan/raw/text_voxels.hpp"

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

StoredType stored_type(const HeaderFields& fields) {
  const std::string name = fields.word("type");
  for (const auto& [spellings, type] : kTypes) {
    if (is_among(name, spellings)) return type;
  }
  fields.reject("type", "a type of grey values, such as short");
}

struct Header {
  /// The lines of the form field: value.
  std::string fields;
  /// The lines of the form key:=value, which programs add.
  std::string pairs;
  std::string comments;
  /// The lines after "data file: LIST".
  std::string list;
  /// Where attached voxels start: after the first empty line.
  std::int64_t end = 0;
};

Header read_header(const Path& path) {
  const std::string head = InputFile(path).head(kLongestTextHeader);
  Header header;
  bool listing = false;
  for (std::string_view rest = head; !rest.empty();) {
    std::size_t last = std::min(rest.find_first_of("\r\n"), rest.size() - 1);
    if (rest.substr(last).starts_with("\r\n")) ++last;
    const std::string_view line = rest.substr(0, last + 1);
    rest.remove_prefix(line.size());
    header.end += std::ssize(line);
    if (trimmed(line).empty()) return header;
    if (listing) {
      header.list += line;
    } else if (line[0] == '#') {
      header.comments += line;
    } else if (line.find(":=") != std::string_view::npos) {
      header.pairs += line;
    } else {
      header.fields += line;
      listing = is_file_list(HeaderFields(path, line, ':').text("data file"));
    }
  }
  if (header.end == kLongestTextHeader) refuse(path, "its header does not end within 1 MB");
  return header;
}

/// Whole numbers may stand for equal parts of the range from 'old min' to 'old max'. Teem maps them
/// back on request and ITK never does, so the user says which values are meant.
LinearMap original_values(const HeaderFields& fields, VoxelType type, const ReadOptions& options) {
  const auto low = fields.number("old min");
  const auto high = fields.number("old max");
  if (!low || !high || type >= VoxelType::kFloat32) {
    refuse_data_set(fields.path(), options);
    return {};
  }
  if (options.data_set == "stored") return {};
  if (options.data_set != "original") {
    refuse(fields.path(),
           "its values were quantised from the range {} to {} ('old min' and 'old max'). Give "
           "`data_set` stored, or `data_set` original for values in that range",
           *low, *high);
  }
  const double levels = std::ldexp(1, 8 * static_cast<int>(voxel_bytes(type)));
  const bool is_signed = visit_type(type, []<class T>(T /*voxel*/) { return std::is_signed_v<T>; });
  const double slope = (*high - *low) / levels;
  return {slope, *low + slope * (0.5 + (is_signed ? levels / 2 : 0))};
}

std::int64_t skip_lines(const HeaderFields& fields, InputFile& file, std::int64_t start) {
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

std::unique_ptr<VolumeSource> open_voxels(const HeaderFields& fields, const Path& path,
                                          std::int64_t header_end, const VolumeInfo& info) {
  auto file = std::make_unique<InputFile>(path);
  const std::int64_t start = skip_lines(fields, *file, header_end);
  RawLayout layout{fields.whole_number("byte skip", 0), fields.word("endian") == "big",
                   stored_type(fields).encoding};
  const std::string encoding = fields.word("encoding");
  if (!is_among(encoding, "raw,gzip,gz,ascii,text,txt")) {
    fields.reject("encoding", "text, raw or gzip. Save it as one of these");
  }
  if (layout.offset < 0 && encoding != "raw") fields.reject("byte skip", "0 or more unless raw");
  if (is_among(encoding, "ascii,text,txt")) {
    return open_text_voxels(std::move(file), info, start + layout.offset);
  }
  if (voxel_bytes(info.type) > 1 && !is_among(fields.word("endian"), "little,big")) {
    fields.reject("endian", "little or big");
  }
  if (encoding != "raw") return open_raw(inflated(std::move(file), start), info, layout);
  if (layout.offset >= 0) layout.offset += start;
  return open_raw(std::move(file), info, layout);
}

std::unique_ptr<VolumeSource> open_all_voxels(const Header& header, const HeaderFields& fields,
                                              const VolumeInfo& info) {
  if (!fields.has("data file")) return open_voxels(fields, fields.path(), header.end, info);
  return open_parts(fields.path(), data_files(fields, "data file", header.list), info,
                    [fields](const Path& file, const VolumeInfo& part) {
                      return open_voxels(fields, file, 0, part);
                    });
}

}  // namespace

bool is_nrrd(std::string_view head) {
  return without_bom(head).starts_with("NRRD");
}

std::unique_ptr<VolumeSource> open_nrrd(const Path& path, const ReadOptions& options) {
  const Header header = read_header(path);
  const HeaderFields fields(path, header.fields, ':');
  const std::vector<Segment> segments = read_segments({path, header.pairs, '='});
  const NrrdAxes axes = nrrd_axes(fields, !segments.empty());
  VolumeInfo info;
  info.format = "NRRD";
  info.type = stored_type(fields).type;
  info.geometry.shape = axes.shape();
  volume_bytes(path, info);
  set_grid(path, info, [&](StatedGrid& grid) { read_nrrd_grid(fields, axes, grid); });
  withdraw_fillers(info, header.comments);
  const LinearMap map = original_values(fields, info.type, options);
  if (axes.layers == 1) {
    for (const Segment& each : segments) info.label_names.emplace_back(each.name, each.label);
    return rescaled(open_all_voxels(header, fields, info), map);
  }
  if (axes.layers > std::ssize(segments)) refuse(path, "has more layers than segments");
  VolumeInfo layers = info;
  layers.geometry.shape[0] *= axes.layers;
  return chosen_segments(path, open_all_voxels(header, fields, layers), info, segments,
                         options.labels);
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
