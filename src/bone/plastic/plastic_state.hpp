// The state between two load steps, by position, so that any device and rank count can take it up.
#pragma once

#include "bone/plastic/load_step.hpp"

namespace voxphys::physics::bone {

struct StatePart {
  enum Kind : std::uint32_t { kDisplacements, kIncrement, kHistory, kKindCount };

  Kind kind;
  /// The Morton keys of nodes, or of cells that have yielded.
  std::vector<std::uint64_t> keys = {};
  /// width() for each key.
  std::vector<double> values = {};

  std::size_t width() const { return kind == kHistory ? std::size_t{kHistoryFields} : 3; }
};

/// All ranks call it, and the first is handed all parts.
void save_state(const LoadStep& step, const std::function<void(const StatePart&)>& take);

/// Every rank is given all parts in the order of saving, and then nothing. No step has been taken.
void restore_state(LoadStep& step, const std::function<std::optional<StatePart>()>& next);

/// A hash of the cells, their constants, the supports' motion and further `settings`.
std::uint64_t fingerprint_of(const PlasticCells& cells, const LoadCase& load,
                             std::span<const double> settings);

}  // namespace voxphys::physics::bone
