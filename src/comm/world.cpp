#include "comm/world.hpp"

#include <cstdlib>

#include "core/shared_library.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

/// By the variables of Open MPI's launcher, of MPICH's, and of Slurm's srun.
bool launched_with_others() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(name)) return std::strtol(size, nullptr, 10) > 1;
  }
  return std::getenv("PMIX_RANK") != nullptr;
}

}  // namespace

std::unique_ptr<Communicator> join_world() {
  if (!launched_with_others()) return std::make_unique<Communicator>();
  try {
    const auto plugin = SharedLibrary::plugin("mpi");
    return std::unique_ptr<Communicator>(plugin.function<Communicator*()>("voxphys_join_mpi")());
  } catch (const ResourceError& error) {
    throw ResourceError("an MPI launcher started this build, which has no MPI ({})", error.what());
  }
}

}  // namespace voxphys
