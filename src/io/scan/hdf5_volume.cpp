#include "io/scan/hdf5_volume.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/memory.hpp"
#include "core/text.hpp"
#include "image/convert.hpp"
#include "io/scan/data_sets.hpp"
#include "io/scan/header.hpp"
#include "io/scan/stated_grid.hpp"
#include "voxphys/array.hpp"

namespace voxphys {
namespace {

/// The data set's axes that are x, y and z.
using AxisOrder = std::array<std::size_t, 3>;

/// Each read starts a process, whose cost this many bytes make small.
constexpr std::int64_t kRunBytes = 16 << 20;

class Hdf5Source final : public DescribedSource {
 public:
  Hdf5Source(Hdf5File file, std::string name, const AxisOrder& order, VolumeInfo info)
      : DescribedSource(std::move(info)),
        file_(std::move(file)),
        name_(std::move(name)),
        order_(order) {
    // Runs end where chunks do, so that each chunk is unpacked once.
    const std::vector<std::int64_t>& chunk = file_.at(name_).chunk;
    const std::int64_t unit =
        chunk.empty() ? 1 : std::clamp<std::int64_t>(chunk[order_[2]], 1, shape()[2]);
    const std::int64_t fitting = kRunBytes / (unit * info_.slice_bytes());
    depth_ = std::min(shape()[2], unit * std::max<std::int64_t>(1, fitting));
    require_memory(3.0 * depth_ * info_.slice_bytes(), "Reading " + name_,
                   "Store it in smaller chunks.");
  }

  void read(std::int64_t z, std::span<std::byte> slab) override {
    for (std::int64_t i = 0; i < slices_in(slab); ++i) {
      if (const std::int64_t first = (z + i) / depth_ * depth_; first != first_) load(first);
      copy_slice(z + i - first_, slab.data() + i * info_.slice_bytes());
    }
  }

 private:
  void load(std::int64_t first) {
    std::vector<std::int64_t> extent = file_.at(name_).shape;
    std::vector<std::int64_t> start(extent.size());
    start[order_[2]] = first;
    extent[order_[2]] = std::min(depth_, shape()[2] - first);
    first_ = -1;
    run_.resize(extent[order_[2]] * info_.slice_bytes());
    file_.read_box(name_, start, extent, run_);
    first_ = first;
    for (int axis = 0; axis < 3; ++axis) {
      strides_[axis] = voxel_bytes(info_.type);
      for (std::size_t i = order_[axis] + 1; i < extent.size(); ++i) strides_[axis] *= extent[i];
    }
  }

  void copy_slice(std::int64_t z, std::byte* to) const {
    const std::int64_t bytes = voxel_bytes(info_.type);
    const std::int64_t together = strides_[0] == bytes ? shape()[0] : 1;
    for (std::int64_t y = 0; y < shape()[1]; ++y) {
      for (std::int64_t x = 0; x < shape()[0]; x += together, to += together * bytes) {
        std::memcpy(to, &run_[x * strides_[0] + y * strides_[1] + z * strides_[2]],
                    together * bytes);
      }
    }
  }

  Hdf5File file_;
  std::string name_;
  AxisOrder order_;
  /// The run of slices from `first_` on, laid out as in the file.
  Array<std::byte> run_;
  std::int64_t depth_;
  std::int64_t first_ = -1;
  Index3 strides_{};
};

/// The names in a text such as "ZYX" or "z:y:x", or none unless it has all three axes of space.
std::vector<std::string> letters_of_axes(std::string_view text) {
  const std::string lower = lower_case(text);
  const std::vector<std::string_view> words = split(lower, "\n:, ");
  std::vector<std::string> names(words.begin(), words.end());
  if (words.size() == 1) {
    names.clear();
    for (const char letter : words[0]) names.emplace_back(1, letter);
  }
  for (const char* name : {"x", "y", "z"}) {
    if (std::ranges::count(names, name) == 0) return {};
  }
  return names;
}

/// The name of each axis, or none.
std::vector<std::string> axis_names(const Path& path, const Hdf5Object& data) {
  std::vector<std::string> names;
  if (data.labels.contains("axistags")) {
    try {
      const auto tags = nlohmann::json::parse(data.labels.at("axistags"));
      for (const auto& axis : tags.at("axes")) names.push_back(axis.at("key").get<std::string>());
    } catch (const nlohmann::json::exception&) {
      refuse(path, "its 'axistags' name no axes. Mend or delete that attribute");
    }
  } else if (data.labels.contains(kDimensionLabels)) {
    const std::string labels = lower_case(data.labels.at(kDimensionLabels));
    for (const std::string_view label : split(labels, "\n")) names.emplace_back(label);
    // These are free text, which need not name axes in space.
    if (std::ranges::count(names, "x") == 0) names.clear();
  }
  if (names.empty() && data.labels.contains(kAxesAttribute)) {
    return letters_of_axes(data.labels.at(kAxesAttribute));
  }
  return names;
}

AxisOrder axis_order(const Path& path, const Hdf5Object& data) {
  const std::vector<std::string> names = axis_names(path, data);
  std::vector<std::size_t> axes;
  if (names.empty()) {
    for (std::size_t axis = data.shape.size(); axis-- > 0;) axes.push_back(axis);
    // The axes of time and channels come first or last.
    while (axes.size() > 3 && data.shape[axes.back()] == 1) axes.pop_back();
    std::size_t spare = axes.size() - 3;
    std::erase_if(axes, [&](std::size_t axis) {
      const bool dropped = spare > 0 && data.shape[axis] == 1;
      if (dropped) --spare;
      return dropped;
    });
  } else if (names.size() == data.shape.size()) {
    for (const char* name : {"x", "y", "z"}) {
      const auto found = std::ranges::find(names, name);
      if (found != names.end()) axes.push_back(found - names.begin());
    }
  }
  bool is_volume = axes.size() == 3;
  for (std::size_t axis = 0; axis < data.shape.size(); ++axis) {
    if (data.shape[axis] != 1 && std::ranges::count(axes, axis) == 0) is_volume = false;
  }
  if (!is_volume) {
    refuse(path,
           "its data set of {} values{}{} is no single volume in x, y and z. Save the one volume "
           "or channel to use, such as ilastik's Simple Segmentation",
           fmt::join(data.shape, " x "), names.empty() ? "" : " along ", fmt::join(names, ", "));
  }
  return {axes[0], axes[1], axes[2]};
}

/// The attribute of Fiji's HDF5 plugin, which runs z, y, x.
void read_element_size(const Hdf5Object& data, const AxisOrder& order, StatedGrid& grid) {
  if (!data.numbers.contains("element_size_um")) return;
  const std::vector<double>& sides = data.numbers.at("element_size_um");
  const bool cubic = std::ranges::count(sides, sides[0]) == std::ssize(sides);
  if (sides.size() != 3) {
    grid.doubt = "its 'element_size_um' is not three numbers";
  } else if (!cubic && !std::ranges::is_sorted(order, std::greater{})) {
    grid.doubt = "its axes do not run z, y, x, so the order of its 'element_size_um' is open";
  } else {
    grid.spacing = Vector3{sides[2], sides[1], sides[0]};
    grid.unit = 1e-3;
  }
}

/// By the convention of netCDF.
LinearMap scaling(const Hdf5Object& data) {
  const auto number = [&](const char* name, double if_absent) {
    return data.numbers.contains(name) ? data.numbers.at(name)[0] : if_absent;
  };
  return {number("scale_factor", 1), number("add_offset", 0)};
}

}  // namespace

std::unique_ptr<VolumeSource> open_hdf5_volume(Hdf5File file, const ReadOptions& options) {
  const Path path = file.path();
  std::vector<std::string> names;
  for (const auto& [name, object] : file.contents()) {
    if (object.voxel_type >= 0 && object.shape.size() >= 3) names.push_back(name);
  }
  const std::string name = names[choose_data_set(path, names, options)];
  const Hdf5Object& data = file.at(name);
  if (data.missing_filter != 0) {
    refuse(path, "{} is compressed by HDF5 filter {}, which is not installed. Save it with gzip",
           name, data.missing_filter);
  }
  file.count(name);
  const AxisOrder order = axis_order(path, data);
  VolumeInfo info;
  info.format = "HDF5";
  info.type = static_cast<VoxelType>(data.voxel_type);
  info.geometry.shape = {data.shape[order[0]], data.shape[order[1]], data.shape[order[2]]};
  volume_bytes(path, info);
  set_grid(path, info, [&](StatedGrid& grid) { read_element_size(data, order, grid); });
  const LinearMap map = scaling(data);
  return rescaled(std::make_unique<Hdf5Source>(std::move(file), name, order, info), map);
}

}  // namespace voxphys
