// The file from which an elastoplastic analysis goes on after it was stopped.
#pragma once

#include <filesystem>

#include "bone/plastic/load_path.hpp"

namespace voxphys::physics::bone {

/// All ranks make the same calls. The first writes, and all read.
class Checkpoint {
 public:
  /// `identity` is the fingerprint of the analysis.
  Checkpoint(const std::filesystem::path& folder, std::uint64_t identity, Communicator& ranks);

  /// Gives the step and the path the file's state, if there is a file. One that is damaged or of
  /// another analysis is an InputError, or with `overwrite` is passed over.
  void restore(LoadStep& step, LoadPath& path, bool overwrite) const;
  /// Replaces the file in one move.
  void save(const LoadStep& step, const LoadPath& path) const;
  void remove() const;

 private:
  std::filesystem::path file_;
  std::uint64_t identity_;
  Communicator& ranks_;
};

}  // namespace voxphys::physics::bone
