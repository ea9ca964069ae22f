#include "io/scan/scanco/isq.hpp"

#include "core/text.hpp"
#include "io/file/file.hpp"
#include "io/scan/header.hpp"
#include "io/scan/raw/raw.hpp"
#include "io/scan/scanco/scanco_log.hpp"
#include "io/scan/scanco/vax.hpp"

namespace voxphys {
namespace {

constexpr std::int64_t kBlock = 512;

/// Offsets in the first block.
constexpr int kKind = 16;
constexpr int kShape = 44;
constexpr int kMicrometres = 56;
constexpr int kMuScalingWord = 88;
constexpr int kFurtherBlocks = 508;

constexpr std::int32_t kImageKind = 3;

/// The further blocks hold a directory of four entries, and then the sections that it names.
void read_calibration(InputFile& file, std::int64_t end, ScancoConstants& constants) {
  if (end < 4 * kBlock) return;
  std::int64_t at = file.block(kBlock + 8, 11) == "MultiHeader" ? 2 * kBlock : kBlock;
  const std::string directory = file.block(at, kBlock);
  at += kBlock;
  for (int entry = 0; entry < kBlock; entry += 128) {
    const std::int64_t bytes = kBlock * load_at<std::int32_t>(directory, entry + 24);
    if (bytes < 0 || at + bytes > end) return;
    if (trimmed(directory.substr(entry + 8, 16)) == "Calibration" && bytes >= 2 * kBlock) {
      const std::string section = file.block(at, 2 * kBlock);
      const auto number = [&](int offset) {
        return from_vax_g(load_at<std::uint64_t>(section, offset));
      };
      constants.density_unit = trimmed(section.substr(648, 16));
      constants.density_slope = number(664);
      constants.density_intercept = number(672);
      constants.mu_water = number(688);
    }
    at += bytes;
  }
}

}  // namespace

bool is_isq(std::string_view head) {
  return head.starts_with("CTDATA-HEADER_V1");
}

std::unique_ptr<VolumeSource> open_isq(const Path& path) {
  auto file = std::make_unique<InputFile>(path);
  const std::string header = file->block(0, kBlock);
  const auto integer = [&](int offset) { return load_at<std::int32_t>(header, offset); };
  // An RSQ's header is an ISQ's.
  if (integer(kKind) != kImageKind || lower_case(path.extension().string()).starts_with(".rsq")) {
    refuse(path, "holds a radiograph or raw projections, and no reconstructed volume");
  }
  VolumeInfo info;
  info.format = "Scanco ISQ";
  info.type = VoxelType::kInt16;
  info.geometry.shape = {integer(kShape), integer(kShape + 4), integer(kShape + 8)};
  volume_bytes(path, info);
  // The header's own slice thickness is cut to whole micrometres.
  Vector3 size{};
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = integer(kMicrometres + 4 * axis) / 1000.0 / info.geometry.shape[axis];
  }
  set_voxel_size(info, size);
  // The frame in which the AIMs that were cut from it give their positions.
  info.geometry.origin = info.geometry.position({0.5, 0.5, 0.5});
  info.positioned = true;
  info.oriented = true;
  info.scanco_origin = true;
  const std::int64_t start = kBlock + kBlock * integer(kFurtherBlocks);
  if (start < kBlock) refuse(path, "is corrupt: it claims a header of {} bytes", start);
  ScancoConstants constants;
  constants.mu_scaling = integer(kMuScalingWord);
  read_calibration(*file, start, constants);
  info.calibration = calibration_of(constants);
  return open_raw(std::move(file), info, {start});
}

}  // namespace voxphys
