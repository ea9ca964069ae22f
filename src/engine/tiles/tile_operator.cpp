#include "engine/tiles/tile_operator.hpp"

#include <algorithm>

#include "core/threads.hpp"
#include "engine/krylov/hand_over.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

/// Whether the products are those of row_loop.h.
bool has_rows(const Engine& engine, std::uint32_t width) {
  return width == 1 && engine.device().info().backend == Backend::kCpu;
}

std::size_t fast_bytes(const Engine& engine, const Layout& layout, std::uint32_t width) {
  const std::size_t by_place = layout.room + layout.places + 1;
  if (width == 3) return by_place * engine.local_vec3_bytes();
  const std::size_t rows = std::size_t{kRowArrays + 1} * ROW_ARRAY_SIZE(layout);
  return (by_place + (has_rows(engine, width) ? rows : 0)) * engine.real_bytes();
}

Array<std::uint16_t> mark_places(const Level& level) {
  const std::uint32_t tile_words = MARK_WORDS(level.layout);
  const std::size_t words = tile_words;
  Array<std::uint16_t> marks(words * level.tile_count());
  parallel_for(level.tile_count(), [&](std::uint32_t tile) {
    std::uint16_t* own = &marks[words * tile];
    std::fill_n(own, words, 0);
    const auto mark = [&](int kind, const Array<std::uint16_t>& places, unsigned Tile::* first) {
      // Places rise, so each word is made in a register.
      unsigned word = 0;
      unsigned last = 0;
      for (unsigned i = level.tiles[tile].*first; i < level.tiles[tile + 1].*first; ++i) {
        const unsigned place = places[i] & kPlaceBits;
        word = (place / 16 == last ? word : 0) | 1U << place % 16;
        last = place / 16;
        own[kMarkKinds * last + kind] = word;
      }
    };
    mark(kCellMarks, level.cells, &Tile::cell);
    mark(kNodeMarks, level.node_places, &Tile::node);
    mark(kSlotMarks, level.slot_places, &Tile::slot);
  });
  return marks;
}

}  // namespace

std::size_t partial_slots(const Level& level) {
  return std::max({level.border.slots.size(), level.transfer.restriction.slots.size(),
                   std::size_t{level.tiles.back().parent}});
}

TileOperator::TileOperator(Engine& engine, Communicator& ranks, const Level& level,
                           const CellMatrix& cell, Buffer partials)
    : Operator(engine, ranks, level.node_count(), cell.width),
      level_(level),
      cell_(cell),
      shared_bytes_(fast_bytes(engine, level.layout, cell.width)),
      order_(engine.share(level.order)),
      tiles_(engine.share(level.tiles)),
      cells_(engine.share(level.cells)),
      scales_(engine.share(level.scales)),
      kinds_(engine.share(level.kinds)),
      elements_(engine.upload(cell.kinds)),
      node_places_(engine.share(level.node_places)),
      slot_places_(engine.share(level.slot_places)),
      slot_nodes_(engine.share(level.slot_nodes)),
      patches_(engine.share(level.transfer.patches)),
      parent_nodes_(engine.share(level.transfer.parent_nodes)),
      border_(upload(level.border)),
      restriction_(upload(level.transfer.restriction)),
      partials_(std::move(partials)),
      weights_(engine.device().allocate(sizeof(std::uint16_t) * nodes())),
      sums_(engine.allocate_reals(3 * std::size_t{level.tile_count()})) {
  const Halo& gathering = level.transfer.gathering;
  parents_ = engine.allocate_reals(width() * gathering.sent());
  packed_ = engine.allocate_reals(
      width() * std::max({level.border.sent.size(), level.transfer.restriction.sent.size(),
                          gathering.received()}));
  if (has_rows(engine, cell.width) && level.has_bricks()) {
    marks_ = hand_over(engine.device(), mark_places(level));
  }
  if (const DeviceInfo& device = engine.device().info(); shared_bytes_ > device.shared_bytes) {
    throw ResourceError("{} has {} bytes of local memory, and a tile needs {}", device.name,
                        device.shared_bytes, shared_bytes_);
  }
}

Arguments TileOperator::level_arguments(std::uint32_t first) const {
  const Arguments shared = engine().arguments(first, order_, tiles_, level_.layout, cells_, scales_,
                                              kinds_, elements_, node_places_, slot_places_,
                                              slot_nodes_, partials_, Reals{cell_.constants});
  return width() == 1 ? shared.with(marks_, shift_.nodes, shift_.slots) : shared;
}

TileOperator::Border TileOperator::upload(const Assembly& plan) const {
  return {plan, engine().share(plan.starts), engine().share(plan.slots), engine().share(plan.sent)};
}

void TileOperator::start_sending(const Halo& halo, const Buffer& source) {
  if (halo.peers.empty()) return;
  const std::size_t value_bytes = width() * engine().real_bytes();
  outgoing_.resize(value_bytes * halo.sent());
  incoming_.resize(value_bytes * halo.received());
  engine().device().read(source, 0, outgoing_);
  halo.start(ranks(), outgoing_.data(), incoming_.data(), value_bytes);
}

void TileOperator::start_sending(const Border& border) {
  engine().run_each("pick", border.plan.sent.size(), border.sent, 0U, partials_, packed_);
  start_sending(border.plan.halo, packed_);
}

void TileOperator::finish_receiving(const Halo& halo, const Buffer& target, std::size_t first) {
  if (halo.peers.empty()) return;
  ranks().finish_exchange();
  engine().device().write(target, width() * engine().real_bytes() * first, incoming_);
}

void TileOperator::set_border(const Vector& y) {
  start_sending(border_);
  finish_receiving(border_.plan.halo, partials_, border_.plan.local_slots);
  assemble("set_border", border_, y);
}

void TileOperator::subtract_product(const Scalar& factor, const Vector& x, const Vector& y) {
  add_tiles("subtract_tiles", y, factor.buffer, factor.index, x);
}

PartialSums TileOperator::dots(const Vector& z, const Vector& p, const Vector& r) {
  run_tiles("dot_tiles", z, p, r, sums_);
  return {sums_, level_.tile_count()};
}

Shift TileOperator::make_shift(const Vector& values) {
  Shift shift{values, engine().allocate_reals(level_.slot_nodes.size()), true};
  run_tiles("list_shifts", values, shift.slots);
  return shift;
}

void TileOperator::fix(const Vector& fixed, const Vector& scratch) {
  clear(scratch);
  add_tiles("count_tiles", scratch);
  if (shift_.exists) {
    engine().run_each("add_scaled", nodes(), 1.0, 1 / cell_.diagonal[0], shift_.nodes, scratch);
  }
  engine().run_each("set_weights", nodes(), scratch, fixed, weights_);
}

void TileOperator::relax_from_zero(double length, const Vector& b, const Vector& x) {
  const auto [dx, dy, dz] = cell_.diagonal;
  engine().run_each("relax_from_zero", nodes(), weights_, length / dx, length / dy, length / dz, b,
                    x);
}

void TileOperator::relax(double length, const Vector& b, const Vector& x) {
  const auto [dx, dy, dz] = cell_.diagonal;
  run_both("relax_tiles", "relax_border", weights_, length / dx, length / dy, length / dz, b, x);
}

void TileOperator::restrict_residual(const Vector& b, const Vector& x, const Vector& coarse) {
  run_tiles("restrict_tiles", patches_, b, x);
  start_sending(level_.transfer.gathering, partials_);
  finish_receiving(level_.transfer.gathering, partials_, level_.tiles.back().parent);
  start_sending(restriction_);
  finish_receiving(restriction_.plan.halo, partials_, restriction_.plan.local_slots);
  assemble("set_border", restriction_, coarse);
}

void TileOperator::add_prolonged(const Vector& coarse, const Vector& x) {
  const Halo scattering = level_.transfer.gathering.reversed();
  engine().run_each("pick", scattering.sent(), parent_nodes_, level_.tiles.back().parent, coarse,
                    packed_);
  start_sending(scattering, packed_);
  // A rank that sent its cells away has no coarse nodes, and gets its parents' values instead.
  finish_receiving(scattering, parents_, 0);
  add_tiles("prolong_tiles", x, patches_, parent_nodes_, parents_.handle ? parents_ : coarse);
}

}  // namespace voxphys
