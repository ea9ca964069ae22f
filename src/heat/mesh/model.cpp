#include "heat/mesh/model.hpp"

#include <algorithm>

#include "core/threads.hpp"

namespace voxphys::physics::heat::fem {
namespace {

/// The rows on either side of the argument, and how far it lies from the first to the second.
struct Between {
  std::size_t low, high;
  double share;
};

Between find_rows(const std::vector<double>& arguments, double argument) {
  // Where an argument repeats, the curve jumps just after it.
  const std::size_t high = std::ranges::lower_bound(arguments, argument) - arguments.begin();
  if (high == 0) return {0, 0, 0};
  if (high == arguments.size()) return {high - 1, high - 1, 0};
  return {high - 1, high,
          (argument - arguments[high - 1]) / (arguments[high] - arguments[high - 1])};
}

}  // namespace

double Curve::at(double argument, int column) const {
  const auto [low, high, share] = find_rows(arguments, argument);
  return std::lerp(values[low * width + column], values[high * width + column], share);
}

double Amplitude::at(double time) const {
  if (form == kLinear) return curve.at(time);
  if (form == kSmoothStep) {
    const auto [low, high, s] = find_rows(curve.arguments, time);
    return std::lerp(curve.values[low], curve.values[high], s * s * s * (10 - 15 * s + 6 * s * s));
  }
  double sum = mean;
  for (std::size_t i = 0; i < curve.arguments.size() && time >= start; ++i) {
    const double phase = curve.arguments[i] * (time - start);
    sum += curve.values[2 * i] * std::cos(phase) + curve.values[2 * i + 1] * std::sin(phase);
  }
  return sum;
}

std::string Labels::node_name(std::uint32_t node) const {
  const std::string& instance = instances[node_instances[node]];
  return (instance.empty() ? "" : instance + ".") + std::to_string(nodes[node]);
}

Array<float> heat_fluxes(const MeshModel& model, std::span<const double> temperatures) {
  const Mesh& mesh = model.mesh;
  Array<float> fluxes(3 * std::size_t{mesh.element_count()});
  for (const ElementBlock& block : mesh.blocks) {
    const ShapePoint centre = shape_point(block.type.shape, block.type.shape.centre());
    parallel_each(block.count, [&](std::size_t i) {
      const std::size_t element = block.first + i;
      const Curve& conductivity = *model.sections[mesh.sections[element]].conductivity;
      std::array<double, 6> k;
      std::copy_n(conductivity.values.begin(), 6, k.begin());
      if (conductivity.varies()) {
        const auto nodes = block.nodes_of(element);
        double temperature = 0;
        for (std::size_t a = 0; a < nodes.size(); ++a)
          temperature += centre.values[a] * temperatures[nodes[a]];
        for (int column = 0; column < 6; ++column) k[column] = conductivity.at(temperature, column);
      }
      const Vector3 gradient = gradient_at(mesh, element, centre, temperatures);
      fluxes[3 * element] = -dot({k[0], k[1], k[3]}, gradient);
      fluxes[3 * element + 1] = -dot({k[1], k[2], k[4]}, gradient);
      fluxes[3 * element + 2] = -dot({k[3], k[4], k[5]}, gradient);
    });
  }
  return fluxes;
}

}  // namespace voxphys::physics::heat::fem
