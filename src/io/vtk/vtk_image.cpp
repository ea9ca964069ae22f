#include "io/vtk/vtk_image.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/threads.hpp"
#include "image/slabs.hpp"
#include "io/scan/raw/raw.hpp"
#include "io/vtk/vtk_layout.hpp"

namespace voxphys {
namespace {

/// vtkDataSetAttributes::HIDDENCELL
constexpr std::uint8_t kHiddenCell = 32;

VtkLayout image_layout(const Box& box, const Geometry& geometry) {
  const std::string extent = fmt::format("{} {} {} {} {} {}", box.low[0], box.high[0], box.low[1],
                                         box.high[1], box.low[2], box.high[2]);
  std::array<double, 9> direction{};
  for (int i = 0; i < 9; ++i) direction[i] = geometry.axes[i % 3][i / 3];
  return {"ImageData",
          fmt::format(R"( WholeExtent="{}" Origin="{}" Spacing="{}" Direction="{}")", extent,
                      fmt::join(geometry.position({-0.5, -0.5, -0.5}), " "),
                      fmt::join(geometry.sides(), " "), fmt::join(direction, " ")),
          fmt::format(R"( Extent="{}")", extent)};
}

class ImageSink final : public CountingSink {
 public:
  ImageSink(const Path& path, std::string_view field, const Mask& cells, const Box& box,
            const Geometry& geometry)
      : CountingSink({geometry, VoxelType::kFloat32, {}}), file_(path), cells_(cells), box_(box) {
    const std::int64_t voxels = box.extent(0) * box.extent(1) * box.extent(2);
    VtkLayout layout = image_layout(box, geometry);
    layout.section("CellData");
    layout.array("Float32", field, {}, sizeof(float) * voxels);
    if (cells.count() < voxels) layout.array("UInt8", "vtkGhostType", {}, voxels);
    starts_ = layout.write(file_);
  }

 private:
  struct Slice {
    std::vector<float> values;
    std::vector<std::uint8_t> ghosts;
  };

  void write_slice(std::int64_t z, const float* dense, Slice& slice) {
    const bool has_ghosts = starts_.size() > 1;
    slice.values.clear();
    slice.ghosts.clear();
    for (std::int64_t y = box_.low[1]; y < box_.high[1]; ++y) {
      const float* row = dense + y * cells_.shape()[0];
      slice.values.insert(slice.values.end(), row + box_.low[0], row + box_.high[0]);
      for (std::int64_t x = box_.low[0]; has_ghosts && x < box_.high[0]; ++x) {
        const bool is_hidden = !cells_.test(x, y, z);
        if (is_hidden) slice.values[slice.ghosts.size()] = NAN;
        slice.ghosts.push_back(is_hidden ? kHiddenCell : 0);
      }
    }
    const std::int64_t before = (z - box_.low[2]) * std::ssize(slice.values);
    file_.write_at(starts_[0] + sizeof(float) * before, std::as_bytes(std::span(slice.values)));
    if (has_ghosts) file_.write_at(starts_[1] + before, std::as_bytes(std::span(slice.ghosts)));
  }

  void append(std::span<const std::byte> slab) override {
    const std::span dense = voxels_of<float>(slab);
    const std::int64_t area = cells_.shape()[0] * cells_.shape()[1];
    parallel_for_with<Slice>(std::ssize(dense) / area, [&](Slice& slice, std::int64_t i) {
      const std::int64_t z = z_ + i;
      if (z >= box_.low[2] && z < box_.high[2]) write_slice(z, &dense[i * area], slice);
    });
    z_ += std::ssize(dense) / area;
  }

  void commit() override { file_.commit(); }

  OutputFile file_;
  const Mask& cells_;
  Box box_;
  std::vector<std::int64_t> starts_;
  std::int64_t z_ = 0;
};

}  // namespace

std::unique_ptr<VolumeSink> create_vtk_image(const Path& path, std::string_view field,
                                             const Mask& cells, const Box& box,
                                             const Geometry& geometry) {
  return std::make_unique<ImageSink>(path, field, cells, box, geometry);
}

}  // namespace voxphys
