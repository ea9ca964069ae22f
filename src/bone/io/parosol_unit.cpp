#include "bone/io/parosol_unit.hpp"

#include <algorithm>

namespace voxphys::physics::bone {
namespace {

/// In MPa, the stiffest voxel of any bone lies above this. In GPa, titanium alloys begin here.
constexpr float kLeastPeak = 100;
/// In GPa: the stiffest bone tissue, and the stiffest implant, which is of alumina.
constexpr float kStiffestTissue = 40;
constexpr float kStiffestImplant = 450;

}  // namespace

UnitEvidence unit_evidence(std::span<const float> moduli) {
  const auto count_from = [&](float limit) {
    return std::ranges::count_if(moduli, [limit](float value) { return value >= limit; });
  };
  const auto implant = count_from(kLeastPeak);
  if (implant == 0) return UnitEvidence::kLikelyGigapascal;
  const auto too_stiff = count_from(kStiffestImplant);
  if (2 * too_stiff > std::ssize(moduli)) return UnitEvidence::kSurelyMegapascal;
  // Graded bone in MPa has values between those of tissue and of an implant in GPa.
  const bool has_gap = implant < std::ssize(moduli) && count_from(kStiffestTissue) == implant;
  return has_gap && too_stiff == 0 ? UnitEvidence::kLikelyGigapascal
                                   : UnitEvidence::kLikelyMegapascal;
}

}  // namespace voxphys::physics::bone
