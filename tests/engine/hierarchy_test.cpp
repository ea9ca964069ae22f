#include "engine/grid/hierarchy.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "engine/grid/transport.hpp"
#include "twin.hpp"

namespace voxphys {
namespace {

constexpr TileShape kSmallTiles{{4, 6, 2}, 64, CellOrder::kBanks};

/// Two plates across x, at x = 1 and x = 3 of 4, and whatever `between` says at the other two.
std::deque<Level> coarsen_plates(float between) {
  const Index3 shape{4, 8, 8};
  Mask mask(shape);
  for (int i = 0; i < 256; ++i) {
    if (between > 0 || i % 2 == 1) mask.set(i % 4, i / 4 % 8, i / 32);
  }
  Communicator ranks;
  Monitor monitor;
  VoxelGrid grid = build_voxel_grid(mask, {{}, shape}, kSmallTiles, ranks);
  grid.level.scales.resize(grid.level.cell_count());
  for (std::uint32_t tile = 0; tile < grid.level.tile_count(); ++tile) {
    grid.visit_cells(tile, [&](std::uint32_t cell, const Index3& voxel) {
      grid.level.scales[cell] = voxel[0] % 2 == 1 ? 1 : between;
    });
  }
  return build_hierarchy(grid, 1, ranks, monitor);
}

TEST(Hierarchy, KeepsPlatesApartThatDoNotTouch) {
  const std::deque<Level> levels = coarsen_plates(0);
  EXPECT_EQ(levels[0].node_count(), 2 * (2 * 5 * 5));
  EXPECT_EQ(levels.back().node_count(), 2 * 8);
}

TEST(Hierarchy, MarrowDoesNotWeldPlatesButSoftBoneDoes) {
  EXPECT_EQ(coarsen_plates(1e-5).back().node_count(), 2 * 8);
  EXPECT_EQ(coarsen_plates(0.1).back().node_count(), 8);
}

TEST(Hierarchy, EachLevelKeepsTheVolumeAndHasOneOwnerForEachNode) {
  Communicator ranks;
  Monitor monitor;
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Index3 shape{3 + seed * 7 % 70, 1 + seed % 11, 2 + seed * 5 % 13};
    const Mask mask = twin::random_mask(shape, 0.1 + 0.04 * seed, seed);
    if (mask.count() == 0) continue;
    VoxelGrid grid = build_voxel_grid(mask, {{}, shape}, kSmallTiles, ranks);
    EXPECT_EQ(grid.level.node_count(), count_nodes(mask));
    double volume = 1.0 * mask.count();
    for (const Level& level : build_hierarchy(grid, 1, ranks, monitor)) {
      volume /= 4;
      EXPECT_NEAR(std::reduce(level.scales.begin(), level.scales.end(), 0.0), volume,
                  1e-5 * volume);
      EXPECT_EQ(
          std::ranges::count_if(level.slot_places, [](auto place) { return place >= kOwnerBit; }),
          level.border.nodes());
    }
  }
}

TEST(SelectValue, AgreesWithSorting) {
  std::mt19937 random(3);
  std::vector<float> values(200000);
  for (float& value : values)
    value = random() % 3 == 0 ? 0.5F : std::lognormal_distribution<float>(0, 9)(random);
  std::vector<float> sorted = values;
  std::ranges::sort(sorted);
  Communicator ranks;
  for (const std::int64_t index : {0, 1, 90000, 196000, 199999}) {
    EXPECT_EQ(select_value(values, index, ranks), sorted[index]);
  }
}

}  // namespace
}  // namespace voxphys
