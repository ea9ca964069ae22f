// nifti_clib supplies the headers, their byte swapping and the quaternions. Its reader is not used:
// it prints its errors, takes a missing voxel size for 1, and turns NaN into 0.
#include "io/scan/nifti.hpp"

#include <nifti2_io.h>

#include <algorithm>

#include "core/text.hpp"
#include "image/convert.hpp"
#include "image/vector3.hpp"
#include "io/file/file.hpp"
#include "io/file/gzip.hpp"
#include "io/scan/header.hpp"
#include "io/scan/raw/raw.hpp"
#include "io/scan/stated_grid.hpp"

namespace voxphys {
namespace {

/// In the order of VoxelType.
constexpr std::array kTypeCodes{DT_UINT8,  DT_INT8,  DT_UINT16,  DT_INT16,
                                DT_UINT32, DT_INT32, DT_FLOAT32, DT_FLOAT64};

template <class Header>
constexpr int kVersion = std::is_same_v<Header, nifti_1_header> ? 1 : 2;

template <class Header>
bool has_size_of(std::string_view head) {
  const auto size = load_at<std::uint32_t>(head, 0);
  return size == sizeof(Header) || __builtin_bswap32(size) == sizeof(Header);
}

StoredType stored_type(const Path& path, int code) {
  if (code == DT_INT64) return {VoxelType::kFloat64, Encoding::kInt64};
  if (code == DT_UINT64) return {VoxelType::kFloat64, Encoding::kUint64};
  const auto* found = std::find(kTypeCodes.begin(), kTypeCodes.end(), code);
  if (found == kTypeCodes.end()) {
    refuse(path, "its voxels are of type {}. Save one channel as grey values of 8 to 64 bits",
           nifti_datatype_string(code));
  }
  return {static_cast<VoxelType>(found - kTypeCodes.begin())};
}

std::optional<double> unit_in_mm(const Path& path, int units) {
  if (XYZT_TO_SPACE(units) == NIFTI_UNITS_METER) return 1e3;
  if (XYZT_TO_SPACE(units) == NIFTI_UNITS_MM) return 1;
  if (XYZT_TO_SPACE(units) == NIFTI_UNITS_MICRON) return 1e-3;
  if (XYZT_TO_SPACE(units) == NIFTI_UNITS_UNKNOWN) return std::nullopt;
  refuse(path, "its 'xyzt_units' is {}, which names no unit of length", units);
}

/// From voxel indices to left-posterior-superior coordinates.
struct Transform {
  explicit Transform(const nifti_dmat44& matrix) {
    for (int i = 0; i < 4; ++i) {
      (i < 3 ? steps[i] : origin) = flip_ras({matrix.m[0][i], matrix.m[1][i], matrix.m[2][i]});
    }
  }

  /// Whether it only turns, mirrors and moves voxels of this size.
  bool is_rigid(const Vector3& size) const {
    for (int axis = 0; axis < 3; ++axis) {
      const double diagonal = length(steps[axis] + steps[(axis + 1) % 3]);
      if (!sides_agree(size[axis], length(steps[axis])) ||
          !sides_agree(std::hypot(size[axis], size[(axis + 1) % 3]), diagonal)) {
        return false;
      }
    }
    return true;
  }

  std::array<Vector3, 3> steps{};
  Vector3 origin{};
};

template <class Header>
Transform qform_of(const Header& header) {
  return Transform(nifti_quatern_to_dmat44(header.quatern_b, header.quatern_c, header.quatern_d,
                                           header.qoffset_x, header.qoffset_y, header.qoffset_z, 1,
                                           1, 1, header.pixdim[0]));
}

/// Empty if there is none, or if the qform is the better account of the voxels: where the sform was
/// never filled in, or stretches them to fit a template.
template <class Header>
std::optional<Transform> sform_of(const Header& header, const Vector3& size) {
  if (header.sform_code <= 0) return std::nullopt;
  nifti_dmat44 matrix{};
  for (int column = 0; column < 4; ++column) {
    matrix.m[0][column] = header.srow_x[column];
    matrix.m[1][column] = header.srow_y[column];
    matrix.m[2][column] = header.srow_z[column];
  }
  const Transform sform(matrix);
  const bool fitted = header.sform_code >= NIFTI_XFORM_TALAIRACH && !sform.is_rigid(size);
  if (header.qform_code > 0 && (fitted || !are_directions(sform.steps))) return std::nullopt;
  return sform;
}

template <class Header>
Vector3 pixdim_of(const Header& header) {
  return {std::abs(header.pixdim[1]), std::abs(header.pixdim[2]), std::abs(header.pixdim[3])};
}

template <class Header>
void read_grid(const Path& path, const Header& header, StatedGrid& grid) {
  Vector3 size = pixdim_of(header);
  const std::optional<Transform> sform = sform_of(header, size);
  const Transform transform = sform ? *sform : qform_of(header);
  if (sform || header.qform_code > 0) grid.directions = transform.steps;
  grid.unit = unit_in_mm(path, header.xyzt_units);
  if (grid.directions) grid.origin = transform.origin;
  for (int axis = 0; axis < 3 && sform; ++axis) {
    const double step = length(sform->steps[axis]);
    if (size[axis] == 0) size[axis] = step;
    if (!sides_agree(step, size[axis])) {
      refuse(path, "its header gives two voxel sizes along {}, {:.6g} (pixdim) and {:.6g} (sform)",
             "xyz"[axis], size[axis], step);
    }
  }
  grid.spacing = size;
}

/// Analyze 7.5 has NIfTI-1's layout, but spells out its unit. Programs disagree on its orientation
/// and origin, so it has neither here.
void read_analyze_grid(const Path& path, std::string_view head, const Vector3& size,
                       StatedGrid& grid) {
  constexpr std::size_t kUnitsAt = 56;
  const std::string units(head.substr(kUnitsAt, 4));
  std::string name = units.substr(0, units.find('\0'));
  std::erase(name, '.');
  grid.spacing = size;
  grid.unit = millimetres_in(name);
  if (!grid.unit && !trimmed(name).empty()) refuse(path, "its 'vox_units' is no unit of length");
}

Path without_gz(Path path) {
  if (lower_case(path.extension().string()) == ".gz") path.replace_extension();
  return path;
}

/// The other file of a .hdr and .img pair, either of which may be gzipped.
std::optional<Path> other_half(const Path& path, const std::string& ending) {
  if (auto plain = file_beside(without_gz(path), ending)) return plain;
  return file_beside(without_gz(path), ending + ".gz");
}

std::unique_ptr<ByteSource> open_image_beside(const Path& header) {
  return open_bytes(
      other_half(header, ".img").value_or(without_gz(header).replace_extension(".img")));
}

template <class Header>
std::unique_ptr<VolumeSource> open_version(std::unique_ptr<ByteSource> bytes) {
  const Path path = bytes->path();
  std::string head(sizeof(Header), '\0');
  bytes->read(0, std::as_writable_bytes(std::span(head)));
  auto header = load_at<Header>(head, 0);
  const bool swapped = header.sizeof_hdr != sizeof(Header);
  if (swapped) swap_nifti_header(&header, kVersion<Header>);
  const bool analyze = NIFTI_VERSION(header) != kVersion<Header>;
  if (analyze &&
      (kVersion<Header> != 1 || lower_case(without_gz(path).extension().string()) != ".hdr")) {
    refuse(path, "has no NIfTI signature, and is no .hdr file of Analyze 7.5");
  }
  const bool single = !analyze && NIFTI_ONEFILE(header);
  const auto offset = static_cast<double>(header.vox_offset);
  if (header.dim[0] < 1 || header.dim[0] > 7 || !(offset >= 0 && offset < 1e15)) {
    refuse(path, "is corrupt: it claims {} axes, and voxels from byte {}", +header.dim[0], offset);
  }
  std::vector<std::int64_t> sizes;
  for (int axis = 1; axis <= header.dim[0]; ++axis) sizes.push_back(+header.dim[axis]);
  const StoredType stored = stored_type(path, header.datatype);
  VolumeInfo info;
  info.format = analyze ? "Analyze" : "NIfTI";
  info.type = stored.type;
  info.geometry.shape = shape_of(path, sizes);
  set_grid(path, info, [&](StatedGrid& grid) {
    if (analyze) read_analyze_grid(path, head, pixdim_of(header), grid);
    if (!analyze) read_grid(path, header, grid);
    if (sizes.size() < 3) grid.doubt = "it is a picture, without a step between slices";
  });
  withdraw_fillers(info, {header.descrip, sizeof(header.descrip)});

  const double start = single ? std::max(offset, sizeof(Header) + 4.0) : offset;
  auto source = open_raw(single ? std::move(bytes) : open_image_beside(path), info,
                         {static_cast<std::int64_t>(start), swapped, stored.encoding});
  // SPM keeps the scaling of an Analyze file in the same place.
  const LinearMap map{header.scl_slope, std::isfinite(header.scl_inter) ? header.scl_inter : 0};
  return rescaled(std::move(source), std::isnormal(map.slope) ? map : LinearMap{});
}

template <class Header>
void write_geometry(const VolumeInfo& info, Header& header) {
  const Geometry& geometry = info.geometry;
  const Vector3 size = geometry.sides();
  const KnownFacts known(info);
  if (known.unit) header.xyzt_units = NIFTI_UNITS_MM;
  nifti_dmat44 matrix{};
  for (int i = 0; i < 4; ++i) {
    const Vector3 column = flip_ras(i < 3 ? size[i] * geometry.axes[i] : geometry.origin);
    header.srow_x[i] = matrix.m[0][i] = column[0];
    header.srow_y[i] = matrix.m[1][i] = column[1];
    header.srow_z[i] = matrix.m[2][i] = column[2];
  }
  Vector3 quaternion{};
  double handedness = 1;
  nifti_dmat44_to_quatern(matrix, &quaternion[0], &quaternion[1], &quaternion[2], nullptr, nullptr,
                          nullptr, nullptr, nullptr, nullptr, &handedness);
  header.quatern_b = quaternion[0];
  header.quatern_c = quaternion[1];
  header.quatern_d = quaternion[2];
  header.qoffset_x = matrix.m[0][3];
  header.qoffset_y = matrix.m[1][3];
  header.qoffset_z = matrix.m[2][3];
  if (known.origin || known.axes) header.qform_code = header.sform_code = NIFTI_XFORM_SCANNER_ANAT;
  if (known.origin != known.axes) {
    std::ranges::copy(known.origin ? kAxesUnknown : kOriginUnknown, header.descrip);
  }
  header.dim[0] = 3;
  header.pixdim[0] = handedness;
  for (int axis = 0; axis < 7; ++axis) {
    header.dim[axis + 1] = axis < 3 ? geometry.shape[axis] : 1;
    header.pixdim[axis + 1] = axis < 3 ? size[axis] : 1;
  }
}

/// With the four zeros that say that no extension follows.
template <class Header>
std::string header_bytes(const VolumeInfo& info) {
  Header header{};
  header.sizeof_hdr = sizeof(Header);
  header.vox_offset = sizeof(Header) + 4;
  header.datatype = kTypeCodes[static_cast<std::size_t>(info.type)];
  header.bitpix = 8 * voxel_bytes(info.type);
  header.scl_slope = 1;
  std::copy_n(kVersion<Header> == 1 ? "n+1" : "n+2\0\r\n\032\n", sizeof(header.magic),
              header.magic);
  write_geometry(info, header);
  std::string bytes(sizeof(Header) + 4, '\0');
  store_at(bytes, 0, header);
  return bytes;
}

}  // namespace

bool is_nifti(std::string_view head) {
  return head.size() >= 4 &&
         (has_size_of<nifti_1_header>(head) || has_size_of<nifti_2_header>(head));
}

std::optional<Path> nifti_header_for(const Path& image) {
  if (lower_case(without_gz(image).extension().string()) != ".img") return std::nullopt;
  return other_half(image, ".hdr");
}

std::unique_ptr<VolumeSource> open_nifti(const Path& path) {
  auto bytes = open_bytes(path);
  std::string head(4, '\0');
  bytes->read(0, std::as_writable_bytes(std::span(head)));
  if (has_size_of<nifti_1_header>(head)) return open_version<nifti_1_header>(std::move(bytes));
  if (has_size_of<nifti_2_header>(head)) return open_version<nifti_2_header>(std::move(bytes));
  refuse(path, "holds no NIfTI image, and only those are read gzipped. Unpack it first");
}

std::unique_ptr<VolumeSink> create_nifti(const Path& path, const VolumeInfo& info) {
  std::unique_ptr<ByteSink> bytes = std::make_unique<OutputFile>(path);
  if (lower_case(path.extension().string()) == ".gz") bytes = gzipped(std::move(bytes));
  const Index3& shape = info.geometry.shape;
  const bool wide = *std::max_element(shape.begin(), shape.end()) > INT16_MAX;
  bytes->write_text(wide ? header_bytes<nifti_2_header>(info) : header_bytes<nifti_1_header>(info));
  return create_raw(std::move(bytes), info);
}

}  // namespace voxphys
