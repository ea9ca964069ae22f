#include "potential/charges/charge_check.hpp"

#include <algorithm>
#include <numeric>

#include "core/threads.hpp"
#include "image/vector3.hpp"
#include "potential/density/grid_method.hpp"

namespace voxphys::physics::potential {
namespace {

constexpr Index kCheckChunk = 4096;
constexpr Index kSamples = 32;

[[noreturn]] void refuse_twin(const Charges& all, Index one) {
  const auto distance = [&](Index i) { return length(all.positions[i] - all.positions[one]); };
  Index nearest = one == 0 ? 1 : 0;
  for (Index i = 0; i < std::ssize(all.positions); ++i) {
    if (i != one && distance(i) < distance(nearest)) nearest = i;
  }
  throw CoincidentCharges(std::min(one, nearest), std::max(one, nearest));
}

/// The potential and the field.
using Sums = std::array<std::array<double, kSamples>, 4>;

Sums direct_sums(const Charges& all, const SortedCharges& samples, const ChargeKernels& kernels,
                 Monitor& monitor) {
  const Index count = std::ssize(all.charges);
  std::vector<Sums> parts(parts_of(count, kCheckChunk));
  run_tasks(std::ssize(parts), true, &monitor, [&](Index chunk) {
    const Index first = chunk * kCheckChunk;
    const Index size = std::min(kCheckChunk, count - first);
    std::array<std::array<double, kCheckChunk>, 3> at;
    for (Index i = 0; i < size; ++i) {
      for (int axis = 0; axis < 3; ++axis) at[axis][i] = all.positions[first + i][axis];
    }
    const ChargeArrays sources{{at[0].data(), at[1].data(), at[2].data()}, &all.charges[first]};
    ChargeArrays targets = *samples.arrays();
    targets.potential = parts[chunk][0].data();
    for (int axis = 0; axis < 3; ++axis) targets.field[axis] = parts[chunk][axis + 1].data();
    kernels.all_pairs(&targets, Index{0}, samples.size(), &sources, size);
  });
  Sums sums{};
  for (const Sums& part : parts) {
    for (Index i = 0; i < 4 * kSamples; ++i) sums[i % 4][i / 4] += part[i % 4][i / 4];
  }
  return sums;
}

}  // namespace

void validate(const Charges& all) {
  const auto is_fine = [](double value) { return std::abs(value) <= kLargestValue; };
  for (std::size_t i = 0; i < all.charges.size(); ++i) {
    const auto& [x, y, z] = all.positions[i];
    if (is_fine(x) && is_fine(y) && is_fine(z) && is_fine(all.charges[i])) continue;
    throw InputError(
        "charge {} (counted from 0) is {} at {}, {}, {}; all must be finite and at most {} in size",
        i, all.charges[i], x, y, z, kLargestValue);
  }
}

double net_charge(std::span<const double> charges) {
  constexpr double kRoundOffEach = 1e-13;
  const double sum = std::reduce(charges.begin(), charges.end());
  return std::abs(sum) < kRoundOffEach * charges.size() * std::abs(charges[0]) ? 0 : sum;
}

double largest_force(std::span<const Vector3> forces) {
  double squared = 0;
  for (const Vector3& force : forces) squared = std::max(squared, dot(force, force));
  return std::sqrt(squared);
}

Totals totals_of(const Charges& all) {
  const Index count = std::ssize(all.charges);
  std::vector<Totals> parts(parts_of(count, kCheckChunk));
  parallel_for(std::ssize(parts), [&](Index chunk) {
    Totals part;
    for (Index i = chunk * kCheckChunk; i < std::min(count, (chunk + 1) * kCheckChunk); ++i) {
      const double energy = all.charges[i] * all.potentials[i] / 2;
      const Vector3 force = all.charges[i] * all.fields[i];
      part.energy += energy;
      part.energies += energy * energy;
      part.potentials += all.potentials[i] * all.potentials[i];
      part.forces += dot(force, force);
    }
    parts[chunk] = part;
  });
  Totals whole;
  for (const Totals& part : parts) {
    whole = {whole.energy + part.energy, whole.energies + part.energies,
             whole.potentials + part.potentials, whole.forces + part.forces};
  }
  if (std::isnan(whole.potentials)) {
    const auto twin = std::ranges::find_if(all.potentials, [](double p) { return std::isnan(p); });
    refuse_twin(all, twin - all.potentials.begin());
  }
  return whole;
}

double sampled_error(const Charges& all, const Totals& totals, const ChargeKernels& kernels,
                     Monitor& monitor) {
  const Index count = std::ssize(all.charges);
  std::vector<std::uint32_t> members(std::min(count, kSamples));
  // One in each stretch of the list, at places that follow no lattice.
  const double stretch = static_cast<double>(count) / members.size();
  for (std::size_t i = 0; i < members.size(); ++i) {
    members[i] = static_cast<std::uint32_t>((i + std::fmod(0.618034 * (i + 1), 1)) * stretch);
  }
  SortedCharges samples;
  samples.copy(all, members);
  const Sums exact = direct_sums(all, samples, kernels, monitor);
  Totals missed;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const double charge = all.charges[members[i]];
    const double potential = all.potentials[members[i]] - exact[0][i];
    const Vector3 field = all.fields[members[i]] - Vector3{exact[1][i], exact[2][i], exact[3][i]};
    missed.energies += stretch * std::pow(charge * potential / 2, 2);
    missed.potentials += stretch * potential * potential;
    missed.forces += stretch * charge * charge * dot(field, field);
  }
  // Each pair's error counts at both of its charges, and the energy is one draw and not a mean:
  // twice its standard deviation counts. An energy that cancels to less than a hundredth of the
  // size of its terms counts as that hundredth.
  const double energy = std::max(totals.energy * totals.energy, 1e-4 * totals.energies) / 8;
  const auto ratio = [](double part, double whole) { return part == 0 ? 0 : part / whole; };
  return std::sqrt(std::max({ratio(missed.forces, totals.forces), ratio(missed.energies, energy),
                             ratio(missed.potentials, totals.potentials)}));
}

}  // namespace voxphys::physics::potential
