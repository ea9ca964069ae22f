#include "io/scan/tiff/tiff_description.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "io/file/header_fields.hpp"
#include "io/file/text_lines.hpp"
#include "io/scan/grid_comment.hpp"
#include "io/scan/header.hpp"

namespace voxphys {
namespace {

constexpr std::string_view kTifffileShape = R"("shape": [)";

/// ImageJ gives the voxel at which the coordinates are 0.
void read_imagej_origin(const HeaderFields& fields, VolumeInfo& info) {
  const Vector3 size = info.geometry.sides();
  for (int axis = 0; axis < 3; ++axis) {
    const auto voxels = fields.number(fmt::format("{}origin", "xyz"[axis]));
    if (!voxels || !std::isfinite(*voxels * size[axis])) continue;
    info.geometry.origin[axis] = 0 - *voxels * size[axis];
    info.positioned = true;
  }
}

void read_imagej_geometry(const HeaderFields& fields, const std::array<double, 2>& resolution,
                          VolumeInfo& info) {
  // A part that voxphys cut from a scan without a voxel size has all three origins, in voxels.
  if (!fields.has("unit") && fields.has("xorigin") && fields.has("yorigin") &&
      fields.has("zorigin")) {
    read_imagej_origin(fields, info);
  }
  const auto unit = millimetres_in(fields.text("unit"));
  if (!unit || !(resolution[0] > 0 && resolution[1] > 0)) return;
  const auto unit_of = [&](const char* key) {
    return fields.has(key) ? millimetres_in(fields.text(key)).value_or(0) : *unit;
  };
  // ImageJ leaves out a spacing of 1, which is also what it is when nobody has set it.
  const double spacing = fields.number("spacing").value_or(resolution[0] == 1 ? 1 : 0);
  const Vector3 size{*unit / resolution[0], unit_of("yunit") / resolution[1],
                     unit_of("zunit") * std::abs(spacing)};
  set_voxel_size(info, size);
  if (!info.geometry.voxel_size) {
    info.notes.push_back(
        fmt::format("The file gives a pixel of {:.6g} mm, but no step between slices.", size[0]));
    return;
  }
  read_imagej_origin(fields, info);
}

/// ImageJ's calibration function, of which a straight line is applied.
LinearMap read_imagej_function(const HeaderFields& fields, VolumeInfo& info) {
  constexpr double kStraightLine = 0;
  constexpr double kNoFunction = 20;
  if (fields.word("vunit") == "hu") info.calibration.hounsfield = LinearMap{};
  if (!fields.has("cf") || fields.number("cf") == kNoFunction) return {};
  const LinearMap line{fields.number("c1").value_or(0), fields.number("c0").value_or(0)};
  const bool straight = fields.number("cf") == kStraightLine && fields.number("c0") &&
                        line.slope != 0 && fields.word("zeroclip") != "true";
  if (straight && (info.type == VoxelType::kUint8 || info.type == VoxelType::kUint16)) return line;
  // ImageJ shifts signed pixels into the unsigned range on reading, and this line shifts them back.
  const double shift = info.type == VoxelType::kInt16 ? INT16_MIN : 0;
  if (straight && line.slope == 1 && line.intercept == shift) return {};
  refuse(fields.path(),
         "has a calibration function of ImageJ's that is no straight line on unsigned pixels. In "
         "ImageJ, convert it to 32-bit, which applies the function, or remove it under Calibrate");
}

StackDescription read_imagej(const HeaderFields& fields, const std::array<double, 2>& resolution,
                             VolumeInfo& info) {
  const std::array counts{fields.whole_number("slices", 1), fields.whole_number("channels", 1),
                          fields.whole_number("frames", 1)};
  // A plain stack is often labelled as channels or as frames.
  if (std::count(counts.begin(), counts.end(), 1) < 2) {
    refuse(fields.path(), "is 4-D, with {} slices, {} channels and {} frames. Save one volume",
           counts[0], counts[1], counts[2]);
  }
  if (counts[1] > 1 || counts[2] > 1) {
    info.notes.push_back(fmt::format("The file calls its planes {}; they are taken as slices.",
                                     counts[1] > 1 ? "channels" : "time points"));
  }
  read_imagej_geometry(fields, resolution, info);
  read_grid_comment(fields.path(), fields.text(kGridComment), info);
  return {.slices = fields.whole_number("images", counts[0]),
          .contiguous = true,
          .values = read_imagej_function(fields, info),
          .from_imagej = true};
}

/// The pages of a stack lie along z, and their rows along x. The user may have told tifffile
/// otherwise.
void check_tifffile_axes(const Path& path, std::string_view text) {
  constexpr std::string_view kKey = R"("axes": ")";
  const std::size_t key = text.find(kKey);
  if (key == text.npos) return;
  text.remove_prefix(key + kKey.size());
  const std::string_view axes = text.substr(0, text.find('"'));
  std::string in_space = lower_case(axes);
  std::erase_if(in_space, [](char letter) { return letter < 'x' || letter > 'z'; });
  if (!std::ranges::is_sorted(in_space, std::greater{})) {
    refuse(path, "its axes run {}. Transpose the array so that they run ZYX, and save it again",
           excerpt(axes));
  }
}

/// Python's tifffile notes the shape of the array, whose last axis may be that of the colours.
StackDescription read_tifffile(const Path& path, std::string_view text, const Index3& page) {
  std::string_view list = text.substr(text.find(kTifffileShape) + kTifffileShape.size());
  list = list.substr(0, list.find(']'));
  std::vector<double> sides;
  for (const std::string_view side : split(list, ",")) {
    if (side != "1")
      sides.push_back(std::clamp<double>(parse_number(side).value_or(0), 0, INT32_MAX));
  }
  const auto ends_in = [&](std::int64_t side) {
    if (side == 1) return true;
    if (sides.empty() || sides.back() != side) return false;
    sides.pop_back();
    return true;
  };
  const std::size_t dimensions = sides.size();
  const std::vector<double> whole = sides;
  if (!ends_in(page[0]) || !ends_in(page[1])) {
    sides = whole;
    // Otherwise another program has kept the description of pages that it changed.
    if (!(ends_in(3) || ends_in(4)) || !ends_in(page[0]) || !ends_in(page[1])) return {};
  }
  if (sides.size() > 1) {
    refuse(path, "is {}-D, with more than one volume. Save the one to use", dimensions);
  }
  check_tifffile_axes(path, text);
  return {.slices = sides.empty() ? 1 : static_cast<std::int64_t>(sides[0]),
          .contiguous = text.find(R"("truncated": true)") != std::string_view::npos,
          .values = {},
          .from_tifffile = true};
}

}  // namespace

StackDescription read_tiff_description(const Path& path, std::string_view text,
                                       const std::array<double, 2>& resolution, VolumeInfo& info) {
  if (text.starts_with("ImageJ=")) return read_imagej({path, text, '='}, resolution, info);
  if (text.starts_with('{') && text.find(kTifffileShape) != text.npos) {
    return read_tifffile(path, text, info.geometry.shape);
  }
  return {};
}

std::string write_tiff_description(const VolumeInfo& info) {
  const Geometry& geometry = info.geometry;
  std::string text = fmt::format("ImageJ=1.11a\nimages={0}\nslices={0}\n", geometry.shape[2]);
  const Vector3 size = geometry.sides();
  const KnownFacts known(info);
  if (info.has_voxel_size()) text += fmt::format("unit=mm\nspacing={}\n", size[2]);
  if (known.axes) text += fmt::format("{}={}\n", kGridComment, grid_comment(geometry));
  for (int axis = 0; axis < 3 && known.origin; ++axis) {
    text += fmt::format("{}origin={}\n", "xyz"[axis], 0 - geometry.origin[axis] / size[axis]);
  }
  return text;
}

}  // namespace voxphys
