// A problem of heat conduction on a mesh, in any consistent units.
#pragma once

#include <limits>
#include <memory>

#include "heat/mesh/mesh.hpp"

namespace voxphys::physics::heat::fem {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

/// Values against an ascending argument: linear between rows, and constant beyond them.
struct Curve {
  /// The number of values in a row.
  int width = 1;
  std::vector<double> arguments = {};
  std::vector<double> values = {};

  bool varies() const { return arguments.size() > 1; }
  double at(double argument, int column = 0) const;
};

struct Section {
  /// It is a table against temperature of xx, xy, yy, xz, yz and zz, in global axes.
  std::shared_ptr<const Curve> conductivity;
  /// Density times specific heat, against temperature. It is null if no step is transient.
  std::shared_ptr<const Curve> capacity;
  /// Only plane elements have a thickness.
  double thickness = 1;
};

/// A factor against time.
struct Amplitude {
  /// For a periodic one, the rows are the coefficients of cosine and sine, and the arguments their
  /// circular frequencies.
  enum Form { kLinear, kSmoothStep, kPeriodic };

  Form form = kLinear;
  Curve curve = {};
  /// The time at which a periodic one starts, and its mean.
  double start = 0, mean = 0;
  /// Whether its time counts from the start of the first step, and not of the current one.
  bool total_time = false;
  /// It replaces the magnitude that it would multiply.
  bool absolute = false;

  double at(double time) const;
};

/// Nodes, elements or faces, in ascending order.
using Targets = std::shared_ptr<const std::vector<std::uint32_t>>;

/// A magnitude that may follow an amplitude.
struct Magnitude {
  double value = 0;
  std::shared_ptr<const Amplitude> amplitude = {};
};

/// A Dirichlet condition. Where several have one node, the last one counts.
struct PrescribedTemperature {
  Targets nodes;
  Magnitude temperature;
};

struct Load {
  enum Site { kNodes, kElements, kFaces };
  enum Law { kFlux, kFilm, kRadiation };

  /// The loads of one step add up. A later step's load replaces those of the same keyword and
  /// surface on its targets. Both are any numbers that tell them apart.
  int keyword = 0;
  std::uint32_t surface = 0;
  Site site = kNodes;
  Law law = kFlux;
  Targets targets = {};
  /// The inward flux, the film coefficient, or the emissivity times Stefan and Boltzmann's
  /// constant.
  Magnitude strength = {};
  /// The temperature of the surroundings.
  Magnitude sink = {};
  /// A factor on the film coefficient, against the temperature of the surface.
  std::shared_ptr<const Curve> film = {};
};

struct Incrementation {
  double period = 1;
  double first = 1;
  /// The limits below apply only where the solver may choose the increments.
  bool automatic = false;
  double minimum = 0;
  double maximum = kUnlimited;
  /// Abaqus's DELTMX limits the change of any free temperature in one increment.
  double max_change = kUnlimited;
};

struct Step {
  std::string name = {};
  bool steady = false;
  /// What follows no amplitude changes linearly over the step, and not at its start.
  bool ramp = false;
  Incrementation increments = {};
  std::int64_t max_increments = INT64_MAX;
  /// The step ends early once no temperature changes faster.
  double settled_rate = 0;

  /// What earlier steps set stays, unless it is released or cleared.
  bool releases_prescribed = false;
  std::vector<int> cleared_keywords = {};
  std::vector<PrescribedTemperature> prescribed = {};
  std::vector<Load> loads = {};
};

/// The numbers by which the user knows nodes and elements.
struct Labels {
  Array<std::int32_t> nodes, elements;
  /// This is each node's index in `instances`. The first instance has no name.
  Array<std::int32_t> node_instances;
  std::vector<std::string> instances;

  /// Returns a name such as "17" or "Plate-1.17".
  std::string node_name(std::uint32_t node) const;
};

struct MeshModel {
  Mesh mesh;
  Labels labels;
  std::vector<Section> sections;
  Array<double> initial_temperatures;
  double absolute_zero = 0;
  std::vector<Step> steps;
};

/// Both have a value for each node.
struct MeshState {
  Array<double> temperatures, reactions;
};

/// Returns the heat flux in the middle of each element: x, y and z of one after another.
Array<float> heat_fluxes(const MeshModel& model, std::span<const double> temperatures);

}  // namespace voxphys::physics::heat::fem
