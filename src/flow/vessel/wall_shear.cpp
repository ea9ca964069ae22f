#include "flow/vessel/wall_shear.hpp"

#include "core/threads.hpp"

namespace voxphys::physics::flow {
namespace {

/// In cells.
constexpr double kLongestEdge = 5;
constexpr double kReach = 3;

struct Neighbour {
  std::int64_t cell;
  /// 1, and the offset in cells.
  std::array<double, 4> basis;
  double weight;
};

/// The cells within reach on the fluid's side. Those of a vessel that lies against this one are
/// not.
std::vector<Neighbour> neighbours_of(const Vector3& index, const Vector3& normal,
                                     const CellNumbers& numbers) {
  std::vector<Neighbour> found;
  const auto first = [&](int axis) { return std::llround(std::ceil(index[axis] - kReach)); };
  for (std::int64_t z = first(2); z < index[2] + kReach; ++z) {
    for (std::int64_t y = first(1); y < index[1] + kReach; ++y) {
      for (std::int64_t x = first(0); x < index[0] + kReach; ++x) {
        const Vector3 offset = Vector3{1.0 * x, 1.0 * y, 1.0 * z} - index;
        const double room = 1 - dot(offset, offset) / (kReach * kReach);
        if (room <= 0 || dot(offset, normal) > 0) continue;
        if (const std::int64_t cell = numbers.number({x, y, z}); cell >= 0) {
          found.push_back({cell, {1, offset[0], offset[1], offset[2]}, room});
        }
      }
    }
  }
  return found;
}

/// Turns the weights of a least-squares fit into those that give its value at the offset 0.
void to_value_weights(std::vector<Neighbour>& neighbours) {
  // Holds back the slopes that too few cells leave open.
  constexpr double kRidge = 0.01;
  std::array<std::array<double, 5>, 4> system{};
  system[0][4] = 1;
  for (int i = 0; i < 4; ++i) {
    if (i > 0) system[i][i] = kRidge;
    for (int j = 0; j < 4; ++j) {
      for (const Neighbour& each : neighbours)
        system[i][j] += each.weight * each.basis[i] * each.basis[j];
    }
  }
  for (int pivot = 0; pivot < 4; ++pivot) {
    for (int i = 0; i < 4; ++i) {
      const double factor = i == pivot ? 0 : system[i][pivot] / system[pivot][pivot];
      for (int j = 0; j < 5; ++j) system[i][j] -= factor * system[pivot][j];
    }
  }
  for (Neighbour& each : neighbours) {
    double sum = 0;
    for (int i = 0; i < 4; ++i) sum += each.basis[i] * system[i][4] / system[i][i];
    each.weight *= sum;
  }
}

}  // namespace

WallGauge::WallGauge(const Vessel& vessel, const CellNumbers& numbers)
    : wall_(refined(vessel.wall(), kLongestEdge * vessel.cell_size())),
      normals_(wall_.points.size()),
      areas_(wall_.points.size()),
      terms_(wall_.points.size()) {
  for (const Triangle& triangle : wall_.triangles) {
    const Vector3 area = wall_.area_vector(triangle);
    for (const std::int32_t point : triangle) {
      normals_[point] = normals_[point] + area;
      areas_[point] += length(area) / 3;
    }
  }
  parallel_for(std::ssize(terms_), [&](std::int64_t point) {
    std::vector<Neighbour> near;
    if (length(normals_[point]) > 0) {
      normals_[point] = normalised(normals_[point]);
      near = neighbours_of(vessel.grid.index_of(wall_.points[point]), normals_[point], numbers);
    }
    if (near.empty()) areas_[point] = 0;
    to_value_weights(near);
    terms_[point].reserve(near.size());
    for (const Neighbour& each : near) {
      terms_[point].push_back(
          {static_cast<std::uint32_t>(each.cell), static_cast<float>(each.weight)});
    }
  });
  std::vector<bool> is_used(numbers.count());
  for (const std::vector<Term>& terms : terms_) {
    for (const Term& term : terms) is_used[term.cell] = true;
  }
  for (std::int64_t cell = 0; cell < numbers.count(); ++cell) {
    if (is_used[cell]) cells_.push_back(cell);
  }
  parallel_each(std::ssize(terms_), [&](std::int64_t point) {
    for (Term& term : terms_[point])
      term.cell = std::ranges::lower_bound(cells_, term.cell) - cells_.begin();
  });
}

WallLoad WallGauge::read(Lattice& lattice, double scale, double level) const {
  const Array<CellState> states = lattice.sample(cells_);
  WallLoad load{std::vector<float>(3 * terms_.size()), std::vector<float>(terms_.size())};
  parallel_each(std::ssize(terms_), [&](std::int64_t point) {
    if (terms_[point].empty()) return;
    std::array<double, 6> stress{};
    double pressure = level;
    for (const auto& [cell, weight] : terms_[point]) {
      for (int i = 0; i < 6; ++i) stress[i] += weight * states[cell].stress[i];
      pressure += weight * states[cell].pressure;
    }
    const Vector3& normal = normals_[point];
    const auto [xx, yy, zz, yz, zx, xy] = stress;
    const Vector3 traction{dot({xx, xy, zx}, normal), dot({xy, yy, yz}, normal),
                           dot({zx, yz, zz}, normal)};
    const Vector3 shear = scale * (dot(traction, normal) * normal - traction);
    std::ranges::copy(shear, &load.shear[3 * point]);
    load.pressure[point] = scale * pressure;
  });
  return load;
}

void add_shear(std::vector<double>& sums, const WallLoad& load, double weight) {
  const std::vector<float> sizes = sizes_of(load.shear);
  sums.resize(4 * sizes.size());
  for (std::size_t point = 0; point < sizes.size(); ++point) {
    for (int i = 0; i < 3; ++i) sums[4 * point + i] += weight * load.shear[3 * point + i];
    sums[4 * point + 3] += weight * sizes[point];
  }
}

ShearIndices shear_indices(const std::vector<double>& means) {
  ShearIndices indices;
  for (std::size_t at = 0; at < means.size(); at += 4) {
    const double size = means[at + 3];
    const double lasting = length({means[at], means[at + 1], means[at + 2]});
    indices.tawss.push_back(size);
    indices.osi.push_back(size > 0 ? std::max(1 - lasting / size, 0.0) / 2 : 0);
  }
  return indices;
}

std::vector<float> sizes_of(std::span<const float> vectors) {
  std::vector<float> sizes(vectors.size() / 3);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    sizes[i] = length({vectors[3 * i], vectors[3 * i + 1], vectors[3 * i + 2]});
  }
  return sizes;
}

}  // namespace voxphys::physics::flow
