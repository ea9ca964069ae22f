// The options of `flow`, and the keys of its result.
#include "flow/commands/commands.hpp"
#include "job/checkpoint.hpp"
#include "job/field_files.hpp"
#include "scan/commands/scan.hpp"
#include "voxphys/flow.hpp"

namespace voxphys {
namespace {

/// These limits lie far outside real use, and keep the products of several values finite.
constexpr Range kPhysical{.low = 1e-12,
                          .high = 1e12,
                          .hint = "It must be positive, and in the unit that the help states"};
constexpr Range kBedValues{.low = 0, .high = 1e15};
constexpr Range kPressures{.low = -1e15, .high = 1e15};
constexpr Range kSplitPowers{.low = 0, .high = 10};
/// Single precision shows no smaller change.
constexpr Range kFlowTolerances{.low = 1e-6, .high = 0.5};
constexpr Range kFrameCounts{.low = 1, .high = 1000};

/// The lattice works in single precision, so this share of a quantity's scale is round-off.
constexpr double kRoundOff = 1e-6;

OptionList describe_vessel(VesselOptions& options) {
  OptionList scan = describe(options.scan);
  scan.front().name = "vessel";
  scan.front().help = "An STL file, a segmented scan, or a folder of slices";
  std::ranges::find(scan, "threshold", &Option::name)->help =
      "Blood is above it: a stored value, such as 63, or 200HU or otsu";
  Option units = option("units", options.units, "", "The unit of an STL file, which states none");
  units.choices = {"m", "cm", "mm", "um", "in"};
  return grouped("The vessel",
                 {units,
                  option("cell_size", options.cell_size, quantity("MM", "mm"),
                         "The side of a cell; by default from the openings and the inflow")
                      .within(kPhysical),
                  option("inlet", options.inlet, "N|X,Y,Z",
                         "An opening's number, or a point near it in the file's unit. Without it "
                         "the openings are listed"),
                  option("closed", options.closed, "N,...", "Openings that are to be walls")}) +
         scan;
}

OptionList describe_drive(DriveOptions& options) {
  return grouped("The inflow",
                 {option("inflow", options.inflow,
                         {"ML_PER_S|WAVEFORM.csv", Role::kNumberOrInput, "mL/s"},
                         "A steady flow, or a table of one cycle whose headings give the units"),
                  option("mean_inflow", options.mean_inflow, quantity("ML_PER_S", "mL/s"),
                         "Scale the waveform to this mean")
                      .within(kPhysical),
                  option("period", options.period, quantity("S", "s"),
                         "Stretch the waveform to this period")
                      .within(kPhysical),
                  choice("profile", options.profile, {"developed", "parabolic", "flat"},
                         "Across the inlet. A developed one is Poiseuille's or Womersley's")}) +
         grouped(
             "The outlets, in the order of their numbers",
             {option(
                  "split_power", options.split_power, "POWER",
                  "Split the flow as this power of the radii: by default 2, or 3 for Murray's law")
                  .within(kSplitPowers),
              option("shares", options.shares, "SHARE,...", "Split the flow in these proportions")
                  .within(kBedValues),
              option("pressures", options.pressures, quantity("PA,...", "Pa"),
                     "At each outlet, or past each Windkessel. One value serves all")
                  .within(kPressures),
              option("windkessel", options.windkessel, "R1,C,R2",
                     "Proximal resistance, compliance and distal resistance, in Pa s/mL and mL/Pa. "
                     "Once for each outlet")
                  .within(kBedValues)}) +
         grouped("The blood",
                 {option("density", options.density, quantity("KG_PER_M3", "kg/m3"), "The density")
                      .within(kPhysical),
                  option("viscosity", options.viscosity, quantity("PA_S", "Pa s"),
                         "The viscosity, or its limit at high shear")
                      .within(kPhysical),
                  choice("rheology", options.rheology, {"newtonian", "carreau-yasuda"},
                         "Whether the blood thins with shear"),
                  option("carreau_yasuda", options.carreau_yasuda, "MU0,LAMBDA,A,N",
                         "The law's constants, in Pa s and s; by default 0.056,1.902,1.25,0.22")});
}

/// A row of the table of openings, with the sizes below which its numbers are round-off.
struct OpeningRow {
  OpeningResult opening;
  double flow_round_off = 0;
  double pressure_round_off = 0;
};

Keys describe(const OpeningRow& row) {
  const OpeningResult& opening = row.opening;
  return {
      key("number", opening.number, "", "Openings are numbered from the largest"),
      key("role", std::string(opening.is_inlet ? "inlet" : "outlet"), "", "inlet or outlet"),
      key("flow_ml_per_s", opening.flow_ml_per_s, "mL/s",
          "The outward flow; for a pulse, its mean over the last cycle")
          .zero_below(row.flow_round_off),
      key("pressure_Pa", opening.pressure_pa, "Pa",
          "The pressure; for a pulse, its mean over the last cycle")
          .zero_below(row.pressure_round_off),
      key("lowest_pressure_Pa", opening.lowest_pressure_pa, "Pa", "The minimum over the last cycle")
          .zero_below(row.pressure_round_off),
      key("highest_pressure_Pa", opening.highest_pressure_pa, "Pa",
          "The maximum over the last cycle")
          .zero_below(row.pressure_round_off),
      key("radius_mm", opening.radius_mm, "mm", "The radius of a circle with the section's area"),
      key("centre_mm", opening.centre_mm, "mm", "The centre of the opening")
          .zero_below(kRoundOff * opening.radius_mm),
  };
}

std::vector<OpeningRow> opening_rows(const FlowResult& result) {
  double flow = 0;
  double pressure = 0;
  for (const OpeningResult& opening : result.openings) {
    flow = std::max(flow, std::abs(opening.flow_ml_per_s));
    pressure = std::max(pressure, std::abs(opening.pressure_pa));
  }
  std::vector<OpeningRow> rows;
  rows.reserve(result.openings.size());
  for (const OpeningResult& opening : result.openings) {
    rows.push_back({opening, kRoundOff * flow, kRoundOff * pressure});
  }
  return rows;
}

struct TimeHistory {
  std::vector<double> times;
  std::vector<std::vector<double>> flows = {}, pressures = {};
};

Keys describe(const TimeHistory& history) {
  return {key("flow_ml_per_s", history.flows, "mL/s", "Each opening's outward flow at the times"),
          key("pressure_Pa", history.pressures, "Pa", "Each opening's pressure at the times"),
          key("time_s", history.times, "s", "The times. A pulse's start lies before 0")};
}

TimeHistory time_history(const FlowResult& result) {
  TimeHistory history{result.times};
  for (const OpeningResult& opening : result.openings) {
    history.flows.push_back(opening.flows);
    history.pressures.push_back(opening.pressures);
  }
  return history;
}

/// The means over a cycle matter most if there are any, and otherwise the last state does.
Keys wall_keys(const FlowResult& result) {
  const WallSpread tawss = result.tawss.value_or(WallSpread{});
  const WallSpread osi = result.osi.value_or(WallSpread{});
  Keys last{
      key("mean_wss_Pa", result.wss.mean, "Pa",
          "The magnitude of the wall shear stress at the end, averaged by area"),
      key("max_wss_Pa", result.wss.max, "Pa", "The highest wall shear stress at the end"),
      key("peak_speed_m_per_s", result.peak_speed, "m/s",
          "The highest speed; for a pulse, over the last cycle"),
  };
  for (Key& each : last) each.prominence = result.tawss ? Prominence::kFinding : Prominence::kFirst;
  return when(result.tawss.has_value(),
              {key("mean_tawss_Pa", tawss.mean, "Pa",
                   "The time-averaged wall shear stress of the last cycle, averaged by area")
                   .first(),
               key("max_tawss_Pa", tawss.max, "Pa", "The highest time-averaged wall shear stress")
                   .first(),
               key("mean_osi", osi.mean, "", "The oscillatory shear index, averaged by area")
                   .first()
                   .zero_below(kRoundOff),
               key("max_osi", osi.max, "", "The highest oscillatory shear index")
                   .zero_below(kRoundOff)}) +
         std::move(last);
}

}  // namespace

OptionList describe(FlowOptions& options) {
  const Option fields = fields_option(options.fields, {"velocity", "pressure", "wall"});
  const Option frames = option("frames", options.frames, "N",
                               "So many states of the last cycle make the series for ParaView")
                            .within(kFrameCounts);
  const OptionList solving{
      option("tolerance", options.tolerance, "ERROR",
             "Stop at this relative change: by default 0.001 still to come if steady, or 0.01 over "
             "a cycle")
          .within(kFlowTolerances),
      option("steps", options.steps, "N", "Stop after so many time steps at the latest")
          .within(kPositive),
      option("cycles", options.cycles, "N", "Stop after so many cycles at the latest")
          .within(kPositive),
      checkpoint_option(options.checkpoint_seconds),
      choice("collision", options.collision, {"bgk", "trt", "central"},
             "One or two relaxation times, or central moments, which stay stable in arteries"),
      choice("walls", options.walls, {"interpolated", "halfway"},
             "Bounce back at the true surface, or half way between cells"),
      option("time_step", options.time_step, quantity("S", "s"),
             "The longest time step, in place of the chosen one")
          .within(kPhysical),
  };
  return describe_vessel(options.vessel) + describe_drive(options.drive) +
         grouped("Solving", solving) + grouped("Fields", {fields, frames}) + describe(options.run);
}

Keys describe(const FlowResult& result) {
  const bool pulses = result.period.has_value();
  return Keys{
             key("converged", result.converged, "", "Whether the flow became steady or periodic")} +
         wall_keys(result) +
         Keys{
             key("outlets", result.outlets, "", "The condition that held at the outlets"),
             key("openings", opening_rows(result), "", "The flow and the pressure at each opening"),
             key("history", time_history(result), "", "The time history of each opening").stored(),
             key("flow_imbalance", result.imbalance, "",
                 "The sum of the openings' flows, over the inflow")
                 .on_model()
                 .zero_below(kRoundOff),
             key("estimated_error", result.estimated_error, "",
                 "The relative distance from the steady or periodic state, without the cells' "
                 "error")
                 .or_null()
                 .on_model(),
             key("reynolds_number", result.inlet.mean_reynolds, "",
                 "At the inlet, for the mean flow")
                 .on_model(),
             key("peak_reynolds_number", result.inlet.peak_reynolds, "",
                 "At the inlet, for the peak flow")
                 .when(pulses)
                 .on_model(),
             key("womersley_number", result.inlet.womersley, "", "At the inlet")
                 .when(pulses)
                 .on_model(),
             key("period_s", result.period, "s", "The length of a cycle").on_model(),
             key("cycles", result.cycles, "", "The whole cycles that were run")
                 .when(pulses)
                 .on_model(),
             key("fluid_cells", result.fluid_cells, "", "The cells that the inlet feeds")
                 .on_model(),
             key("cell_size_mm", result.units.mm, "mm", "The side of a cell").on_model(),
             key("time_step_s", result.units.seconds, "s", "The length of a time step").on_model(),
             key("steps", result.steps, "", "The time steps, those of a checkpoint included")
                 .on_model(),
             key("resumed_steps", result.resumed_steps, "", "The time steps that a checkpoint held")
                 .when(result.resumed_steps > 0)
                 .on_model(),
             key("mflups", result.mflups, "", "Millions of cell updates in a second").on_model(),
         };
}

}  // namespace voxphys
