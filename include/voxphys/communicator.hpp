// The ranks that share a job. One process on its own is the one-rank case.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "voxphys/export.hpp"

namespace VOXPHYS_API voxphys {

enum class Reduction { kSum, kMin, kMax };

/// Every rank must make the same calls in the same order. The base class is a single rank.
class Communicator {
 public:
  /// What goes to one neighbour, and the room for what comes back from it.
  struct Message {
    int rank;
    std::span<const std::byte> outgoing;
    std::span<std::byte> incoming;
  };

  virtual ~Communicator() = default;

  virtual int rank() const { return 0; }
  virtual int size() const { return 1; }
  /// The same among the ranks on this machine.
  virtual int machine_rank() const { return 0; }
  virtual int machine_size() const { return 1; }

  /// Combines each value over all ranks, in place.
  virtual void reduce(std::span<double> /*values*/, Reduction /*how*/) {}
  /// Sends `counts[r]` to rank r, and returns what each rank sent here.
  virtual std::vector<std::int64_t> transpose(std::vector<std::int64_t> counts) { return counts; }
  /// Starts sending and receiving. No message is to this rank; one exchange runs at a time.
  virtual void start_exchange(std::span<const Message> /*messages*/) {}
  virtual void finish_exchange() {}
  /// Ends every rank with this exit code. A single rank just returns.
  virtual void abort(int /*exit_code*/) {}

  bool is_root() const { return rank() == 0; }

  double reduced(double value, Reduction how = Reduction::kSum) {
    reduce({&value, 1}, how);
    return value;
  }

  /// Sends `outgoing[r]` to rank r, and returns what each rank sent here.
  template <class T>
  std::vector<std::vector<T>> all_to_all(std::vector<std::vector<T>> outgoing) {
    std::vector<std::int64_t> counts(size());
    for (int r = 0; r < size(); ++r) counts[r] = static_cast<std::int64_t>(outgoing[r].size());
    counts = transpose(std::move(counts));
    std::vector<std::vector<T>> incoming(size());
    std::vector<Message> messages;
    for (int r = 0; r < size(); ++r) {
      if (r == rank() || (counts[r] == 0 && outgoing[r].empty())) continue;
      incoming[r].resize(counts[r]);
      messages.push_back({r, std::as_bytes(std::span(outgoing[r])),
                          std::as_writable_bytes(std::span(incoming[r]))});
    }
    start_exchange(messages);
    incoming[rank()] = std::move(outgoing[rank()]);
    finish_exchange();
    return incoming;
  }
};

}  // namespace VOXPHYS_API voxphys
