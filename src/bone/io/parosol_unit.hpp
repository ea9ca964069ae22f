// What the values of a ParOSol image say of their unit, which the file does not give.
#pragma once

#include <span>

#include "voxphys/parosol.hpp"

namespace voxphys::physics::bone {

/// In MPa.
constexpr double kMegapascal = 1;
constexpr double kGigapascal = 1000;

enum class UnitEvidence {
  /// In GPa the values are those of bone, alone or with an implant.
  kLikelyGigapascal,
  /// They are those of bone in MPa, though some other material in GPa could have them.
  kLikelyMegapascal,
  /// In GPa most voxels would be stiffer than any implant.
  kSurelyMegapascal,
};

/// `moduli` are the values that are not 0.
UnitEvidence unit_evidence(std::span<const float> moduli);

/// The dialect whose tables are written: the given one, or parosol-py's if any field is named.
ParosolDialect dialect_of(const ParosolOptions& options);

struct ImageUnit {
  double megapascals;
  std::vector<std::string> notes = {};
};

/// `image` has the values that are not 0. Throws an InputError if their unit is in doubt.
ImageUnit image_unit(const ParosolOptions& options, std::span<const float> image);

}  // namespace voxphys::physics::bone
