// Which items a rank has in common with others, and the exchange of values with those ranks.
#pragma once

#include "voxphys/communicator.hpp"

namespace voxphys {

/// An item that other ranks may have too, under a label that all of them agree on.
struct Labelled {
  std::uint64_t label;
  std::uint32_t item;
};

/// Both ranks list their common items in the same order.
struct Neighbour {
  int rank;
  std::vector<std::uint32_t> items;
};

/// In rising order of rank. Labels meet on the rank that they hash to, so no rank sees them all.
std::vector<Neighbour> find_neighbours(std::vector<Labelled> candidates, Communicator& ranks);

/// How many items go to one rank and come from it.
struct Peer {
  int rank;
  std::size_t sent;
  std::size_t received;
};

struct Halo {
  std::vector<Peer> peers;

  std::size_t sent() const;
  std::size_t received() const;
  Halo reversed() const;

  /// Both arrays hold the items of one peer after another. Ends with `ranks.finish_exchange()`.
  void start(Communicator& ranks, const void* outgoing, void* incoming,
             std::size_t item_bytes) const;

  template <class T>
  std::vector<T> exchange(Communicator& ranks, const std::vector<T>& outgoing) const {
    std::vector<T> incoming(received());
    start(ranks, outgoing.data(), incoming.data(), sizeof(T));
    ranks.finish_exchange();
    return incoming;
  }
};

}  // namespace voxphys
