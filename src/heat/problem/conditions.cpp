#include "heat/problem/conditions.hpp"

#include "image/label_sets.hpp"

namespace voxphys::physics::heat {
namespace {

/// A Gaussian whose centre lies more standard deviations than this outside the scan gives it about
/// a thousandth of its heat or less, and was probably placed in other coordinates.
constexpr double kMaxSigmasOutside = 3;

/// Finds the voxels of sets of labels. Each set costs one pass over the scan, however often it is
/// asked for.
class LabelMasks {
 public:
  LabelMasks(const ThermalScan& scan, Monitor& monitor) : scan_(scan), monitor_(monitor) {}

  /// Returns null for no labels. A refusal begins with `place`.
  std::shared_ptr<const Mask> of(const std::vector<double>& labels, std::string_view place) {
    if (labels.empty()) return {};
    for (const double label : labels) {
      if (std::ranges::count(scan_.labels, label) > 0) continue;
      throw InputError("{}: no voxel has the label {}. The scan has {}", place, label,
                       listed(scan_.labels));
    }
    std::shared_ptr<const Mask>& mask = masks_[labels];
    if (!mask) mask = std::make_shared<Mask>(voxels_with(*scan_.model.labels, labels, monitor_));
    return mask;
  }

 private:
  const ThermalScan& scan_;
  Monitor& monitor_;
  std::map<std::vector<double>, std::shared_ptr<const Mask>> masks_;
};

std::vector<HeatBoundary> placed_boundaries(const std::vector<BoundaryCondition>& conditions,
                                            LabelMasks& masks) {
  std::vector<HeatBoundary> boundaries;
  std::vector<double> faced;
  for (const BoundaryCondition& condition : conditions) {
    const std::string place = fmt::format("`boundary` '{}'", condition.boundary.text);
    HeatSite& site = boundaries.emplace_back(condition.boundary).site;
    site.own = masks.of(condition.labels, place);
    site.beyond = masks.of(condition.towards, place);
    faced.insert(faced.end(), condition.towards.begin(), condition.towards.end());
  }
  // The exposed surface leaves out what another boundary names.
  for (HeatBoundary& boundary : boundaries) {
    if (boundary.site.kind == HeatSite::kExposed) boundary.site.beyond = masks.of(faced, "");
  }
  return boundaries;
}

HeatSource placed_source(const VolumeHeating& heating, Coordinates coordinates,
                         const ThermalScan& scan, LabelMasks& masks) {
  HeatSource source = heating.source;
  const std::string place = fmt::format("`source` '{}'", source.text);
  source.voxels = masks.of(heating.labels, place);
  if (source.measure == HeatSource::kPerMass &&
      std::ranges::count(scan.model.materials, 0.0, &ThermalMaterial::density) > 0) {
    throw InputError("{}: per_mass= needs the density of every material", place);
  }
  source.centre = scan.voxel_position(heating.centre, coordinates);
  for (int axis = 0; axis < 3; ++axis) {
    const double sigma = source.sigmas[axis] = heating.sigmas[axis] / scan.geometry.sides()[axis];
    const double outside =
        std::max(-source.centre[axis], source.centre[axis] - scan.geometry.shape[axis]);
    if (sigma > 0 && outside > kMaxSigmasOutside * sigma + kPositionSlack) {
      throw InputError("{}: its centre lies outside the scan. See `coordinates`", place);
    }
  }
  return source;
}

}  // namespace

void add_conditions(ThermalScan& scan, const Conditions& conditions,
                    const std::shared_ptr<VolumeSource>& image, Monitor& monitor) {
  LabelMasks masks(scan, monitor);
  scan.model.boundaries = placed_boundaries(conditions.boundaries, masks);
  for (const VolumeHeating& heating : conditions.sources) {
    scan.model.sources.push_back(placed_source(heating, conditions.coordinates, scan, masks));
    if (heating.uses_image) scan.model.sources.back().image = image;
  }
}

}  // namespace voxphys::physics::heat
