// What the values of a ParOSol image say of their unit, which the file does not give.
#pragma once

#include <span>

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

}  // namespace voxphys::physics::bone
