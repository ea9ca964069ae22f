#include "bone/plastic/plastic_fields.hpp"

#include <cmath>

namespace voxphys::physics::bone {
namespace {

/// In MPa.
struct Moduli {
  double young, shear, bulk;
};

/// Calls `visit(cell, moduli)`.
template <class Visitor>
void visit_moduli(const PlasticCells& cells, const Visitor& visit) {
  const Level& level = cells.analysis().grid().level;
  for (std::uint32_t tile = 0; tile < level.tile_count(); ++tile) {
    cells.visit_records(
        tile, [&](std::uint32_t cell, const Index3& /*voxel*/, const double* record) {
          const double young = record[field_offset(kYoungField)] * cells.analysis().modulus_unit();
          visit(cell, Moduli{young, young * record[field_offset(kShearField)],
                             young * record[field_offset(kBulkField)]});
        });
  }
}

/// Hooke's law on the whole strain, less the same on the plastic strain.
Array<float> stress_component(PlasticCells& cells, std::uint32_t i) {
  Array<float> stress = cells.analysis().field(kStress + i);
  Array<float> deviator = cells.mean_history(i < 3 ? kPlasticXx + i % 2 : kPlasticShear + i - 3);
  if (i == 2) {
    std::ranges::transform(deviator, cells.mean_history(kPlasticYy), deviator.begin(),
                           [](float xx, float yy) { return -xx - yy; });
  }
  const Array<float> multipliers = cells.mean_history(kMultiplier);
  const double dilation = 3 * cells.law().friction();
  visit_moduli(cells, [&](std::uint32_t cell, const Moduli& moduli) {
    const double shear = moduli.shear * deviator[cell];
    stress[cell] -= i < 3 ? 2 * shear + moduli.bulk * dilation * multipliers[cell] : shear;
  });
  return stress;
}

}  // namespace

Array<float> plastic_strain(PlasticCells& cells, double scale) {
  Array<float> values = cells.mean_history(kMultiplier);
  const double factor = scale * (1 - cells.law().friction());
  parallel_each(std::ssize(values), [&](std::int64_t cell) { values[cell] *= factor; });
  return values;
}

Array<float> stress_field(PlasticCells& cells, std::uint32_t quantity) {
  if (quantity < kVonMises) return stress_component(cells, quantity - kStress);
  std::array<Array<float>, 6> stress;
  for (std::uint32_t i = 0; i < 6; ++i) stress[i] = stress_component(cells, i);
  Array<float> values(stress[0].size());
  visit_moduli(cells, [&](std::uint32_t cell, const Moduli& moduli) {
    double mean = 0;
    double square = 0;
    for (int i = 0; i < 3; ++i) {
      mean += stress[i][cell] / 3;
      square += std::pow(stress[i][cell] - stress[(i + 1) % 3][cell], 2) / 2 +
                3 * std::pow(stress[3 + i][cell], 2);
    }
    const double energy = square / (6 * moduli.shear) + mean * mean / (2 * moduli.bulk);
    values[cell] = quantity == kEnergyDensity
                       ? energy
                       : std::sqrt(quantity == kVonMises ? square : 2 * energy / moduli.young);
  });
  return values;
}

}  // namespace voxphys::physics::bone
