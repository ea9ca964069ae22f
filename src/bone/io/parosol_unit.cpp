#include "bone/io/parosol_unit.hpp"

#include <algorithm>

#include "io/file/bytes.hpp"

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

ParosolDialect dialect_of(const ParosolOptions& options) {
  if (options.dialect != ParosolDialect::kAuto) return options.dialect;
  return options.fields == ParosolFields{} ? ParosolDialect::kTuWien : ParosolDialect::kParosolPy;
}

/// Each build of ParOSol has one unit, whatever its flags. Named fields only hint at the build, so
/// they never choose between two readings of one file: where hint and image disagree, the image
/// wins if it leaves no doubt, and otherwise the user must say.
ImageUnit image_unit(const ParosolOptions& options, std::span<const float> image) {
  const double expected =
      dialect_of(options) == ParosolDialect::kParosolPy ? kGigapascal : kMegapascal;
  if (options.dialect != ParosolDialect::kAuto) return {expected};
  const UnitEvidence evidence = unit_evidence(image);
  if ((evidence == UnitEvidence::kLikelyGigapascal) == (expected == kGigapascal)) return {expected};
  if (evidence == UnitEvidence::kSurelyMegapascal) {
    return {kMegapascal,
            {"Image is read in MPa, since in GPa most of it would be stiffer than any implant. "
             "parosol-py's build takes GPa, as `dialect` parosol-py does."}};
  }
  const auto [softest, stiffest] = std::ranges::minmax(image);
  refuse(
      options.file,
      "does not give the unit of Image, which runs from {:.6g} to {:.6g} {}. Give `dialect` "
      "parosol-py if it is in GPa, or `dialect` tu-wien if it is in MPa",
      softest, stiffest,
      expected == kGigapascal
          ? "GPa if the named fields stand for parosol-py's build, and that is too stiff for bone"
          : "MPa for TU Wien's build, and that is too soft for bone");
}

}  // namespace voxphys::physics::bone
