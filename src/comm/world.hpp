#pragma once

#include <memory>

#include "voxphys/communicator.hpp"
#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// All ranks if an MPI launcher started this process, and otherwise a single rank, without loading
/// MPI. Call it once.
std::unique_ptr<Communicator> join_world();

}  // namespace VOXPHYS_INTERNAL voxphys
