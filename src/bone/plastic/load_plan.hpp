// How far a test past yield goes, and how accurately.
#pragma once

#include "bone/setup/loading.hpp"
#include "voxphys/plasticity.hpp"

namespace voxphys::physics::bone {

/// Displacements and loads are in the units of CurvePoint.
struct LoadPlan {
  /// The displacement of the elastic solution that the path starts from. Its sign gives the sense
  /// of the test.
  double solved_displacement = 0;
  double stiffness = 0;
  /// The path ends at this displacement, unless the load reaches `load` before.
  double displacement = 0;
  std::optional<double> load;
  /// If given, a step ends at each of so many equal parts of the displacement. More lie between
  /// them where the curve bends.
  std::optional<std::int64_t> steps;
  /// The displacement that goes with a strain of 1. Where the ends turn, strain is their largest
  /// relative motion over the height.
  double gauge = 0;
  /// The permanent displacement that defines the yield point, which the steps must resolve.
  double offset = 0;
  /// The error of each step's energy, relative to the work in that step.
  double tolerance = 0;
  std::int64_t max_iterations = 0;

  /// It is 1 for the load case as it stands, and -1 for its reverse.
  double sense() const { return solved_displacement < 0 ? -1 : 1; }
};

/// Throws an InputError if the options divide a test that ends at a load into equal parts.
void require_valid_steps(const PlasticityOptions& options);

/// Throws an InputError if the load case has forces.
void require_prescribed_displacements(const LoadCase& load);

/// `energy` is u'Ku of the elastic solution for the loading's load case as it stands.
LoadPlan plan_load(const Analysis& analysis, const Loading& loading, double energy,
                   const PlasticityOptions& options, const Accuracy& accuracy);

}  // namespace voxphys::physics::bone
