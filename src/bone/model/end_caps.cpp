#include "bone/model/end_caps.hpp"

#include "bone/model/specimen.hpp"
#include "core/threads.hpp"
#include "image/vector3.hpp"
#include "voxphys/error.hpp"

namespace voxphys::physics::bone {
namespace {

/// The columns along an axis through a box, seen from one end.
struct Columns {
  Box box;
  int axis;
  bool from_top;

  std::int64_t width() const { return box.extent((axis + 1) % 3); }
  std::int64_t count() const { return width() * box.extent((axis + 2) % 3); }
  /// `inward` counts from the box's outermost slice.
  Index3 voxel(std::int64_t column, std::int64_t inward) const {
    Index3 found = box.low;
    found[(axis + 1) % 3] += column % width();
    found[(axis + 2) % 3] += column / width();
    found[axis] = from_top ? box.high[axis] - 1 - inward : box.low[axis] + inward;
    return found;
  }
};

constexpr std::int32_t kNoContact = -1;

/// How far in each column meets the seat.
std::vector<std::int32_t> contact_depths(const Mask& seat, const Columns& columns,
                                         std::int64_t max_depth) {
  std::vector<std::int32_t> depths(columns.count(), kNoContact);
  parallel_each(columns.count(), [&](std::int64_t column) {
    for (std::int32_t inward = 0; inward <= max_depth && depths[column] == kNoContact; ++inward) {
      if (seat.has(columns.voxel(column, inward))) depths[column] = inward;
    }
  });
  return depths;
}

/// Lets the plate span the pores: the columns that lie between contacts in both directions.
void close_plate(std::vector<std::int32_t>& depths, std::int64_t width) {
  const std::int64_t height = std::ssize(depths) / width;
  std::vector<std::uint8_t> votes(depths.size());
  const auto vote = [&](std::int64_t first, std::int64_t last, std::int64_t step) {
    while (first <= last && depths[first] == kNoContact) first += step;
    while (first <= last && depths[last] == kNoContact) last -= step;
    for (; first <= last; first += step) ++votes[first];
  };
  for (std::int64_t j = 0; j < height; ++j) vote(j * width, (j + 1) * width - 1, 1);
  for (std::int64_t i = 0; i < width; ++i) vote(i, (height - 1) * width + i, width);
  for (std::size_t column = 0; column < depths.size(); ++column) {
    if (votes[column] == 2) depths[column] = std::max(depths[column], 0);
  }
}

}  // namespace

Box keep_main_pieces(Mask& mask) {
  const Components components(mask, Contact::kFace);
  const std::vector<Piece>& pieces = components.pieces();
  if (pieces.empty()) throw InputError("the scan holds no bone");
  const std::int64_t largest = std::ranges::max(pieces, {}, &Piece::voxels).voxels;
  Box box;
  std::vector<bool> kept;
  for (const Piece& piece : pieces) {
    kept.push_back(piece.voxels >= kLargestDroppedShare * largest);
    if (kept.back()) box.include(piece.box);
  }
  components.keep(kept, mask);
  return box;
}

EndCaps add_end_caps(Mask& bone, const Mask& seat, const Box& box, const CapShape& shape) {
  const int axis = shape.axis;
  EndCaps caps{Mask(bone.shape()), axis, (box.low[axis] + box.high[axis]) / 2};
  caps.seat_slices = box.extent(axis);
  caps.cut_voxels = bone.count();
  keep_slices(bone, axis, box.low[axis] - shape.overhang + 1, box.high[axis] + shape.overhang - 1);
  caps.cut_voxels -= bone.count();
  for (const int end : {0, 1}) {
    const Columns columns{box, axis, end == 1};
    std::vector<std::int32_t> depths = contact_depths(seat, columns, shape.depth);
    caps.contacts[end] = columns.count() - std::ranges::count(depths, kNoContact);
    close_plate(depths, columns.width());
    for (std::int64_t column = 0; column < columns.count(); ++column) {
      if (depths[column] == kNoContact) continue;
      for (std::int64_t inward = -shape.overhang; inward < depths[column]; ++inward) {
        const auto [x, y, z] = columns.voxel(column, inward);
        if (bone.test(x, y, z)) continue;
        bone.set(x, y, z);
        caps.voxels.set(x, y, z);
      }
    }
  }
  return caps;
}

std::optional<Face> find_cut_face(Mask bone, const Vector3& voxel_size, const Vector3& direction) {
  // A natural end tapers to less than this share of the section a twentieth of the length inside.
  constexpr double kFlatShare = 0.7;
  const Box box = keep_main_pieces(bone);
  std::optional<Face> found;
  double largest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double cosine = normalised(direction)[axis];
    const std::int64_t inward = std::max<std::int64_t>(2, box.extent(axis) / 20);
    if (2 * cosine * cosine > 1 || inward >= box.extent(axis)) continue;
    const std::vector<std::int64_t> counts = count_slices(bone, axis);
    for (const bool is_high : {false, true}) {
      const std::int64_t slice = is_high ? box.high[axis] - 1 : box.low[axis];
      // The area, but for a factor that all faces share.
      const double area = counts[slice] / voxel_size[axis];
      if (counts[slice] >= kFlatShare * counts[slice + (is_high ? -inward : inward)] &&
          area > largest) {
        largest = area;
        found = Face{axis, is_high, is_high ? slice + 1 : slice};
      }
    }
  }
  return found;
}

}  // namespace voxphys::physics::bone
