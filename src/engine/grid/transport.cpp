#include "engine/grid/transport.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "image/slabs.hpp"

namespace voxphys {
namespace {

/// Finds the cells that lie in a slab of a volume.
class SlabIndex {
 public:
  SlabIndex(const VoxelGrid& grid, const Index3& shape)
      : grid_(grid), shape_(shape), by_height_(grid.origins.size()) {
    std::iota(by_height_.begin(), by_height_.end(), 0);
    std::ranges::stable_sort(by_height_, {}, [&](std::uint32_t tile) { return bottom(tile); });
  }

  /// Calls `visit(cell, offset)` with each cell's offset in the slices from `begin`
  /// up to `end`.
  template <class Visitor>
  void visit(std::int64_t begin, std::int64_t end, bool in_parallel, const Visitor& visit) const {
    const Level& level = grid_.level;
    const auto first_from = [&](std::int64_t z) {
      return std::ranges::lower_bound(by_height_, z, {}, [&](auto tile) { return bottom(tile); });
    };
    const std::span tiles(first_from(begin - grid_.shape.brick[2] + 1), first_from(end));
    const auto visit_tile = [&](std::uint32_t tile) {
      const std::uint16_t* first = level.cells.data() + level.tiles[tile].cell;
      const std::uint16_t* last = level.cells.data() + level.tiles[tile + 1].cell;
      const std::int64_t low = (begin - bottom(tile)) * level.layout.stride_z;
      const std::int64_t high = (end - bottom(tile)) * level.layout.stride_z;
      if (grid_.shape.order != CellOrder::kBanks) {
        first = std::lower_bound(first, last, low);
        last = std::lower_bound(first, last, high);
      }
      for (const std::uint16_t* place = first; place < last; ++place) {
        if (*place < low || *place >= high) continue;
        const auto [x, y, z] = grid_.position(tile, *place);
        visit(place - level.cells.data(), ((z - begin) * shape_[1] + y) * shape_[0] + x);
      }
    };
    if (in_parallel) {
      parallel_for(std::ssize(tiles), [&](std::int64_t i) { visit_tile(tiles[i]); });
    } else {
      std::ranges::for_each(tiles, visit_tile);
    }
  }

 private:
  std::int64_t bottom(std::uint32_t tile) const { return grid_.origins[tile][2]; }

  const VoxelGrid& grid_;
  Index3 shape_;
  std::vector<std::uint32_t> by_height_;
};

struct Voxel {
  std::int64_t offset;
  float value;
};

}  // namespace

Array<float> read_cells(const VoxelGrid& grid, VolumeSource& source, Monitor& monitor) {
  const Geometry& geometry = source.info().geometry;
  const SlabIndex index(grid, geometry.shape);
  const std::int64_t depth = slab_depth(sizeof(float) * geometry.slice_voxels());
  Array<float> values(grid.level.cell_count());
  Array<float> slab;
  for (std::int64_t z = grid.box.low[2]; z < grid.box.high[2]; z += depth) {
    monitor.check();
    const std::int64_t end = std::min(z + depth, grid.box.high[2]);
    slab.resize((end - z) * geometry.slice_voxels());
    read_floats(source, z, slab);
    index.visit(z, end, true, [&](std::int64_t cell, std::int64_t at) { values[cell] = slab[at]; });
  }
  return values;
}

void write_cells(const VoxelGrid& grid, std::span<const float> values, const Index3& shape,
                 VolumeSink* sink, Communicator& ranks, Monitor& monitor) {
  const SlabIndex index(grid, shape);
  const std::int64_t depth = slab_depth(sizeof(float) * shape[0] * shape[1]);
  Array<float> slab;
  for (std::int64_t z = 0; z < shape[2]; z += depth) {
    monitor.step("writing", 1.0 * z / shape[2]);
    const std::int64_t end = std::min(z + depth, shape[2]);
    std::vector<std::vector<Voxel>> outgoing(ranks.size());
    if (ranks.is_root()) {
      slab.resize((end - z) * shape[0] * shape[1]);
      parallel_pieces(std::ssize(slab), [&](std::int64_t first, std::int64_t last) {
        std::fill(slab.begin() + first, slab.begin() + last, 0.0F);
      });
      index.visit(z, end, true,
                  [&](std::int64_t cell, std::int64_t at) { slab[at] = values[cell]; });
    } else {
      index.visit(z, end, false, [&](std::int64_t cell, std::int64_t at) {
        outgoing[0].push_back({at, values[cell]});
      });
    }
    for (const std::vector<Voxel>& voxels : ranks.all_to_all(std::move(outgoing))) {
      for (const auto& [at, value] : voxels) slab[at] = value;
    }
    if (ranks.is_root()) sink->write(std::as_bytes(std::span(slab)));
  }
  if (ranks.is_root()) sink->finish();
}

void write_nodes(const VoxelGrid& grid, const std::function<Vector3(const Index3&)>& value_at,
                 const Engine& engine, const Buffer& vector) {
  const Level& level = grid.level;
  const auto write_as = [&]<class Real>(Real /*type*/) {
    // A batch of tiles has one stretch of interior nodes, and one of new border nodes.
    const std::size_t batch_nodes = std::size_t{32768} * thread_count();
    Array<Real> staged;
    for (std::uint32_t begin = 0, end = 0; begin < level.tile_count(); begin = end) {
      const auto interior = [&] { return level.tiles[end].node - level.tiles[begin].node; };
      const auto border = [&] { return level.first_border[end] - level.first_border[begin]; };
      while (end < level.tile_count() && interior() + border() < batch_nodes) ++end;
      staged.resize(3 * std::size_t{interior() + border()});
      parallel_for(end - begin, [&](std::uint32_t i) {
        grid.visit_nodes(begin + i, [&](std::uint32_t node, const Index3& position) {
          node -= node < level.border.first_node ? level.tiles[begin].node
                                                 : level.first_border[begin] - interior();
          std::ranges::copy(value_at(position), &staged[3 * std::size_t{node}]);
        });
      });
      const auto bytes = std::as_bytes(std::span(staged));
      constexpr std::size_t kTriple = 3 * sizeof(Real);
      engine.device().write(vector, kTriple * level.tiles[begin].node,
                            bytes.first(kTriple * interior()));
      engine.device().write(vector, kTriple * level.first_border[begin],
                            bytes.last(kTriple * border()));
    }
  };
  if (engine.precision() == Precision::kSingle) {
    write_as(float{});
  } else {
    write_as(double{});
  }
}

Array<double> sum_at_nodes(const VoxelGrid& grid,
                           const std::function<void(std::uint32_t, std::span<double>)>& add,
                           Communicator& ranks) {
  const Level& level = grid.level;
  const Assembly& border = level.border;
  Array<double> sums(level.node_count());
  Array<double> partials(border.local_slots);
  parallel_for_with<std::vector<double>>(
      level.tile_count(), [&](auto& by_place, std::uint32_t tile) {
        const Tile& begin = level.tiles[tile];
        const Tile& end = level.tiles[tile + 1];
        by_place.assign(level.layout.places, 0);
        add(tile, by_place);
        for (auto node = begin.node; node < end.node; ++node)
          sums[node] = by_place[level.node_places[node]];
        for (auto slot = begin.slot; slot < end.slot; ++slot) {
          partials[slot] = by_place[level.slot_places[slot] & kPlaceBits];
        }
      });
  const std::vector<double> arrived =
      border.exchange(ranks, [&](std::uint32_t slot) { return partials[slot]; });
  parallel_each(border.nodes(), [&](std::uint32_t i) {
    double sum = 0;
    for (const std::uint32_t slot : border.slots_of(border.first_node + i)) {
      sum += slot < border.local_slots ? partials[slot] : arrived[slot - border.local_slots];
    }
    sums[border.first_node + i] = sum;
  });
  return sums;
}

float select_value(std::span<const float> values, std::int64_t index, Communicator& ranks) {
  // The bits of such floats sort as they do. Each pass settles the next digit of the answer.
  constexpr int kDigitBits = 11;
  std::uint64_t prefix = 0;
  for (int shift = 2 * kDigitBits; shift >= 0; shift -= kDigitBits) {
    std::vector<double> counts(1 << kDigitBits);
    constexpr std::size_t kPiece = 1 << 16;
    using Bins = std::array<std::int64_t, 1 << kDigitBits>;
    const auto count_piece = [&](Bins& bins, std::size_t piece) {
      const auto rest = values.subspan(piece * kPiece);
      for (const float value : rest.first(std::min(kPiece, rest.size()))) {
        const std::uint64_t digits = std::bit_cast<std::uint32_t>(std::abs(value)) >> shift;
        if (digits >> kDigitBits == prefix) ++bins[digits % bins.size()];
      }
    };
    for (const Bins& bins : parallel_for_with<Bins>(values.size() / kPiece + 1, count_piece)) {
      std::transform(bins.begin(), bins.end(), counts.begin(), counts.begin(), std::plus{});
    }
    ranks.reduce(counts, Reduction::kSum);
    std::size_t digit = 0;
    while (digit + 1 < counts.size() && index >= counts[digit]) index -= counts[digit++];
    prefix = prefix << kDigitBits | digit;
  }
  return std::bit_cast<float>(static_cast<std::uint32_t>(prefix));
}

}  // namespace voxphys
