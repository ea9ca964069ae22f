#include "io/scan/scanco/aim.hpp"

#include <algorithm>
#include <cmath>

#include "image/alignment.hpp"
#include "image/statistics.hpp"
#include "io/file/file.hpp"
#include "io/file/header_fields.hpp"
#include "io/scan/grid_comment.hpp"
#include "io/scan/header.hpp"
#include "io/scan/raw/raw.hpp"
#include "io/scan/scanco/aim_packing.hpp"
#include "io/scan/scanco/scanco_log.hpp"
#include "io/scan/scanco/vax.hpp"

namespace voxphys {
namespace {

/// A comment in the log of a file whose voxels do not run along Scanco's axes.
constexpr std::string_view kAxesLeftOut = "! The orientation of the source was left out.\n";

constexpr std::string_view kSignature030("AIMDATA_V030   \0", 16);

/// Where a version keeps the fields of its image header.
struct Layout {
  std::string_view name;
  /// The bytes in a length or an index.
  int width;
  int header_bytes;
  int type, pos, dim, margin, size;
};

constexpr Layout k010{"010", 4, 92, 16, 56, 20, 32, 68};
constexpr Layout k020{"020", 4, 140, 20, 24, 36, 48, 108};
constexpr Layout k030{"030", 8, 224, 12, 16, 40, 64, 184};

constexpr std::int32_t kTwoValueRuns = 0x00150001;
constexpr std::int32_t kValueRuns = 0x00080002;
constexpr std::int32_t kBitCells = 0x00060001;

/// The first code of each type is the one that is written.
constexpr std::array<std::pair<std::int32_t, StoredType>, 11> kTypes{{
    {0x00010001, {VoxelType::kInt8}},
    {0x00020002, {VoxelType::kInt16}},
    {0x00030004, {VoxelType::kInt32}},
    {0x00160001, {VoxelType::kUint8}},
    {0x000d0001, {VoxelType::kUint8}},
    {0x00170002, {VoxelType::kUint16}},
    {0x001a0004, {VoxelType::kFloat32}},
    {0x00040004, {VoxelType::kFloat32, Encoding::kVaxFloat}},
    {kTwoValueRuns, {VoxelType::kInt8}},
    {kValueRuns, {VoxelType::kInt8}},
    {kBitCells, {VoxelType::kInt8}},
}};

std::int64_t integer_at(std::string_view bytes, int offset, int width) {
  return width == 4 ? load_at<std::int32_t>(bytes, offset) : load_at<std::int64_t>(bytes, offset);
}

Index3 triple_at(std::string_view bytes, int offset, int width) {
  return {integer_at(bytes, offset, width), integer_at(bytes, offset + width, width),
          integer_at(bytes, offset + 2 * width, width)};
}

/// An AIM's blocks, with the voxels left in the file.
struct Blocks {
  Layout layout;
  std::string header;
  std::string log;
  std::int64_t data_offset;
  std::int64_t data_bytes;
};

Blocks read_blocks(InputFile& file) {
  const bool wide = file.head(16) == kSignature030;
  const int width = wide ? 8 : 4;
  // The table has four entries, or five where it names associated data.
  const std::int64_t shortest_table = std::int64_t{4} * width;
  const std::string table = file.block(wide ? 16 : 0, shortest_table);
  const auto entry = [&](int i) { return integer_at(table, i * width, width); };
  const Layout& layout = wide ? k030 : entry(1) == k020.header_bytes ? k020 : k010;
  if (entry(0) < shortest_table || entry(0) > shortest_table + width ||
      entry(1) < layout.header_bytes) {
    refuse(file.path(), "is corrupt: its table of blocks is no AIM's");
  }
  const std::int64_t start = (wide ? 16 : 0) + entry(0);
  std::string header = file.block(start, entry(1));
  std::string log = file.block(start + entry(1), entry(2));
  if (entry(3) < 0) refuse(file.path(), "is corrupt: it claims {} bytes of voxels", entry(3));
  return {layout, std::move(header), std::move(log), start + entry(1) + entry(2), entry(3)};
}

VolumeInfo describe(const Path& path, const Blocks& blocks, VoxelType type) {
  const Layout& layout = blocks.layout;
  VolumeInfo info;
  info.format = fmt::format("Scanco AIM {}", layout.name);
  info.type = type;
  info.geometry.shape = triple_at(blocks.header, layout.dim, layout.width);
  Vector3 size{};
  for (int axis = 0; axis < 3; ++axis) {
    const int at = layout.size + (layout.name == k010.name ? 0 : axis * layout.width);
    size[axis] = layout.width == 8 ? load_at<std::int64_t>(blocks.header, at) / 1e6
                                   : from_vax_f(load_at<std::uint32_t>(blocks.header, at));
  }
  set_voxel_size(info, size);
  const Index3 pos = triple_at(blocks.header, layout.pos, layout.width);
  info.geometry.origin = info.geometry.position({pos[0] + 0.5, pos[1] + 0.5, pos[2] + 0.5});
  info.positioned = true;
  info.oriented = info.scanco_origin = blocks.log.find(kAxesLeftOut) == std::string::npos;
  if (!info.oriented) {
    const HeaderFields comments(path, blocks.log, '=');
    read_grid_comment(path, comments.text(fmt::format("! {}", kGridComment)), info);
  }
  info.scanner_log = blocks.log;
  // Segmentations, which are 8-bit, inherit the keys of the grey scan that they came from.
  if (voxel_bytes(type) > 1) info.calibration = calibration_of(read_scanco_log(blocks.log));
  return info;
}

void put(std::string& bytes, int offset, int width, std::int64_t value) {
  std::memcpy(&bytes[offset], &value, width);
}

std::int32_t code_of(const Path& path, VoxelType type) {
  for (const auto& [code, stored] : kTypes) {
    if (stored.type == type) return code;
  }
  refuse(path, "an AIM cannot hold {} voxels. Give `type`", type_name(type));
}

std::string image_header(const Path& path, const VolumeInfo& info, const Layout& layout) {
  if (!info.has_voxel_size()) {
    refuse(path, "an AIM needs a voxel size. Give `voxel_size`");
  }
  std::string header(layout.header_bytes, '\0');
  header[0] = layout.width == 8 ? 0x18 : 0x10;
  store_at(header, layout.type, code_of(path, info.type));
  for (int axis = 0; axis < 3; ++axis) {
    const double size = (*info.geometry.voxel_size)[axis];
    const double pos =
        info.positioned ? std::floor(info.geometry.origin[axis] / size + kScancoSlack) : 0;
    const int shift = axis * layout.width;
    put(header, layout.pos + shift, layout.width, std::llround(pos));
    put(header, layout.dim + shift, layout.width, info.geometry.shape[axis]);
    put(header, layout.size + shift, layout.width,
        layout.width == 8 ? std::llround(size * 1e6) : to_vax_f(static_cast<float>(size)));
  }
  return header;
}

std::string comments_on_axes(const VolumeInfo& info) {
  if (info.geometry.axes != Geometry{}.axes) {
    return fmt::format("{}! {}={}\n", kAxesLeftOut, kGridComment, grid_comment(info.geometry));
  }
  return std::string(info.oriented || !info.positioned ? "" : kAxesLeftOut);
}

/// Scanco's own files are signed, and few programs read any others. Where unsigned values all fit
/// the signed type, it is given that type's code at the end.
class AimSink final : public CountingSink {
 public:
  AimSink(const Path& path, const VolumeInfo& info)
      : CountingSink(info), file_(path), type_(info.type) {
    const std::int64_t data_bytes = volume_bytes(path, info);
    const Layout& layout = data_bytes > INT32_MAX ? k030 : k020;
    const std::string header = image_header(path, info, layout);
    const std::string log = write_scanco_log(info) + comments_on_axes(info) + '\0';
    std::string table(std::size_t{5} * layout.width, '\0');
    const std::array lengths{std::ssize(table), std::ssize(header), std::ssize(log), data_bytes};
    for (int i = 0; i < 4; ++i) put(table, i * layout.width, layout.width, lengths[i]);
    file_.write_text(std::string(layout.width == 8 ? kSignature030 : "") + table);
    code_offset_ = file_.appended() + layout.type;
    file_.write_text(header + log);
  }

 private:
  void append(std::span<const std::byte> slab) override {
    values_.add(type_, slab);
    file_.write(slab);
  }

  void commit() override {
    VoxelType type = type_;
    if (type == VoxelType::kUint8 && values_.max <= INT8_MAX) type = VoxelType::kInt8;
    if (type == VoxelType::kUint16 && values_.max <= INT16_MAX) type = VoxelType::kInt16;
    const std::int32_t code = code_of(file_.path(), type);
    file_.write_at(code_offset_, std::as_bytes(std::span(&code, 1)));
    file_.commit();
  }

  OutputFile file_;
  VoxelType type_;
  std::int64_t code_offset_;
  Statistics values_;
};

}  // namespace

bool is_aim(std::string_view head) {
  if (head.size() < 8) return false;
  const auto [table, header] = load_at<std::array<std::int32_t, 2>>(head, 0);
  return head.starts_with(kSignature030) ||
         ((table == 16 || table == 20) && (header == 92 || header == 96 || header == 140));
}

std::unique_ptr<VolumeSource> open_aim(const Path& path) {
  auto file = std::make_unique<InputFile>(path);
  const Blocks blocks = read_blocks(*file);
  const int width = blocks.layout.width;
  const auto code = load_at<std::int32_t>(blocks.header, blocks.layout.type);
  const auto* type = std::find_if(kTypes.begin(), kTypes.end(),
                                  [&](const auto& each) { return each.first == code; });
  if (type == kTypes.end()) refuse(path, "its data type {:#010x} is none of grey values", code);
  VolumeInfo info = describe(path, blocks, type->second.type);
  const std::int64_t raw_bytes = volume_bytes(path, info);
  if (code == kBitCells) {
    return open_bit_cells(path, info, file->block(blocks.data_offset, blocks.data_bytes));
  }
  if (code == kTwoValueRuns || code == kValueRuns) {
    // The runs follow a copy of their length, which some writers store big-endian.
    return (code == kValueRuns ? open_value_runs : open_two_value_runs)(
        path, info, triple_at(blocks.header, blocks.layout.margin, width),
        file->block(blocks.data_offset + width, blocks.data_bytes - width));
  }
  if (blocks.data_bytes < raw_bytes) {
    refuse(path, "is corrupt: it has {} bytes of voxels, but its header claims {}",
           blocks.data_bytes, raw_bytes);
  }
  return open_raw(std::move(file), info, {blocks.data_offset, false, type->second.encoding});
}

std::unique_ptr<VolumeSink> create_aim(const Path& path, const VolumeInfo& info) {
  return std::make_unique<AimSink>(path, info);
}

}  // namespace voxphys
