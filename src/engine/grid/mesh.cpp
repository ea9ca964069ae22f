#include "engine/grid/mesh.hpp"

#include <atomic>
#include <bit>
#include <unordered_map>

#include "core/sort.hpp"

namespace voxphys {
namespace {

constexpr std::uint32_t kNoNode = UINT32_MAX;

/// The places of the tile that is being filled, in a hash table with linear probing.
class PlaceTable {
 public:
  void start(std::uint32_t places) {
    entries_.assign(std::bit_ceil(2 * places), {kNoNode, 0});
    nodes.clear();
  }

  std::uint16_t place_of(std::uint32_t node) {
    for (std::size_t i = node * 0x9E3779B9U >> 12;; ++i) {
      auto& [known, place] = entries_[i & (entries_.size() - 1)];
      if (known == kNoNode) {
        known = node;
        place = nodes.size();
        nodes.push_back(node);
      }
      if (known == node) return place;
    }
  }

  /// By place.
  std::vector<std::uint32_t> nodes;

 private:
  std::vector<std::pair<std::uint32_t, std::uint16_t>> entries_;
};

struct DraftTile {
  std::span<const MeshCell> cells;
  /// The mesh's node at each place.
  std::vector<std::uint32_t> nodes;
};

/// Merges the sorted cells that have the same nodes, cuts them into tiles, and turns their nodes
/// into places.
std::vector<DraftTile> cut_tiles(std::span<MeshCell> cells, std::uint32_t places,
                                 PlaceTable& table) {
  std::size_t count = 0;
  for (const MeshCell& cell : cells) {
    if (count > 0 && cells[count - 1].nodes == cell.nodes) {
      cells[count - 1].scale += cell.scale;
      cells[count - 1].traits.weak &= cell.traits.weak;
    } else {
      cells[count++] = cell;
    }
  }
  std::vector<DraftTile> tiles;
  for (std::size_t begin = 0, end = 0; begin < count; begin = end) {
    table.start(places);
    do {
      for (std::uint32_t& node : cells[end].nodes) node = table.place_of(node);
      if (++end == count) break;
      // The fuller the tile, the smaller the block of the curve at whose end it is cut.
      const int block = static_cast<int>(
          std::bit_width(std::uint64_t{cells[end].traits.key} ^ cells[end - 1].traits.key));
      const std::size_t left = places - table.nodes.size();
      if ((block > 9 && left < places / 3) || (block > 6 && left < places / 6)) break;
      if (block > 3 && left < 32) break;
    } while (table.nodes.size() + 8 <= places);
    tiles.push_back({cells.subspan(begin, end - begin), table.nodes});
  }
  return tiles;
}

std::vector<DraftTile> draft_tiles(Array<MeshCell>& cells, std::uint32_t places) {
  parallel_sort(cells, [](const MeshCell& a, const MeshCell& b) {
    if (a.traits.key != b.traits.key) return a.traits.key < b.traits.key;
    return std::tie(a.nodes, a.scale) < std::tie(b.nodes, b.scale);
  });
  // Stretches that threads can take side by side. They end between parent cells.
  std::vector<std::size_t> cuts{0};
  while (cuts.back() < cells.size()) {
    std::size_t cut = std::min(cells.size(), cuts.back() + std::size_t{8} * places);
    while (cut < cells.size() && cells[cut].traits.key >> 6 == cells[cut - 1].traits.key >> 6)
      ++cut;
    cuts.push_back(cut);
  }
  std::vector<std::vector<DraftTile>> stretches(cuts.size() - 1);
  parallel_for_with<PlaceTable>(std::ssize(stretches), [&](PlaceTable& table, std::int64_t i) {
    stretches[i] = cut_tiles({cells.data() + cuts[i], cells.data() + cuts[i + 1]}, places, table);
  });
  std::vector<DraftTile> tiles;
  for (auto& stretch : stretches) std::ranges::move(stretch, std::back_inserter(tiles));
  return tiles;
}

void copy_cells(const std::vector<DraftTile>& drafts, Level& level, Array<CellTraits>& traits) {
  level.cells.resize(8 * std::size_t{level.cell_count()});
  level.scales.resize(level.cell_count());
  traits.resize(level.cell_count());
  parallel_for(level.tile_count(), [&](std::uint32_t tile) {
    std::size_t at = level.tiles[tile].cell;
    for (const MeshCell& cell : drafts[tile].cells) {
      std::ranges::copy(cell.nodes, &level.cells[8 * at]);
      level.scales[at] = cell.scale;
      traits[at++] = cell.traits;
    }
  });
}

void lower_to(std::uint32_t& value, std::uint32_t bound) {
  const std::atomic_ref<std::uint32_t> shared(value);
  std::uint32_t seen = shared.load(std::memory_order_relaxed);
  while (bound < seen && !shared.compare_exchange_weak(seen, bound, std::memory_order_relaxed)) {
  }
}

/// Whether more than one tile has each node, or another rank may.
Array<std::uint8_t> find_border(const Mesh& mesh, const std::vector<DraftTile>& drafts) {
  Array<std::uint32_t> some_tile(mesh.nodes);
  Array<std::uint8_t> border(mesh.nodes, 0);
  parallel_for(std::ssize(drafts), [&](std::uint32_t tile) {
    for (const std::uint32_t node : drafts[tile].nodes) {
      std::atomic_ref(some_tile[node]).store(tile, std::memory_order_relaxed);
    }
  });
  parallel_for(std::ssize(drafts), [&](std::uint32_t tile) {
    for (const std::uint32_t node : drafts[tile].nodes) {
      if (some_tile[node] != tile)
        std::atomic_ref(border[node]).store(1, std::memory_order_relaxed);
    }
  });
  for (const Labelled& each : mesh.shared) border[each.item] = 1;
  return border;
}

}  // namespace

Halo gather_mesh(Mesh& mesh, int stride, Communicator& ranks) {
  const int leader = ranks.rank() - ranks.rank() % stride;
  const auto send = [&](const auto& items) {
    std::vector<std::vector<std::decay_t<decltype(items[0])>>> outgoing(ranks.size());
    outgoing[leader].assign(items.begin(), items.end());
    return ranks.all_to_all(std::move(outgoing));
  };
  const auto cells = send(mesh.cells);
  const auto counts = send(std::array{mesh.nodes});
  const auto shared = send(mesh.shared);
  const auto parents = send(mesh.parent_nodes);
  Halo halo;
  if (leader != ranks.rank() && !mesh.parent_nodes.empty()) {
    halo.peers.push_back({leader, mesh.parent_nodes.size(), 0});
  }
  mesh = {};
  std::unordered_map<std::uint64_t, std::uint32_t> by_label;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (parents[rank].empty()) continue;
    if (rank != leader) halo.peers.push_back({rank, 0, parents[rank].size()});
    std::vector<std::uint32_t> numbers(counts[rank][0], kNoNode);
    for (const auto& [label, node] : shared[rank]) {
      const auto [found, is_new] = by_label.try_emplace(label, mesh.nodes);
      if (is_new) mesh.shared.push_back({label, mesh.nodes++});
      numbers[node] = found->second;
    }
    for (std::uint32_t& number : numbers) number = number == kNoNode ? mesh.nodes++ : number;
    for (const MeshCell& cell : cells[rank]) {
      for (std::uint32_t& node : mesh.cells.emplace_back(cell).nodes) node = numbers[node];
    }
    for (const std::uint32_t node : parents[rank]) mesh.parent_nodes.push_back(numbers[node]);
  }
  return halo;
}

Level tile_mesh(Mesh& mesh, std::uint32_t places, Array<CellTraits>& traits, Communicator& ranks) {
  const std::vector<DraftTile> drafts = draft_tiles(mesh.cells, places);
  const Array<std::uint8_t> border = find_border(mesh, drafts);
  Level level;
  level.layout = {places, 0, 0, places + 1, kMeshPatchSize};
  level.tiles.resize(drafts.size() + 1);
  parallel_for(level.tile_count(), [&](std::uint32_t tile) {
    Tile& counts = level.tiles[tile];
    counts.cell = drafts[tile].cells.size();
    counts.slot =
        std::ranges::count_if(drafts[tile].nodes, [&](auto node) { return border[node]; });
    counts.node = drafts[tile].nodes.size() - counts.slot;
  });
  accumulate(level.tiles, {&Tile::cell, &Tile::node, &Tile::slot});
  copy_cells(drafts, level, traits);

  // An interior node's number in the level, or a border node's first slot.
  Array<std::uint32_t> numbers(mesh.nodes, kNoNode);
  Array<std::uint32_t> first_slots(level.tiles.back().slot);
  level.node_places.resize(level.tiles.back().node);
  level.slot_places.resize(level.tiles.back().slot);
  parallel_for(level.tile_count(), [&](std::uint32_t tile) {
    Tile next = level.tiles[tile];
    for (std::size_t place = 0; place < drafts[tile].nodes.size(); ++place) {
      const std::uint32_t node = drafts[tile].nodes[place];
      if (border[node] == 0) {
        numbers[node] = next.node;
        level.node_places[next.node++] = place;
      } else {
        lower_to(numbers[node], next.slot);
        first_slots[next.slot] = node;
        level.slot_places[next.slot++] = place;
      }
    }
  });
  parallel_each(std::ssize(first_slots), [&](auto i) { first_slots[i] = numbers[first_slots[i]]; });
  for (Labelled& each : mesh.shared) each.item = numbers[each.item];
  connect_border(level, std::move(first_slots), std::move(mesh.shared), ranks);
  parallel_each(std::ssize(mesh.parent_nodes), [&](std::int64_t i) {
    std::uint32_t& node = mesh.parent_nodes[i];
    node = border[node] == 0 ? numbers[node] : level.slot_nodes[numbers[node]];
  });
  return level;
}

}  // namespace voxphys
