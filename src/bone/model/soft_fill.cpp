#include "bone/model/soft_fill.hpp"

#include "core/threads.hpp"
#include "image/slabs.hpp"

namespace voxphys::physics::bone {
namespace {

/// A bin is a float's exponent with the first three bits of its mantissa.
constexpr int kDroppedBits = 20;
constexpr std::size_t kBins = std::size_t{1} << (32 - kDroppedBits);
/// In MPa. Marrow, discs and cartilage are modelled with less, and bone tissue with far more.
constexpr float kStiffestFill = 50;
/// Fill is softer than the stiffest material by at least this factor.
constexpr float kLeastContrast = 100;
/// No modulus lies within this factor above the fill.
constexpr float kLeastGap = 10;
/// What lies above that gap is bone, and so within this factor of even a steel implant. Otherwise
/// the gap is one in the tail of a density law.
constexpr float kWidestSolidRange = 500;
/// Below graded bone there is no gap, and fill is a least modulus that this share of voxels has.
constexpr double kLeastFloorShare = 0.05;

std::uint32_t bin_of(float modulus) {
  return std::bit_cast<std::uint32_t>(modulus) >> kDroppedBits;
}

float start_of(std::uint32_t bin) {
  return std::bit_cast<float>(bin << kDroppedBits);
}

/// Calls `visit(x, y, modulus)` for the set voxels of the slab's slice `k`.
template <class Visitor>
void visit_moduli(const VolumeInfo& info, std::int64_t z, std::int64_t k,
                  std::span<const std::byte> slab, const Mask& bone, const ModulusOf& modulus_of,
                  const Visitor& visit) {
  const Index3& shape = bone.shape();
  visit_type(info.type, [&]<class T>(T) {
    const std::span values = voxels_of<T>(slab);
    bone.for_each_in_slice(z + k, [&](std::int64_t x, std::int64_t y) {
      visit(x, y, modulus_of(static_cast<float>(values[(k * shape[1] + y) * shape[0] + x])));
    });
  });
}

}  // namespace

void ModulusCensus::add(float modulus, std::int64_t voxels) {
  if (voxels > 0) bins_[bin_of(modulus)] += voxels;
}

void ModulusCensus::add(const VolumeInfo& info, std::int64_t z, std::span<const std::byte> slab,
                        const Mask& bone, const ModulusOf& modulus_of) {
  using Counts = std::vector<std::int64_t>;
  const auto count = [&](Counts& counts, std::int64_t k) {
    counts.resize(kBins);
    visit_moduli(info, z, k, slab, bone, modulus_of,
                 [&](std::int64_t, std::int64_t, float modulus) { ++counts[bin_of(modulus)]; });
  };
  for (const Counts& counts : parallel_for_with<Counts>(slab.size() / info.slice_bytes(), count)) {
    for (std::uint32_t bin = 0; bin < counts.size(); ++bin) add(start_of(bin), counts[bin]);
  }
}

float ModulusCensus::fill_limit() const {
  if (bins_.empty()) return 0;
  const float stiffest = start_of(bins_.rbegin()->first + 1);
  std::int64_t total = 0;
  for (const auto& [bin, voxels] : bins_) total += voxels;
  float limit = 0;
  for (auto each = bins_.begin(); std::next(each) != bins_.end(); ++each) {
    const float modulus = start_of(each->first);
    if (modulus > std::min(kStiffestFill, stiffest / kLeastContrast)) break;
    const float next = start_of(std::next(each)->first);
    const bool is_below_gap = next >= kLeastGap * modulus && next * kWidestSolidRange >= stiffest;
    const bool is_floor = each == bins_.begin() && each->second >= kLeastFloorShare * total;
    if (is_below_gap || is_floor) limit = start_of(each->first + 1);
  }
  return limit;
}

std::vector<std::pair<float, std::int64_t>> ModulusCensus::counts() const {
  std::vector<std::pair<float, std::int64_t>> found;
  found.reserve(bins_.size());
  for (const auto& [bin, voxels] : bins_) found.emplace_back(start_of(bin), voxels);
  return found;
}

Mask stiff_voxels(VolumeSource& values, const Mask& bone, const ModulusOf& modulus_of, float limit,
                  Monitor& monitor) {
  const VolumeInfo& info = values.info();
  Mask stiff(bone.shape());
  for_each_slab(values, monitor, "reading", [&](std::int64_t z, std::span<const std::byte> slab) {
    parallel_for(slab.size() / info.slice_bytes(), [&](std::int64_t k) {
      visit_moduli(info, z, k, slab, bone, modulus_of,
                   [&](std::int64_t x, std::int64_t y, float modulus) {
                     if (modulus >= limit) stiff.set(x, y, z + k);
                   });
    });
    return true;
  });
  return stiff;
}

}  // namespace voxphys::physics::bone
