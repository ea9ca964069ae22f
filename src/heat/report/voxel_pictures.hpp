// The report's pictures of a solution on a scan. All ranks reduce its fields to miniatures
// together. The first gets them, and draws them.
#pragma once

#include "heat/voxel/fields.hpp"
#include "report/miniature.hpp"
#include "report/page.hpp"

namespace voxphys::physics::heat {

/// A steady solution has only the first.
struct TemperaturePictures {
  std::optional<Miniature> last, peak, dose;
};

TemperaturePictures temperature_pictures(const NodalSolution& solution, const Geometry& geometry,
                                         const HeatHistory& history);
void add_temperature_pictures(Page& page, const TemperaturePictures& pictures);

/// The magnitude of the heat flux under a temperature difference along one axis.
struct FluxPicture {
  int axis;
  /// It is null on all ranks but the first.
  std::shared_ptr<const Miniature> magnitude;
};

FluxPicture flux_picture(int axis, const NodalSolution& solution, const Geometry& geometry);
void add_flux_pictures(Page& page, const std::vector<FluxPicture>& pictures);

}  // namespace voxphys::physics::heat
