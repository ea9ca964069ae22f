#pragma once

#include "bone/elastic/analysis.hpp"
#include "bone/elastic/anisotropy.hpp"

namespace voxphys {

struct Homogenization {
  /// In MPa, and symmetric.
  Stiffness stiffness{};
  std::int64_t iterations = 0;
  /// The largest of the six load cases.
  double estimated_error = 0;
};

/// Solves for six unit strains on one set-up. Each mean stress over the model's box gives a column.
/// The conditions are periodic if the model is, and otherwise those of FAIM.
Homogenization homogenize(Analysis& analysis, Accuracy accuracy);

}  // namespace voxphys
