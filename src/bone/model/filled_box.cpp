#include "bone/model/filled_box.hpp"

#include "bone/model/outline.hpp"
#include "bone/model/partial_ends.hpp"
#include "image/label_sets.hpp"
#include "voxphys/error.hpp"

namespace voxphys::physics::bone {
namespace {

/// A piece with this share of the bone is the specimen. Separate rods or plates have no outline.
constexpr double kMainShare = 0.75;
/// A core covers less than this share of its box's face (a circle covers 0.79), and more than this
/// share of its own convex hull, which the cross of a lattice does not.
constexpr double kCoreShare = 0.9;
/// A core leaves each corner empty, over at least one part in so many of the sides.
constexpr std::int64_t kSidesPerCorner = 16;
/// A face with fewer voxels on a side cannot be told to be round.
constexpr std::int64_t kLeastCoreWidth = 8;
/// Corners that were cut away leave at least this share of the face empty.
constexpr double kLeastCutShare = 0.03;
/// Along a cut the bone has its usual density, and along a pore far less than this share of it.
constexpr double kCutDensityShare = 0.6;

using Inside = std::function<bool(const Index3&)>;

bool is_empty(const Box& box) {
  return box.extent(0) <= 0 || box.extent(1) <= 0 || box.extent(2) <= 0;
}

double outside_share(const Box& box, int axis, bool is_high, const Inside& inside) {
  const int a = span_axis(axis);
  const int b = row_axis(axis);
  Index3 voxel{};
  voxel[axis] = is_high ? box.high[axis] - 1 : box.low[axis];
  double outside = 0;
  for (voxel[b] = box.low[b]; voxel[b] < box.high[b]; ++voxel[b]) {
    for (voxel[a] = box.low[a]; voxel[a] < box.high[a]; ++voxel[a])
      outside += inside(voxel) ? 0 : 1;
  }
  return outside / (1.0 * box.extent(a) * box.extent(b));
}

/// Moves in the face that lies most outside, until none does.
Box inscribed(Box box, const Inside& inside) {
  // Steps of about a hundredth of the side keep this to a few hundred rounds.
  constexpr std::int64_t kStepsPerSide = 100;
  while (!is_empty(box)) {
    std::array<double, 6> shares{};
    for (int face = 0; face < 6; ++face) {
      shares[face] = outside_share(box, face / 2, face % 2 == 1, inside);
    }
    const auto worst = static_cast<int>(std::ranges::max_element(shares) - shares.begin());
    if (shares[worst] == 0) break;
    const int axis = worst / 2;
    const std::int64_t step = 1 + box.extent(axis) / kStepsPerSide;
    if (worst % 2 == 0) {
      box.low[axis] += step;
    } else {
      box.high[axis] -= step;
    }
  }
  return box;
}

/// The outline of the bone as it is seen along the axis, with its notches filled.
Outline silhouette(const Mask& bone, const Box& box, int axis) {
  Outline seen(box.extent(row_axis(axis)));
  for (const Outline& slice : slice_outlines(bone, box, axis)) include(seen, slice);
  Outline later = seen;
  for (std::size_t row = later.size() - 1; row > 0; --row) later[row - 1].include(later[row]);
  RowSpan earlier;
  for (std::size_t row = 0; row < seen.size(); ++row) {
    earlier.include(seen[row]);
    seen[row] = {std::max(earlier.low, later[row].low), std::min(earlier.high, later[row].high)};
  }
  return seen;
}

bool is_round(const Outline& outline, std::int64_t width) {
  const std::int64_t rows = std::ssize(outline);
  if (std::min(rows, width) < kLeastCoreWidth) return false;
  const double area = area_of(outline);
  const auto misses_corners = [&](const RowSpan& span) {
    return std::min<std::int64_t>(span.low, width - span.high) > width / kSidesPerCorner;
  };
  return area < kCoreShare * rows * width && area > kCoreShare * area_of(convex_hull(outline)) &&
         misses_corners(outline[rows / kSidesPerCorner]) &&
         misses_corners(outline[rows - 1 - rows / kSidesPerCorner]);
}

/// Whether a part of the box is missing all along the axis because the bone was cut there.
bool is_cut_away(const Mask& bone, const Box& box, int axis, const Outline& outline) {
  const std::int64_t rows = std::ssize(outline);
  const std::int64_t width = box.extent(span_axis(axis));
  const double area = area_of(outline);
  if (std::min(rows, width) < kLeastCoreWidth || area > (1 - kLeastCutShare) * rows * width) {
    return false;
  }
  const auto is_missing = [&](std::int64_t i, std::int64_t row) {
    return i >= 0 && i < width && row >= 0 && row < rows &&
           (i < outline[row].low || i >= outline[row].high);
  };
  double rim = 0;
  double rim_bone = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t i = outline[row].low; i < outline[row].high; ++i) {
      if (!is_missing(i - 1, row) && !is_missing(i + 1, row) && !is_missing(i, row - 1) &&
          !is_missing(i, row + 1)) {
        continue;
      }
      ++rim;
      Index3 voxel = box.low;
      voxel[span_axis(axis)] += i;
      voxel[row_axis(axis)] += row;
      for (; voxel[axis] < box.high[axis]; ++voxel[axis]) rim_bone += bone.has(voxel) ? 1 : 0;
    }
  }
  return rim_bone * area > kCutDensityShare * bone.count() * rim;
}

/// The box inside a core, or the same box if the bone is none. A core lacks corners along one axis
/// only, whereas the cell of a lattice looks alike along all three. A periodic cell may have any
/// outline but a round one.
Box inside_core(const Mask& bone, const Box& box, bool is_periodic) {
  std::vector<std::pair<int, Outline>> round;
  for (int axis = 0; axis < 3; ++axis) {
    Outline outline = silhouette(bone, box, axis);
    if (is_round(outline, box.extent(span_axis(axis))) ||
        (!is_periodic && is_cut_away(bone, box, axis, outline))) {
      round.emplace_back(axis, std::move(outline));
    }
  }
  if (round.size() != 1) return box;
  const int a = span_axis(round[0].first);
  const int b = row_axis(round[0].first);
  return inscribed(box, [&](const Index3& voxel) {
    const RowSpan& span = round[0].second[voxel[b] - box.low[b]];
    return voxel[a] - box.low[a] >= span.low && voxel[a] - box.low[a] < span.high;
  });
}

/// Gives the box of the main piece, if there is one, and clears the debris. Struts that the faces
/// of `box` have cut loose stay.
std::optional<Box> keep_main_piece(Mask& bone, const Box& box) {
  const Components components(bone, Contact::kFace);
  const double least = kMainShare * bone.count();
  std::optional<Box> tight;
  std::vector<bool> kept;
  for (const Piece& piece : components.pieces()) {
    const bool is_main = piece.voxels > least;
    const bool is_strut =
        piece.voxels >= kLeastStrutVoxels &&
        std::ranges::any_of(std::array{0, 1, 2}, [&](int axis) {
          return piece.box.low[axis] == box.low[axis] || piece.box.high[axis] == box.high[axis];
        });
    kept.push_back(is_main || is_strut);
    if (is_main) tight = piece.box;
  }
  if (!tight) return tight;
  components.keep(kept, bone);
  keep_box(bone, *tight);
  return tight;
}

/// The box without the first fault that is found in it, or the same box if it has none.
Box improved(Mask bone, const Box& box, bool is_periodic, const Surroundings& around) {
  if (around.stiff != nullptr) intersect(bone, *around.stiff);
  keep_box(bone, box);
  const std::optional<Box> tight = keep_main_piece(bone, box);
  if (!tight) return box;
  if (const Box inner = inside_core(bone, *tight, is_periodic); !same(inner, *tight)) return inner;
  // The faces of a periodic cell lie anywhere in the material, even in its pores.
  if (is_periodic) return box;
  Box full = *tight;
  for (int axis = 0; axis < 3; ++axis) {
    const Box slices = without_partial_ends(bone, *tight, axis, around.voxel_size);
    full.low[axis] = slices.low[axis];
    full.high[axis] = slices.high[axis];
  }
  return full;
}

}  // namespace

Box filled_box(const Mask& bone, bool is_periodic, const Surroundings& around) {
  const Box whole{{}, bone.shape()};
  const Mask* region = around.region;
  const Box given = region != nullptr ? bounding_box(*region) : whole;
  Box box = given;
  if (region != nullptr) box = inscribed(given, [&](const Index3& at) { return region->has(at); });
  while (!is_empty(box)) {
    const Box before = std::exchange(box, improved(bone, box, is_periodic, around));
    if (same(box, before)) break;
  }
  const bool is_near = std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
    return kHeightPerTrimmedSlice * (given.extent(axis) - box.extent(axis)) <= given.extent(axis);
  });
  if (is_periodic ? same(box, whole) : is_near) return box;
  const std::optional<std::string> crop = is_empty(box) ? std::nullopt : around.crop_to(box);
  throw InputError(
      "the {} does not fill its box, so a mean over the box would count the empty space around it. "
      "Crop the scan to a box of bone{}. If that space is part of the material, give `ends` as-is.",
      region != nullptr ? "masked bone" : "bone", crop ? ": " + *crop + " lies inside it" : "");
}

}  // namespace voxphys::physics::bone
