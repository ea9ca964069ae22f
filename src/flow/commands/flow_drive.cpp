#include "flow/commands/flow_drive.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "flow/io/waveform_table.hpp"
#include "io/table/spreadsheet.hpp"

namespace voxphys {
namespace {

constexpr double kSplitPower = 2;

Blood blood_of(const DriveOptions& options) {
  Blood blood{options.density, options.viscosity};
  const std::vector<double>& given = options.carreau_yasuda;
  if (options.rheology == Rheology::kNewtonian) {
    if (!given.empty()) throw InputError("--carreau-yasuda needs --rheology carreau-yasuda");
    return blood;
  }
  blood.thinning.emplace();
  if (given.size() == 4) blood.thinning = {given[0], given[1], given[2], given[3]};
  const auto [at_rest, time, sharpness, power] = *blood.thinning;
  if (given.size() % 4 != 0 || given.size() > 4 || at_rest < blood.viscosity || at_rest > 1e12 ||
      time <= 0 || sharpness <= 0 || sharpness > 20 || power <= 0 || power > 1) {
    throw InputError(
        "--carreau-yasuda takes four numbers: the viscosity at rest in Pa s, at least --viscosity; "
        "a time in s; an exponent a up to 20; and an index n between 0 and 1");
  }
  return blood;
}

/// In s.
double period_of(const WaveformTable& table, const DriveOptions& options, JobRun& run) {
  if (options.period) return *options.period;
  if (table.has_time_unit) return table.period;
  if (table.period < 0.05 || table.period > 5) {
    refuse(*options.inflow,
           "its times name no unit. Head them time_s or time_ms, or give --period");
  }
  run.add_notes({"The waveform's times name no unit, and were read in s."});
  return table.period;
}

Waveform read_waveform(const DriveOptions& options, JobRun& run) {
  const Path path = *options.inflow;
  WaveformTable table = parse_waveform(path, read_table_text(path, "a waveform"));
  if (!table.has_flow_unit && !options.mean_inflow) {
    refuse(path,
           "its flows have no unit. Give --mean-inflow in mL/s for a normalised waveform, or a "
           "heading such as flow_mL_per_s");
  }
  const Waveform shape(table.times, table.flows, table.period);
  if (!(shape.peak() > 0) ||
      !(shape.mean() >= (options.mean_inflow ? 1e-3 : -1e-3) * shape.peak())) {
    refuse(path, "its mean flow is {:.3g}. Flow into the vessel must be positive", shape.mean());
  }
  const double period = period_of(table, options, run);
  const double scale = options.mean_inflow ? *options.mean_inflow / shape.mean() : 1;
  for (double& flow : table.flows) flow *= scale;
  for (double& time : table.times) time *= period / table.period;
  return {std::move(table.times), std::move(table.flows), period};
}

Waveform inflow_of(const FlowOptions& options, JobRun& run) {
  const DriveOptions& drive = options.drive;
  if (!drive.inflow) throw InputError("give --inflow: a flow in mL/s, or a CSV file of one cycle");
  const std::optional<double> steady = parse_number(*drive.inflow);
  if (!steady) return read_waveform(drive, run);
  if (!(*steady >= 1e-12 && *steady <= 1e12)) {
    throw InputError("--inflow must be positive, between 1e-12 and 1e12 mL/s; not {}", *steady);
  }
  if (drive.mean_inflow || drive.period || options.cycles) {
    throw InputError(
        "--mean-inflow, --period and --cycles are for a waveform, and --inflow is steady");
  }
  return Waveform(*steady);
}

void check_outlets(const DriveOptions& options, const std::vector<int>& numbers) {
  const bool has_beds = !options.pressures.empty() || !options.windkessel.empty();
  if (int{has_beds} + int{!options.shares.empty()} + int{options.split_power.has_value()} > 1) {
    throw InputError("give one of --split-power, --shares, and --pressures or --windkessel");
  }
  if (options.split_power && (*options.split_power < 0 || *options.split_power > 10)) {
    throw InputError("--split-power must lie between 0 and 10");
  }
  const auto check_list = [&](std::string_view flag, const std::vector<double>& values,
                              std::size_t each, double least) {
    if (values.empty()) return;
    if (values.size() != each * numbers.size()) {
      throw InputError("{} needs {} for each outlet, in the order {}. That is {}, not {}", flag,
                       each == 1 ? "one number" : "three numbers", fmt::join(numbers, ", "),
                       each * numbers.size(), values.size());
    }
    if (std::ranges::min(values) < least || std::ranges::max(values) > 1e15) {
      throw InputError("{} must lie between {:g} and 1e15", flag, least);
    }
  };
  check_list("--shares", options.shares, 1, 0);
  check_list("--windkessel", options.windkessel, 3, 0);
  const bool serves_all = options.pressures.size() == 1;
  check_list("--pressures",
             serves_all ? std::vector(numbers.size(), options.pressures[0]) : options.pressures, 1,
             -1e15);
}

}  // namespace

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
      if (bed.proximal + bed.distal < 1e-12) {
        throw InputError("the Windkessel of outlet {} has no resistance", vessel.numbers[k]);
      }
      bed.share = 1 / (bed.proximal + bed.distal);
    }
    sum += beds.emplace_back(bed).share;
  }
  if (!(sum > 0)) throw InputError("--shares leaves no outlet with a flow");
  for (OutletBed& bed : beds) bed.share /= sum;
  return beds;
}

FlowCase case_of(const FlowOptions& options, JobRun& run) {
  const DriveOptions& drive = options.drive;
  FlowCase flow{.blood = blood_of(drive),
                .inflow = inflow_of(options, run),
                .is_split = drive.pressures.empty() && drive.windkessel.empty(),
                .profile = drive.profile,
                .collision = options.collision,
                .walls = options.walls,
                .frames = static_cast<int>(options.frames)};
  flow.tolerance = options.tolerance.value_or(flow.inflow.is_steady() ? 1e-3 : 1e-2);
  return flow;
}

std::string outlet_condition(const DriveOptions& options) {
  if (!options.windkessel.empty()) return "Windkessel";
  if (!options.pressures.empty()) return "given pressures";
  if (!options.shares.empty()) return "given shares";
  const double power = options.split_power.value_or(kSplitPower);
  return power == 2 ? "split by area" : fmt::format("split by radius to the power {}", power);
}

}  // namespace voxphys
