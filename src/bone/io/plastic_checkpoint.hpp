// The file from which a test past yield goes on after it was stopped.
#pragma once

#include "bone/plastic/yield_test.hpp"
#include "job/checkpoint.hpp"

namespace voxphys::physics::bone {

/// The file plasticity.checkpoint in a folder. All ranks make each call.
class PlasticCheckpoint final : public StepStore {
 public:
  PlasticCheckpoint(const Path& folder, std::uint64_t fingerprint, const CheckpointPolicy& policy,
                    Communicator& ranks);

  void restore(LoadPath& path) override;
  /// Saves the state if a checkpoint is due.
  void after_step(const LoadPath& path) override;
  void remove() const { checkpoint_.remove(); }

 private:
  Checkpoint checkpoint_;
};

}  // namespace voxphys::physics::bone
