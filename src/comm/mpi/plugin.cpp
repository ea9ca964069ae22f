// The communicator over MPI. MPI's default handler ends all ranks if one of its calls fails.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "voxphys/communicator.hpp"

namespace voxphys {
namespace {

class MpiCommunicator final : public Communicator {
 public:
  MpiCommunicator() {
    // On one machine, Open MPI need not spend a fifth of a second looking for network cards.
    const char* here = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    const char* all = std::getenv("OMPI_COMM_WORLD_SIZE");
    if (here != nullptr && all != nullptr && std::string_view(here) == all) {
      setenv("OMPI_MCA_pml", "ob1", 0);
    }
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(world_, &rank_);
    MPI_Comm_size(world_, &size_);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(world_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &machine_rank_);
    MPI_Comm_size(machine, &machine_size_);
    MPI_Comm_free(&machine);
  }
  ~MpiCommunicator() override { MPI_Finalize(); }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int machine_rank() const override { return machine_rank_; }
  int machine_size() const override { return machine_size_; }

  void reduce(std::span<double> values, Reduction how) override {
    const std::array<MPI_Op, 3> operations{MPI_SUM, MPI_MIN, MPI_MAX};
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE,
                  operations[static_cast<std::size_t>(how)], world_);
  }

  std::vector<std::int64_t> transpose(std::vector<std::int64_t> counts) override {
    std::vector<std::int64_t> received(size_);
    MPI_Alltoall(counts.data(), 1, MPI_INT64_T, received.data(), 1, MPI_INT64_T, world_);
    return received;
  }

  void start_exchange(std::span<const Message> messages) override {
    for (const Message& message : messages)
      start_transfer(MPI_Irecv, message.incoming, message.rank);
    for (const Message& message : messages)
      start_transfer(MPI_Isend, message.outgoing, message.rank);
  }

  void finish_exchange() override {
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    requests_.clear();
  }

  void abort(int exit_code) override { MPI_Abort(world_, exit_code); }

 private:
  /// In pieces, since MPI counts are ints.
  template <class Operation, class Byte>
  void start_transfer(Operation operation, std::span<Byte> bytes, int peer) {
    constexpr std::size_t kPiece = std::size_t{1} << 30;
    for (std::size_t at = 0; at < bytes.size(); at += kPiece) {
      const auto count = static_cast<int>(std::min(kPiece, bytes.size() - at));
      operation(bytes.data() + at, count, MPI_BYTE, peer, 0, world_, &requests_.emplace_back());
    }
  }

  MPI_Comm world_ = MPI_COMM_WORLD;
  int rank_ = 0;
  int size_ = 1;
  int machine_rank_ = 0;
  int machine_size_ = 1;
  std::vector<MPI_Request> requests_;
};

}  // namespace
}  // namespace voxphys

extern "C" voxphys::Communicator* voxphys_join_mpi() {
  return new voxphys::MpiCommunicator();
}
