#include "flow/vessel/drive.hpp"

#include <fmt/format.h>

namespace voxphys::physics::flow {
namespace {

/// The flow splits by area unless the user says otherwise.
constexpr double kSplitPower = 2;
/// Beyond these the Carreau-Yasuda law's powers leave the range of a double.
constexpr double kMaxViscosityAtRest = 1e12;
constexpr double kMaxSharpness = 20;
/// In Pa s/mL. A bed's share of the flow is estimated as the inverse of its resistance.
constexpr double kMinResistance = 1e-12;

void check_outlets(const DriveOptions& options, const std::vector<int>& numbers) {
  const bool has_beds = !options.pressures.empty() || !options.windkessel.empty();
  if (int{has_beds} + int{!options.shares.empty()} + int{options.split_power.has_value()} > 1) {
    throw InputError("give one of `split_power`, `shares`, and `pressures` or `windkessel`");
  }
  const auto check_list = [&](std::string_view name, const std::vector<double>& values,
                              std::size_t each) {
    if (values.empty() || values.size() == each * numbers.size()) return;
    throw InputError("{} needs {} for each outlet, in the order {}. That is {}, not {}", name,
                     each == 1 ? "one number" : "three numbers", fmt::join(numbers, ", "),
                     each * numbers.size(), values.size());
  };
  check_list("`shares`", options.shares, 1);
  check_list("`windkessel`", options.windkessel, 3);
  if (options.pressures.size() != 1) check_list("`pressures`", options.pressures, 1);
}

}  // namespace

Blood blood_of(const DriveOptions& options) {
  Blood blood{.density = options.density, .viscosity = options.viscosity};
  const std::vector<double>& given = options.carreau_yasuda;
  if (options.rheology == Rheology::kNewtonian) {
    if (!given.empty()) throw InputError("`carreau_yasuda` needs `rheology` carreau-yasuda");
    return blood;
  }
  blood.thinning.emplace();
  if (given.size() == 4) blood.thinning = {given[0], given[1], given[2], given[3]};
  const auto [at_rest, time, sharpness, power] = *blood.thinning;
  if (given.size() % 4 != 0 || given.size() > 4 || at_rest < blood.viscosity ||
      at_rest > kMaxViscosityAtRest || time <= 0 || sharpness <= 0 || sharpness > kMaxSharpness ||
      power <= 0 || power > 1) {
    throw InputError(
        "`carreau_yasuda` takes four numbers: the viscosity at rest in Pa s, at least `viscosity`; "
        "a time in s; an exponent a up to 20; and an index n between 0 and 1");
  }
  return blood;
}

std::vector<OutletBed> outlets_of(const DriveOptions& options, const VesselModel& model) {
  check_outlets(options, model.outlet_numbers);
  const Vessel& vessel = model.vessel;
  std::vector<OutletBed> beds;
  double sum = 0;
  for (std::size_t k = 1; k < vessel.openings.size(); ++k) {
    const std::size_t i =
        std::ranges::find(model.outlet_numbers, vessel.numbers[k]) - model.outlet_numbers.begin();
    OutletBed bed{std::pow(vessel.openings[k].radius(), options.split_power.value_or(kSplitPower))};
    if (!options.shares.empty()) bed.share = options.shares[i];
    if (!options.pressures.empty()) bed.pressure = options.pressures[i % options.pressures.size()];
    if (!options.windkessel.empty()) {
      bed.proximal = options.windkessel[3 * i];
      bed.compliance = options.windkessel[3 * i + 1];
      bed.distal = options.windkessel[3 * i + 2];
      if (bed.proximal + bed.distal < kMinResistance) {
        throw InputError("the Windkessel of outlet {} has no resistance", vessel.numbers[k]);
      }
      bed.share = 1 / (bed.proximal + bed.distal);
    }
    sum += beds.emplace_back(bed).share;
  }
  if (!(sum > 0)) throw InputError("`shares` leaves no outlet with a flow");
  for (OutletBed& bed : beds) bed.share /= sum;
  return beds;
}

std::string outlet_condition(const DriveOptions& options) {
  if (!options.windkessel.empty()) return "Windkessel";
  if (!options.pressures.empty()) return "given pressures";
  if (!options.shares.empty()) return "given shares";
  const double power = options.split_power.value_or(kSplitPower);
  return power == 2 ? "split by area" : fmt::format("split by radius to the power {}", power);
}

}  // namespace voxphys::physics::flow
