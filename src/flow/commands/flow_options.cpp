#include "flow/commands/flow_options.hpp"

#include "job/field_files.hpp"

namespace voxphys {
namespace {

constexpr std::int64_t kMostFrames = 1000;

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
                         "The side of a cell; by default from the openings and the inflow"),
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
                         "Scale the waveform to this mean"),
                  option("period", options.period, quantity("S", "s"),
                         "Stretch the waveform to this period"),
                  choice("profile", options.profile, {"developed", "parabolic", "flat"},
                         "Across the inlet. A developed one is Poiseuille's or Womersley's")}) +
         grouped(
             "The outlets, in the order of their numbers",
             {option(
                  "split_power", options.split_power, "POWER",
                  "Split the flow as this power of the radii: by default 2, or 3 for Murray's law"),
              option("shares", options.shares, "SHARE,...", "Split the flow in these proportions"),
              option("pressures", options.pressures, quantity("PA,...", "Pa"),
                     "At each outlet, or past each Windkessel. One value serves all"),
              option("windkessel", options.windkessel, "R1,C,R2",
                     "Proximal resistance, compliance and distal resistance, in Pa s/mL and mL/Pa. "
                     "Once for each outlet")}) +
         grouped("The blood",
                 {option("density", options.density, quantity("KG_PER_M3", "kg/m3"), "The density"),
                  option("viscosity", options.viscosity, quantity("PA_S", "Pa s"),
                         "The viscosity, or its limit at high shear"),
                  choice("rheology", options.rheology, {"newtonian", "carreau-yasuda"},
                         "Whether the blood thins with shear"),
                  option("carreau_yasuda", options.carreau_yasuda, "MU0,LAMBDA,A,N",
                         "The law's constants, in Pa s and s; by default 0.056,1.902,1.25,0.22")});
}

void require_positive(std::string_view flag, std::optional<double> value) {
  if (value && !(*value >= 1e-12 && *value <= 1e12)) {
    throw InputError("{} must be positive, between 1e-12 and 1e12; not {}", flag, *value);
  }
}

}  // namespace

bool FlowOptions::wants(std::string_view field) const {
  return is_chosen(fields, field);
}

OptionList describe(FlowOptions& options) {
  const Option fields = fields_option(options.fields, {"velocity", "pressure", "wall"});
  const Option frames = option("frames", options.frames, "N",
                               "So many states of the last cycle make the series for ParaView");
  const OptionList solving{
      option("tolerance", options.tolerance, "ERROR",
             "Stop at this relative change: by default 0.001 still to come if steady, or 0.01 over "
             "a cycle"),
      option("steps", options.steps, "N", "Stop after so many time steps at the latest"),
      option("cycles", options.cycles, "N", "Stop after so many cycles at the latest"),
      option("checkpoint_seconds", options.checkpoint_seconds, quantity("SECONDS", "s"),
             "The least time between checkpoints in --out, from which the same command goes on"),
      choice("collision", options.collision, {"bgk", "trt", "central"},
             "One or two relaxation times, or central moments, which stay stable in arteries"),
      choice("walls", options.walls, {"interpolated", "halfway"},
             "Bounce back at the true surface, or half way between cells"),
      option("time_step", options.time_step, quantity("S", "s"),
             "The longest time step, in place of the chosen one"),
  };
  return describe_vessel(options.vessel) + describe_drive(options.drive) +
         grouped("Solving", solving) + grouped("Fields", {fields, frames}) + describe(options.run);
}

void check(const FlowOptions& options) {
  require_positive("--cell-size", options.vessel.cell_size);
  require_positive("--mean-inflow", options.drive.mean_inflow);
  require_positive("--period", options.drive.period);
  require_positive("--density", options.drive.density);
  require_positive("--viscosity", options.drive.viscosity);
  require_positive("--time-step", options.time_step);
  require_positive("--steps", options.steps);
  require_positive("--cycles", options.cycles);
  if (options.tolerance && !(*options.tolerance >= 1e-6 && *options.tolerance <= 0.5)) {
    throw InputError("--tolerance must lie between 1e-6 and 0.5");
  }
  if (options.frames < 1 || options.frames > kMostFrames) {
    throw InputError("--frames must lie between 1 and {}", kMostFrames);
  }
  if (options.checkpoint_seconds < 0) throw InputError("--checkpoint-seconds must not be negative");
}

}  // namespace voxphys
