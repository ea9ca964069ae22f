#include "bone/plastic/plastic_state.hpp"

#include <bit>
#include <cmath>
#include <map>

#include "core/sort.hpp"
#include "engine/grid/morton.hpp"

namespace voxphys::physics::bone {
namespace {

constexpr double kCellsInPart = 8192;

const Vector& vector_of(const LoadStep& step, StatePart::Kind kind) {
  return kind == StatePart::kIncrement ? step.increment() : step.displacements();
}

const Engine& engine_of(const LoadStep& step) {
  return step.cells().analysis().solver().multigrid().matrix().engine();
}

void add_history(const PlasticCells& cells, std::uint32_t tile, StatePart& part) {
  cells.visit_records(tile, [&](std::uint32_t /*cell*/, const Index3& voxel, const double* record) {
    std::array<double, kHistoryFields> history{};
    for (int field = 0; field < kHistoryFields; ++field)
      history[field] = record[field_offset(field)];
    if (history == decltype(history){}) return;
    part.keys.push_back(morton_key(voxel));
    part.values.insert(part.values.end(), history.begin(), history.end());
  });
}

template <class T>
std::vector<std::vector<T>> gathered(std::vector<T> own, Communicator& ranks) {
  std::vector<std::vector<T>> outgoing(ranks.size());
  outgoing[0] = std::move(own);
  return ranks.all_to_all(std::move(outgoing));
}

/// Finds this rank's nodes, or its cells, by their keys.
class KeyIndex {
 public:
  struct Entry {
    std::uint64_t key;
    std::uint32_t tile, item;
  };

  KeyIndex(const VoxelGrid& grid, bool of_cells) {
    entries_.reserve(of_cells ? grid.level.cell_count() : grid.level.node_count());
    for (std::uint32_t tile = 0; tile < grid.level.tile_count(); ++tile) {
      const auto add = [&](std::uint32_t item, const Index3& position) {
        entries_.push_back({morton_key(position), tile, item});
      };
      of_cells ? grid.visit_cells(tile, add) : grid.visit_nodes(tile, add);
    }
    parallel_sort(entries_, [](const Entry& a, const Entry& b) { return a.key < b.key; });
  }

  /// Calls `visit(entry, values)` for each key of the part that this rank has.
  template <class Visitor>
  void visit(const StatePart& part, const Visitor& visit) const {
    for (std::size_t i = 0; i < part.keys.size(); ++i) {
      const auto found = std::ranges::lower_bound(entries_, part.keys[i], {}, &Entry::key);
      if (found == entries_.end() || found->key != part.keys[i]) continue;
      visit(*found, &part.values[i * part.width()]);
    }
  }

 private:
  Array<Entry> entries_;
};

void restore_history(PlasticCells& cells, const KeyIndex& index, const StatePart& part) {
  std::map<std::uint32_t, Array<double>> tiles;
  index.visit(part, [&](const KeyIndex::Entry& cell, const double* history) {
    Array<double>& records = tiles[cell.tile];
    if (records.empty()) records = cells.read_tile(cell.tile);
    const std::uint32_t first = cells.analysis().grid().level.tiles[cell.tile].cell;
    double* record = &records[RECORD_OFFSET(cell.item - first)];
    for (int field = 0; field < kHistoryFields; ++field)
      record[field_offset(field)] = history[field];
  });
  for (const auto& [tile, records] : tiles) cells.write_tile(tile, records);
}

/// Values count in single precision, which every run has.
std::uint64_t hashed(std::uint64_t hash, std::span<const double> values) {
  for (const double value : values) {
    hash = (hash ^ std::bit_cast<std::uint32_t>(static_cast<float>(value))) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  }
  return hash;
}

}  // namespace

void save_state(const LoadStep& step, const std::function<void(const StatePart&)>& take) {
  const VoxelGrid& grid = step.cells().analysis().grid();
  Communicator& ranks = step.cells().analysis().ranks();
  const std::size_t tiles = grid.level.tile_count();
  const auto rounds = static_cast<std::size_t>(
      ranks.reduced(std::ceil(grid.level.cell_count() / kCellsInPart), Reduction::kMax));
  for (const auto kind : {StatePart::kDisplacements, StatePart::kIncrement, StatePart::kHistory}) {
    const std::size_t count = kind == StatePart::kHistory ? 0 : grid.level.node_count();
    const Array<double> vector = engine_of(step).read(vector_of(step, kind), 0, 3 * count);
    for (std::size_t round = 0; round < rounds; ++round) {
      StatePart own{kind};
      const auto add_node = [&](std::size_t node, const Index3& position) {
        own.keys.push_back(morton_key(position));
        own.values.insert(own.values.end(), &vector[3 * node], &vector[3 * node] + 3);
      };
      for (auto tile = tiles * round / rounds; tile < tiles * (round + 1) / rounds; ++tile) {
        kind == StatePart::kHistory ? add_history(step.cells(), tile, own)
                                    : grid.visit_owned_nodes(tile, add_node);
      }
      auto keys = gathered(std::move(own.keys), ranks);
      auto values = gathered(std::move(own.values), ranks);
      for (int rank = 0; rank < ranks.size(); ++rank) {
        if (!keys[rank].empty()) take({kind, std::move(keys[rank]), std::move(values[rank])});
      }
    }
  }
}

void restore_state(LoadStep& step, const std::function<std::optional<StatePart>()>& next) {
  const VoxelGrid& grid = step.cells().analysis().grid();
  std::optional<StatePart> part = next();
  std::optional<KeyIndex> index(std::in_place, grid, false);
  for (const auto kind : {StatePart::kDisplacements, StatePart::kIncrement}) {
    Array<double> vector(3 * std::size_t{grid.level.node_count()}, 0);
    for (; part && part->kind == kind; part = next()) {
      index->visit(*part, [&](const KeyIndex::Entry& node, const double* values) {
        std::copy_n(values, 3, &vector[3 * std::size_t{node.item}]);
      });
    }
    engine_of(step).write(vector_of(step, kind), 0, vector);
  }
  index.emplace(grid, true);
  for (; part && part->kind == StatePart::kHistory; part = next()) {
    restore_history(step.cells(), *index, *part);
  }
}

std::uint64_t fingerprint_of(const PlasticCells& cells, const LoadCase& load,
                             std::span<const double> settings) {
  const Analysis& analysis = cells.analysis();
  const VoxelGrid& grid = analysis.grid();
  // A sum does not depend on how the model is cut up.
  std::uint64_t sum = 0;
  for (std::uint32_t tile = 0; tile < grid.level.tile_count(); ++tile) {
    cells.visit_records(tile,
                        [&](std::uint32_t /*cell*/, const Index3& voxel, const double* record) {
                          std::uint64_t hash = morton_key(voxel);
                          for (int field = kHistoryFields; field < kRecordFields; ++field) {
                            hash = hashed(hash, {record + field_offset(field), 1});
                          }
                          sum += hash;
                        });
    grid.visit_owned_nodes(tile, [&](std::uint32_t /*node*/, const Index3& node) {
      sum += hashed(hashed(morton_key(node), load.fixed(node)), load.displacement(node));
    });
  }
  std::uint64_t total = 0;
  for (int shift = 0; shift < 64; shift += 32) {
    const double part = analysis.ranks().reduced(static_cast<std::uint32_t>(sum >> shift));
    total += static_cast<std::uint64_t>(part) << shift;
  }
  const std::array law{analysis.modulus_unit(), cells.law().tension_ratio, cells.law().hardening};
  return hashed(hashed(hashed(total, analysis.model().voxel_size), law), settings);
}

}  // namespace voxphys::physics::bone
