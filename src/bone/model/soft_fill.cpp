#include "bone/model/soft_fill.hpp"

#include "bone/model/outline.hpp"
#include "core/threads.hpp"
#include "image/label_sets.hpp"
#include "image/slabs.hpp"
#include "voxphys/error.hpp"

namespace voxphys::physics::bone {
namespace {

/// A bin is a float's exponent with the first three bits of its mantissa.
constexpr int kDroppedBits = 20;
constexpr std::size_t kBins = std::size_t{1} << (32 - kDroppedBits);
/// In MPa. Marrow is mostly modelled with less, and cancellous bone as a continuum with more.
constexpr float kStiffestFill = 50;
constexpr float kStiffestFillBetweenStruts = 100;
/// In MPa. No bone tissue is as stiff, so this is metal or ceramic, which has no marrow.
constexpr float kSoftestImplant = 40000;
/// Fill is softer than the stiffest bone by at least this factor.
constexpr float kLeastContrast = 50;
/// No modulus lies within this factor above the fill.
constexpr float kLeastGap = 10;
/// What lies above that gap is bone, and so spans at most this factor. Otherwise the gap
/// is one in the tail of a density law.
constexpr float kWidestSolidRange = 500;
/// Below graded bone there is no gap, and fill is a least modulus that this share of voxels has.
constexpr double kLeastFloorShare = 0.05;
/// The pieces that join two ends hold at least this share of the stiff voxels if they bear load.
constexpr double kLeastBearingShare = 0.1;
/// A porous piece has at least this share of soft voxels within its outline.
constexpr double kLeastPorosity = 0.2;
/// Trabeculae leave at least this share of the model to marrow, and unlike a cortex they leave this
/// share of the marrow outside their outline.
constexpr double kLeastMarrowShare = 0.25;
constexpr double kLeastOpenShare = 0.05;
/// A solid piece with less than this share of the model may be a pin in weak bone.
constexpr double kGreatestPinShare = 0.05;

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

/// How the stiff voxels of a model lie among the soft ones.
struct Skeleton {
  double stiff_share = 0;
  /// For each axis, whether stiff pieces join the two ends of the model.
  std::array<bool, 3> spans{};
  /// Most stiff voxels form one piece, with soft ones inside it.
  bool is_porous = false;
  bool is_trabecular = false;
};

/// The number of soft voxels that lie between voxels of the piece in their row along x.
double count_in_pores(const Mask& piece, const Box& box, const Mask& soft) {
  const std::vector<Outline> outlines = slice_outlines(piece, box, 2);
  return parallel_sum(box.extent(2), [&](std::int64_t k) {
    std::int64_t count = 0;
    soft.for_each_in_slice(box.low[2] + k, [&](std::int64_t x, std::int64_t y) {
      const RowSpan& span = outlines[k][y - box.low[1]];
      count += x - box.low[0] >= span.low && x - box.low[0] < span.high ? 1 : 0;
    });
    return count;
  });
}

Skeleton skeleton_of(Mask stiff, const Mask& bone) {
  Mask soft = bone;
  subtract(soft, stiff);
  const double stiff_count = stiff.count();
  const double soft_count = soft.count();
  if (stiff_count == 0 || soft_count == 0) return {};
  Skeleton skeleton{stiff_count / (stiff_count + soft_count)};
  // Specks beside the model do not move its ends.
  const Box box =
      std::ranges::max(Components(bone, Contact::kFace).pieces(), {}, &Piece::voxels).box;
  const Components components(stiff, Contact::kFace);
  const std::vector<Piece>& pieces = components.pieces();
  for (int axis = 0; axis < 3; ++axis) {
    double bearing = 0;
    for (const Piece& piece : pieces) {
      if (piece.box.low[axis] <= box.low[axis] && piece.box.high[axis] >= box.high[axis]) {
        bearing += piece.voxels;
      }
    }
    skeleton.spans[axis] = bearing >= kLeastBearingShare * stiff_count;
  }
  const auto largest = std::ranges::max_element(pieces, {}, &Piece::voxels);
  std::vector<bool> kept(pieces.size());
  kept[largest - pieces.begin()] = true;
  components.keep(kept, stiff);
  const double pores = count_in_pores(stiff, {{}, bone.shape()}, soft);
  skeleton.is_porous =
      2.0 * largest->voxels > stiff_count && pores >= kLeastPorosity * (pores + largest->voxels);
  skeleton.is_trabecular = skeleton.is_porous && skeleton.stiff_share <= 1 - kLeastMarrowShare &&
                           pores <= (1 - kLeastOpenShare) * soft_count;
  return skeleton;
}

[[noreturn]] void refuse_fill(float limit, std::string_view doubt) {
  throw InputError(
      "the voxels below {0:.3g} MPa may be marrow, which does not fail, or tissue that does: {1}. "
      "Give `soft_fill` {0:.3g} to leave them out of the failure criterion, or `soft_fill` 0 to "
      "count them.",
      limit, doubt);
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

FillLimits ModulusCensus::fill_limits() const {
  const auto end = bins_.lower_bound(bin_of(kSoftestImplant));
  if (end == bins_.begin()) return {};
  const float stiffest = start_of(std::prev(end)->first + 1);
  const float greatest = stiffest / kLeastContrast;
  std::int64_t total = 0;
  for (const auto& [bin, voxels] : bins_) total += voxels;
  FillLimits limits;
  for (auto each = bins_.begin(); std::next(each) != end; ++each) {
    const float modulus = start_of(each->first);
    if (modulus > std::min(kStiffestFillBetweenStruts, greatest)) break;
    const float next = start_of(std::next(each)->first);
    const bool is_below_gap = next >= kLeastGap * modulus && next * kWidestSolidRange >= stiffest;
    const bool is_floor = each == bins_.begin() && each->second >= kLeastFloorShare * total;
    if (!is_below_gap && !is_floor) continue;
    const float limit = start_of(each->first + 1);
    if (modulus <= kStiffestFill) limits.anywhere = limit;
    // Above a floor lie the voxels that blur has mixed of marrow and a trace of bone.
    const float blurred = is_below_gap ? 0 : std::min(kStiffestFill, greatest);
    limits.between_struts = std::max({limits.between_struts, limit, blurred});
  }
  return limits;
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

float find_fill_limit(VolumeSource& values, const Mask& bone, const ModulusOf& modulus_of,
                      const FillLimits& limits, std::optional<int> axis, Monitor& monitor) {
  const auto skeleton_above = [&](float limit) {
    return skeleton_of(stiff_voxels(values, bone, modulus_of, limit, monitor), bone);
  };
  float limit = limits.between_struts;
  if (limit == 0) return 0;
  Skeleton skeleton = skeleton_above(limit);
  if (!skeleton.is_trabecular && limits.anywhere < limit) {
    limit = limits.anywhere;
    if (limit == 0) return 0;
    skeleton = skeleton_above(limit);
  }
  if (skeleton.is_porous) {
    if (!axis || skeleton.spans[*axis]) return limit;
    refuse_fill(limit,
                "they fill the bone's pores, but also lie between it and a platen, as a disc does "
                "or a margin that `crop` should take off");
  }
  // Layers span two axes, and are in series along the third.
  const auto spanned = std::ranges::count(skeleton.spans, true);
  if (axis ? !skeleton.spans[*axis] : spanned == 0 || spanned == 2) return 0;
  if (skeleton.stiff_share < kGreatestPinShare) {
    refuse_fill(limit, "what is stiffer is so small that it may be a pin in weak bone");
  }
  return limit;
}

}  // namespace voxphys::physics::bone
