#include "flow/vessel/vessel_lattice.hpp"

#include <numbers>
#include <numeric>

namespace voxphys::physics::flow {
namespace {

Fluid fluid_of(const FlowCase& flow, const LatticeUnits& units) {
  const auto viscosity_at = [blood = flow.blood, units](double shear_rate) {
    return blood.kinematic_viscosity(shear_rate / units.seconds) * units.seconds /
           (units.mm * units.mm);
  };
  Fluid fluid{.collision = flow.collision, .viscosity = viscosity_at(0)};
  if (flow.blood.thinning) fluid.viscosity_at = viscosity_at;
  return fluid;
}

/// The vessel must outlive it.
FlowDomain domain_of(const Vessel& vessel, const FlowCase& flow) {
  FlowDomain domain{vessel.fluid};
  for (const Opening& opening : vessel.openings) {
    domain.openings.push_back(
        {opening.axis, domain.openings.empty() ? Drive::kFlow : Drive::kPressure});
  }
  const auto cuts = std::make_shared<LinkCuts>(vessel.surface, vessel.grid, vessel.fluid);
  domain.crossing = [&vessel, &flow, cuts, owners = vessel.opening_of_triangles()](
                        const Index3& cell, int direction) {
    const auto [x, y, z] = kVelocities[direction];
    const auto cut = cuts->find(cell, {x, y, z});
    Crossing crossing{.opening = cut ? owners[cut->triangle] : -1};
    if (flow.walls == Walls::kInterpolated) crossing.fraction = cut ? cut->fraction : 1;
    if (crossing.opening == 0 && flow.profile != InletProfile::kFlat) {
      crossing.profile = 1 - std::pow(vessel.radial_share(0, cell, direction), 2);
    }
    return crossing;
  };
  return domain;
}

/// An opening reads the pressure in its cells, which lie a little way inside. This is Poiseuille's
/// resistance of that way, in lattice units.
double resistance_to_plane(const Opening& opening, double viscosity, const LatticeUnits& units) {
  double reach = 0;
  for (const auto& [x, y, z] : kVelocities) {
    reach = std::max(reach, dot(opening.normal, {1.0 * x, 1.0 * y, 1.0 * z}));
  }
  const double way = reach / 2 / dot(opening.normal, opening.axis);
  return 8 * viscosity * units.seconds / (units.mm * units.mm) * way /
         (std::numbers::pi * std::pow(opening.radius() / units.mm, 4));
}

}  // namespace

Array<float> FlowField::velocity_along(int axis) const {
  Array<float> values(velocity.size() / 3);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = velocity[3 * i + axis];
  return values;
}

VesselLattice::VesselLattice(const Vessel& vessel, const FlowCase& flow, Device& device,
                             Communicator& ranks, double longest_step)
    : vessel_(vessel),
      flow_(flow),
      schedule_(vessel, flow, longest_step),
      units_{vessel.cell_size(), schedule_.time_step, flow.blood.density},
      lattice_(domain_of(vessel, flow), fluid_of(flow, units_), device, ranks),
      outlets_(flow, lattice_, units_, schedule_),
      gauge_(vessel, lattice_.cells()) {
  const InletScales inlet = inlet_scales(vessel, flow);
  for (const Opening& opening : vessel.openings) {
    resistances_.push_back(resistance_to_plane(opening, inlet.viscosity, units_));
  }
  if (flow.inflow.is_steady() || flow.profile != InletProfile::kDeveloped) return;
  womersley_.emplace(flow.inflow, inlet.womersley);
  for (const auto& [cell, direction, opening] : lattice_.opening_links()) {
    radial_shares_.push_back(opening == 0 ? vessel.radial_share(0, cell, direction) : 1);
  }
}

double VesselLattice::time_at(double step) const {
  return (step - (flow_.inflow.is_steady() ? 0 : schedule_.start_steps())) * units_.seconds;
}

/// Its first two derivatives vanish at both ends, so it makes little sound.
double VesselLattice::ramp_at(double step) const {
  const double s = std::min(step / schedule_.ramp_steps, 1.0);
  return s * s * s * (10 - s * (15 - 6 * s));
}

std::vector<double> VesselLattice::advance(std::int64_t steps) {
  const double end = lattice_.steps() + steps;
  if (womersley_) {
    const double middle = end - (steps - 1) / 2.0;
    const double area = std::numbers::pi * std::pow(vessel_.openings[0].radius() / units_.mm, 2);
    const double scale = -ramp_at(middle) / (units_.ml_per_s() * area);
    std::vector<float> speeds =
        womersley_->excess(time_at(middle) / flow_.inflow.period(), radial_shares_);
    for (float& speed : speeds) speed *= scale;
    lattice_.reshape_profiles(speeds);
  }
  std::vector<double> drives{-ramp_at(end) * flow_.inflow(time_at(end)) / units_.ml_per_s()};
  drives.insert(drives.end(), outlets_.drives().begin(), outlets_.drives().end());
  std::vector<OpeningReading> readings = lattice_.advance(steps, drives);
  for (std::size_t k = 0; k < readings.size(); ++k) {
    readings[k].pressure -= resistances_[k] * readings[k].flow;
  }
  outlets_.respond(readings);
  std::vector<double> values;
  for (const auto& [flow, pressure] : readings) {
    values.insert(values.end(),
                  {flow * units_.ml_per_s(), (pressure + outlets_.level()) * units_.pascals()});
  }
  return values;
}

FlowField VesselLattice::field(std::int64_t stride, bool wanted) {
  constexpr std::int64_t kPiece = 1 << 16;
  const std::int64_t count = (vessel_.fluid_cells + stride - 1) / stride;
  FlowField field{Array<float>(wanted ? 3 * count : 0), Array<float>(wanted ? count : 0)};
  for (std::int64_t first = 0; first < count; first += kPiece) {
    std::vector<std::int64_t> cells(std::min(kPiece, count - first));
    for (std::int64_t i = 0; i < std::ssize(cells); ++i) cells[i] = (first + i) * stride;
    const Array<CellState> states = lattice_.sample(cells);
    for (std::int64_t i = 0; i < std::ssize(cells) && wanted; ++i) {
      for (int axis = 0; axis < 3; ++axis) {
        field.velocity[3 * (first + i) + axis] = states[i].velocity[axis] * units_.m_per_s();
      }
      field.pressure[first + i] = (states[i].pressure + outlets_.level()) * units_.pascals();
    }
  }
  return field;
}

}  // namespace voxphys::physics::flow
