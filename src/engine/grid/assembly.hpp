// The plan for summing partial values into nodes, across tiles and ranks.
#pragma once

#include "comm/halo.hpp"
#include "voxphys/array.hpp"

namespace voxphys {

/// Tiles write partial values to slots. Slots of nodes that other ranks have too are the halo.
/// They are sent there, and land behind that rank's own:
///
///   slots:  | this rank's, tile by tile | from the first peer | from the second | ...
///
/// Each node then adds its slots in the order of rank and slot, so all copies get the same bits.
struct Assembly {
  std::uint32_t first_node = 0;
  /// Node `first_node + i` has the slots from `slots[starts[i]]` to `slots[starts[i + 1]]`.
  Array<std::uint32_t> starts{0U};
  Array<std::uint32_t> slots;
  std::uint32_t local_slots = 0;
  Halo halo;
  /// The slots that go out, peer by peer.
  std::vector<std::uint32_t> sent;

  std::uint32_t nodes() const { return starts.size() - 1; }
  std::span<const std::uint32_t> slots_of(std::uint32_t node) const {
    return {slots.data() + starts[node - first_node], slots.data() + starts[node - first_node + 1]};
  }

  /// For set-up: sends `value(slot)`, and returns the values of the slots from `local_slots` on.
  template <class Value>
  auto exchange(Communicator& ranks, const Value& value) const {
    std::vector<decltype(value(0U))> outgoing;
    outgoing.reserve(sent.size());
    for (const std::uint32_t slot : sent) outgoing.push_back(value(slot));
    return halo.exchange(ranks, outgoing);
  }
};

/// `slot_nodes` gives the node of each local slot, from `first_node` up to `end_node`.
Assembly plan_assembly(std::span<const std::uint32_t> slot_nodes, std::uint32_t first_node,
                       std::uint32_t end_node, const std::vector<Neighbour>& neighbours,
                       Communicator& ranks);

}  // namespace voxphys
