#include "heat/report/voxel_pictures.hpp"

#include "engine/grid/transport.hpp"
#include "report/slices.hpp"
#include "report/views.hpp"

namespace voxphys::physics::heat {
namespace {

/// The views have the z axis upright.
constexpr int kUpAxis = 2;
/// A colour scale spans at least so many kelvin, so that a uniform temperature does not show its
/// round-off.
constexpr double kMinShownSpan = 1e-3;
/// The scale of the dose runs between these powers of ten, in minutes, around the 240 of a lesion.
constexpr double kMinShownDose = -1;
constexpr double kMaxShownDose = 5;
/// The scale of the heat flux covers this share of the voxels, and leaves out its peaks at corners.
constexpr double kShareInScale = 0.99;

std::optional<Miniature> miniature_of(const Array<float>& values, const VoxelMesh& mesh,
                                      const Geometry& geometry, ColourScale scale) {
  std::optional<Miniature> field;
  if (mesh.ranks().is_root()) {
    field.emplace(mesh.model().body, mesh.model().box, geometry.sides(), std::move(scale));
  }
  write_cells(mesh.grid(), values, geometry.shape, field ? &*field : nullptr, mesh.ranks(),
              mesh.monitor());
  return field;
}

Array<float> logarithms_of(Array<float> values) {
  parallel_each(std::ssize(values), [&](std::int64_t i) { values[i] = std::log10(values[i]); });
  return values;
}

}  // namespace

TemperaturePictures temperature_pictures(const NodalSolution& solution, const Geometry& geometry,
                                         const HeatHistory& history) {
  const auto picture = [&](const Array<float>& values, const char* name, double low, double high) {
    return miniature_of(values, solution.mesh(), geometry,
                        {name, low, std::max(high, low + kMinShownSpan)});
  };
  std::optional<Miniature> last =
      picture(solution.temperatures(), "Temperature (C)", history.min_temperatures.back(),
              history.max_temperatures.back());
  if (!solution.is_transient()) return {std::move(last), {}, {}};
  std::optional<Miniature> peak =
      picture(solution.peak_temperatures(), "Peak temperature (C)",
              history.min_temperatures.front(), std::ranges::max(history.max_temperatures));
  std::optional<Miniature> dose = picture(logarithms_of(solution.doses()), "log10 of CEM43 (min)",
                                          kMinShownDose, kMaxShownDose);
  return {std::move(last), std::move(peak), std::move(dose)};
}

void add_temperature_pictures(Page& page, const TemperaturePictures& pictures) {
  const auto& [last, peak, dose] = pictures;
  std::vector<Figure> figures;
  const auto show = [&](const std::optional<Miniature>& field, Part part, const char* file,
                        const char* caption) {
    if (!field) return;
    figures.push_back(
        {file, caption, [&shown = *field, part] { return draw_view(shown, kUpAxis, part); }});
  };
  show(last, Part::kWhole, "temperature.png",
       peak ? "The temperature at the end." : "The temperature.");
  show(last, Part::kFarHalf, "temperature_cut.png", "The same with the near half cut away.");
  show(peak, Part::kFarHalf, "peak_cut.png", "The highest temperature that each voxel has had.");
  show(dose, Part::kFarHalf, "dose_cut.png", "The thermal dose, in equivalent minutes at 43 C.");
  page.add_heading("Temperature");
  page.add_figures(figures);
  page.add_heading(peak ? "Slices of the peak temperature" : "Slices");
  add_slices(page, peak ? *peak : last.value());
}

FluxPicture flux_picture(int axis, const NodalSolution& solution, const Geometry& geometry) {
  const VoxelMesh& mesh = solution.mesh();
  const Array<float> magnitudes = solution.heat_flux_magnitude();
  const double high =
      select_value(magnitudes, kShareInScale * (mesh.model().body.count() - 1), mesh.ranks());
  auto picture = miniature_of(magnitudes, mesh, geometry, scale_up_to("Heat flux (W/m2)", high));
  return {axis, picture ? std::make_shared<Miniature>(std::move(*picture)) : nullptr};
}

void add_flux_pictures(Page& page, const std::vector<FluxPicture>& pictures) {
  if (pictures.empty()) return;
  std::vector<Figure> figures;
  figures.reserve(pictures.size());
  for (const FluxPicture& each : pictures) {
    const char axis = "xyz"[each.axis];
    figures.push_back({fmt::format("flux_{}.png", axis),
                       fmt::format("The heat flux for 1 K along {}, with half cut away.", axis),
                       [&each] { return draw_view(*each.magnitude, kUpAxis, Part::kFarHalf); }});
  }
  page.add_figures(figures);
  page.add_heading(fmt::format("Slices of the flux along {}", "xyz"[pictures.back().axis]));
  add_slices(page, *pictures.back().magnitude);
}

}  // namespace voxphys::physics::heat
