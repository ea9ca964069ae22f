// Every array's length is known from the mask, so each is written in pieces at its own place.
#include "io/vtk/vtk_cells.hpp"

#include <algorithm>

#include "core/threads.hpp"
#include "image/slabs.hpp"
#include "image/vector3.hpp"
#include "io/scan/raw/raw.hpp"
#include "io/vtk/vtk_layout.hpp"

namespace voxphys {
namespace {

/// One array, written piece by piece.
template <class T>
struct Column {
  std::int64_t offset;
  std::vector<T> values = {};

  void flush(OutputFile& file) {
    file.write_at(offset, std::as_bytes(std::span(values)));
    offset += std::ssize(values) * sizeof(T);
    values.clear();
  }
};

/// Corner (i, j, k) is the first of voxel (i, j, k).
Mask corners_of(const Mask& cells) {
  const auto [width, height, depth] = cells.shape();
  Mask corners({width + 1, height + 1, depth + 1});
  parallel_for(depth + 1, [&](std::int64_t z) {
    for (auto k = std::max<std::int64_t>(z - 1, 0); k <= z && k < cells.shape()[2]; ++k) {
      cells.for_each_in_slice(k, [&](std::int64_t x, std::int64_t y) {
        corners.set_run(x, x + 2, y, z);
        corners.set_run(x, x + 2, y + 1, z);
      });
    }
  });
  return corners;
}

template <class Id>
void write_mesh(OutputFile& file, const Mask& cells, const Mask& corners, const Geometry& geometry,
                const std::vector<std::int64_t>& starts) {
  constexpr std::uint8_t kHexahedron = 12;
  Column<float> points{starts[0]};
  Column<Id> connectivity{starts[1]};
  Column<Id> ends{starts[2]};
  Column<std::uint8_t> types{starts[3]};
  const std::int64_t width = corners.shape()[0];
  std::array<Array<Id>, 2> planes;
  for (Array<Id>& plane : planes) plane.resize(width * corners.shape()[1]);
  // With left-handed axes the upper face comes first, or every cell would be inside out.
  const int upper_first = dot(cross(geometry.axes[0], geometry.axes[1]), geometry.axes[2]) < 0;
  Id next_point = 0;
  Id next_end = 0;
  for (std::int64_t z = 0; z < corners.shape()[2]; ++z) {
    corners.for_each_in_slice(z, [&](std::int64_t x, std::int64_t y) {
      planes[z % 2][y * width + x] = next_point++;
      for (const double mm : geometry.position({x - 0.5, y - 0.5, z - 0.5})) {
        points.values.push_back(static_cast<float>(mm));
      }
    });
    points.flush(file);
    if (z == 0) continue;
    cells.for_each_in_slice(z - 1, [&](std::int64_t x, std::int64_t y) {
      for (const std::int64_t face : {z - 1 + upper_first, z - upper_first}) {
        const Id* first = &planes[face % 2][y * width + x];
        connectivity.values.insert(connectivity.values.end(),
                                   {first[0], first[1], first[width + 1], first[width]});
      }
      ends.values.push_back(next_end += 8);
      types.values.push_back(kHexahedron);
    });
    connectivity.flush(file);
    ends.flush(file);
    types.flush(file);
  }
}

}  // namespace

/// A field's components alternate in the file, so each sink reads back what the others wrote.
class VtkCells::ComponentSink final : public CountingSink {
 public:
  ComponentSink(VtkCells& owner, Block& block, std::size_t component)
      : CountingSink({{owner.cells_.shape(), {}}, VoxelType::kFloat32, {}}),
        owner_(owner),
        block_(block),
        component_(component),
        column_{block.offset} {}

 private:
  void append(std::span<const std::byte> slab) override {
    const Mask& cells = owner_.cells_;
    const std::size_t stride = block_.finished.size();
    const std::int64_t width = cells.shape()[0];
    const std::int64_t count = width * cells.shape()[1];
    for (auto dense = voxels_of<float>(slab); !dense.empty(); dense = dense.subspan(count), ++z_) {
      column_.values.resize(cells.count_in_slice(z_) * stride);
      if (stride > 1) {
        owner_.file_.read_back(column_.offset, std::as_writable_bytes(std::span(column_.values)));
      }
      std::size_t at = component_;
      cells.for_each_in_slice(z_, [&](std::int64_t x, std::int64_t y) {
        column_.values[at] = dense[y * width + x];
        at += stride;
      });
      column_.flush(owner_.file_);
    }
  }

  void commit() override { block_.finished[component_] = true; }

  VtkCells& owner_;
  Block& block_;
  std::size_t component_;
  Column<float> column_;
  std::int64_t z_ = 0;
};

VtkCells::VtkCells(const Path& path, const Mask& cells, const Geometry& geometry,
                   const std::vector<CellField>& fields)
    : file_(path), cells_(cells) {
  const Mask corners = corners_of(cells);
  const std::int64_t points = corners.count();
  const std::int64_t count = cells.count();
  const bool wide = 8 * count > INT32_MAX;
  const std::int64_t id_bytes = wide ? 8 : 4;
  VtkLayout layout(points, count);
  layout.section("Points");
  layout.array("Float32", "points", {"x", "y", "z"}, 12 * points);
  layout.section("Cells");
  layout.array(wide ? "Int64" : "Int32", "connectivity", {}, 8 * id_bytes * count);
  layout.array(wide ? "Int64" : "Int32", "offsets", {}, id_bytes * count);
  layout.array("UInt8", "types", {}, count);
  layout.section("CellData");
  for (const auto& [name, components] : fields) {
    blocks_.push_back({0, std::vector<bool>(std::max<std::size_t>(components.size(), 1))});
    layout.array("Float32", name, components, 4 * count * std::ssize(blocks_.back().finished));
  }
  const std::vector<std::int64_t> starts = layout.write(file_);
  for (std::size_t i = 0; i < fields.size(); ++i) blocks_[i].offset = starts[4 + i];
  (wide ? write_mesh<std::int64_t> : write_mesh<std::int32_t>)(file_, cells, corners, geometry,
                                                               starts);
}

std::unique_ptr<VolumeSink> VtkCells::sink(std::size_t field, std::size_t component) {
  Block& block = blocks_.at(field);
  block.finished.at(component) = false;
  return std::make_unique<ComponentSink>(*this, block, component);
}

void VtkCells::write_packed(std::size_t field, std::span<const float> values) {
  Block& block = blocks_.at(field);
  if (values.size() != cells_.count() * block.finished.size()) {
    throw std::logic_error("a field does not match its mask");
  }
  file_.write_at(block.offset, std::as_bytes(values));
  block.finished.assign(block.finished.size(), true);
}

void VtkCells::finish() {
  for (const Block& block : blocks_) {
    if (std::count(block.finished.begin(), block.finished.end(), false) > 0) {
      throw std::logic_error("a ParaView file was finished before one of its fields");
    }
  }
  file_.commit();
}

}  // namespace voxphys
