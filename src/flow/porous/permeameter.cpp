#include "flow/porous/permeameter.hpp"

#include <fmt/format.h>

#include <cmath>

#include "flow/porous/pores.hpp"

namespace voxphys::physics::flow {

double cubic_side(const Geometry& geometry) {
  // Scanners round the sides that they state, so cubes may differ by this ratio.
  constexpr double kMaxAspect = 1.001;
  const Vector3 sides = geometry.sides();
  const auto [shortest, longest] = std::ranges::minmax(sides);
  if (longest > kMaxAspect * shortest) {
    throw InputError("the flow needs cubic voxels, and these are {:g} mm. Give `resample` {:g}",
                     fmt::join(sides, " x "), shortest);
  }
  return std::cbrt(sides[0] * sides[1] * sides[2]);
}

Permeameter::Permeameter(const PoreSpace& space, double voxel_size, int axis,
                         const SeepageSettings& settings, Device& device, Communicator& ranks)
    : open_pores_(percolating_pores(space.pores, axis, settings.periodic)),
      voxel_size_(voxel_size),
      result_{.axis = axis, .cells = open_pores_.count()} {
  result_.open_porosity = 1.0 * result_.cells / space.specimen_voxels;
  if (result_.cells > 0) seepage_.emplace(open_pores_, axis, settings, device, ranks);
}

AxisPermeability Permeameter::measure(Monitor& monitor) {
  constexpr double kMetresPerMm = 1e-3;
  if (!seepage_) return result_;
  const SeepageResult& flow = result_.flow.emplace(seepage_->settle(monitor));
  // Darcy's velocity is the mean over the whole specimen, and not only over its pores.
  for (int a = 0; a < 3; ++a) {
    result_.permeability[a] =
        result_.open_porosity * flow.mobility[a] * std::pow(kMetresPerMm * voxel_size_, 2);
  }
  return result_;
}

AxisFields Permeameter::take_fields(Monitor& monitor) {
  SeepageFields values = seepage_->fields(monitor);
  seepage_.reset();
  return {result_.axis, std::move(open_pores_), std::move(values)};
}

}  // namespace voxphys::physics::flow
