#include "engine/grid/assembly.hpp"

#include <atomic>
#include <numeric>

#include "core/threads.hpp"

namespace voxphys {
namespace {

std::uint32_t take_next(std::uint32_t& counter) {
  return std::atomic_ref(counter).fetch_add(1, std::memory_order_relaxed);
}

/// Fills in the halo, and returns the node of each slot that will arrive.
std::vector<std::uint32_t> plan_halo(Assembly& plan, const std::vector<Neighbour>& neighbours,
                                     Communicator& ranks) {
  Halo by_node;
  std::vector<std::uint32_t> counts;
  for (const Neighbour& neighbour : neighbours) {
    by_node.peers.push_back({neighbour.rank, neighbour.items.size(), neighbour.items.size()});
    for (const std::uint32_t node : neighbour.items) {
      counts.push_back(plan.starts[node - plan.first_node]);
    }
  }
  const std::vector<std::uint32_t> theirs = by_node.exchange(ranks, counts);
  std::vector<std::uint32_t> arriving;
  std::size_t at = 0;
  for (const Neighbour& neighbour : neighbours) {
    Peer& peer = plan.halo.peers.emplace_back(Peer{neighbour.rank, 0, 0});
    for (const std::uint32_t node : neighbour.items) {
      peer.sent += counts[at];
      peer.received += theirs[at];
      arriving.insert(arriving.end(), theirs[at++], node);
    }
  }
  return arriving;
}

}  // namespace

Assembly plan_assembly(std::span<const std::uint32_t> slot_nodes, std::uint32_t first_node,
                       std::uint32_t end_node, const std::vector<Neighbour>& neighbours,
                       Communicator& ranks) {
  Assembly plan;
  plan.first_node = first_node;
  const std::int64_t local = plan.local_slots = slot_nodes.size();
  plan.starts.resize(end_node - first_node + 1);
  parallel_each(std::ssize(plan.starts), [&](std::int64_t i) { plan.starts[i] = 0; });
  Array<std::uint32_t> turns(local);
  parallel_each(local, [&](std::int64_t slot) {
    turns[slot] = take_next(plan.starts[slot_nodes[slot] - first_node]);
  });
  const std::vector<std::uint32_t> arriving = plan_halo(plan, neighbours, ranks);
  std::vector<std::uint32_t> later_turns;
  later_turns.reserve(arriving.size());
  for (const std::uint32_t node : arriving) later_turns.push_back(plan.starts[node - first_node]++);
  std::exclusive_scan(plan.starts.begin(), plan.starts.end(), plan.starts.begin(), 0U);

  plan.slots.resize(plan.starts.back());
  parallel_each(std::ssize(plan.slots), [&](std::int64_t slot) {
    const std::uint32_t node = slot < local ? slot_nodes[slot] : arriving[slot - local];
    const std::uint32_t turn = slot < local ? turns[slot] : later_turns[slot - local];
    plan.slots[plan.starts[node - first_node] + turn] = slot;
  });
  std::int64_t from_lower = 0;
  for (const Peer& peer : plan.halo.peers)
    from_lower += peer.rank < ranks.rank() ? peer.received : 0;
  const auto order = [&](std::int64_t slot) {
    return slot >= local && slot < local + from_lower ? slot - local - from_lower : slot;
  };
  parallel_each(plan.nodes(), [&](std::int64_t i) {
    std::uint32_t* slots = plan.slots.data() + plan.starts[i];
    for (std::uint32_t a = 1; a < plan.starts[i + 1] - plan.starts[i]; ++a) {
      for (std::uint32_t b = a; b > 0 && order(slots[b]) < order(slots[b - 1]); --b) {
        std::swap(slots[b], slots[b - 1]);
      }
    }
  });
  for (const Neighbour& neighbour : neighbours) {
    for (const std::uint32_t node : neighbour.items) {
      for (const std::uint32_t slot : plan.slots_of(node)) {
        if (slot < local) plan.sent.push_back(slot);
      }
    }
  }
  return plan;
}

}  // namespace voxphys
