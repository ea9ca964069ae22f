// A mechanical test of bone past yield. docs/plasticity.md describes the options, which have the
// names of the command line. Lengths are in mm, forces in N, and moduli and stresses in MPa.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "voxphys/bone.hpp"

namespace VOXPHYS_API voxphys {

/// The yield stress in compression is given in exactly one of the first three ways.
struct YieldOptions {
  std::optional<double> yield_stress;
  /// The yield stress over each element's modulus.
  std::optional<double> yield_strain;
  /// S, M and P of S (E / M)^P, for an element of modulus E.
  std::vector<double> yield_power;
  /// The yield stress in tension over that in compression. 1 is von Mises' law, and any other value
  /// gives Drucker and Prager's.
  double tension_ratio = 1;
  /// The slope of the stress against the strain after yield in compression, over the modulus.
  double hardening = 0;
};

struct PlasticityOptions {
  ModelOptions model;
  YieldOptions yield;
  /// It may have supports, but no loads.
  LoadingOptions loading;
  /// A load step ends at each of so many equal parts of the test. More lie between them.
  std::optional<std::int64_t> steps;
  /// The permanent strain that defines the yield point.
  double yield_offset = 0.002;
  /// The minimum time between two checkpoints in the output folder.
  double checkpoint_seconds = 30;
  FieldOptions fields{.fields = {"plastic-strain"}};
  /// The tolerance is the error of each load step's energy, relative to the work in that step.
  SolverOptions solver{.tolerance = 1e-4};
  RunOptions run;
};

/// The options on yield in one form.
struct YieldLaw {
  /// An element of modulus E yields in compression at stress (E / modulus)^exponent.
  double stress = 0;
  double modulus = 1;
  double exponent = 0;
  /// These two are as in YieldOptions.
  double tension_ratio = 1;
  double hardening = 0;

  double yield_stress(double element_modulus) const;
  /// The factor on the trace of the stress in the yield condition.
  double friction() const { return (1 - tension_ratio) / (1 + tension_ratio); }
};

/// The end of a load step, in magnitudes. If the test is a rotation, the displacement is an angle
/// in radians and the load is a moment in N mm.
struct CurvePoint {
  double displacement = 0;
  double load = 0;
  /// The iterations that led here, including those of attempts that were given up.
  std::int64_t iterations = 0;
};

/// It starts at zero, and its second point ends the elastic part.
using LoadCurve = std::vector<CurvePoint>;

/// Displacements and loads are in the units of CurvePoint.
struct PlasticityResult : Result {
  Test test = Test::kAxial;
  Axis axis = Axis::kZ;
  YieldLaw law = {};
  LoadCurve curve = {};
  /// The displacement that goes with a strain of 1.
  double gauge = 1;
  /// The permanent displacement that defines the yield point.
  double offset = 0;
  /// The elastic slope of the curve.
  double stiffness = 0;
  /// It is empty if the test ends before yield.
  std::optional<CurvePoint> yield = {};
  double ultimate_load = 0;
  /// The last slope of the curve over the elastic one.
  double final_slope_ratio = 0;
  std::int64_t yielded_elements = 0;
  double max_plastic_strain = 0;
  /// The load steps that came from a checkpoint.
  std::int64_t resumed_steps = 0;
  SpecimenRecord specimen = {};
  Precision precision = Precision::kSingle;
  ModelRecord model = {};
};

/// Loads a bone past yield. With `run.out` it goes on from a checkpoint there, if there is one.
PlasticityResult plasticity(const PlasticityOptions& options, Session& session = quiet_session());

}  // namespace VOXPHYS_API voxphys
