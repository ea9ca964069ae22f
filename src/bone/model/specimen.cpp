#include "bone/model/specimen.hpp"

#include "bone/model/outline.hpp"
#include "bone/model/partial_ends.hpp"
#include "image/label_sets.hpp"
#include "voxphys/error.hpp"

namespace voxphys::physics::bone {
namespace {

constexpr std::string_view kAxisNames = "xyz";
constexpr std::string_view kWaysToKeep =
    "`keep` loaded to test the rest, or `keep` largest to test the largest piece alone";

/// A mask as it is reduced to the pieces that carry load.
struct Selection {
  Mask bone;
  /// The voxels that it had at first.
  std::int64_t total = 0;
  Specimen specimen = {};
  Piece largest_dropped = {};
};

/// Drops the pieces that `keeps` rejects, and describes the rest.
template <class Predicate>
void keep_pieces(Selection& selection, const Components& components, const Predicate& keeps) {
  Specimen specimen{.dropped_pieces = selection.specimen.dropped_pieces};
  std::vector<bool> kept;
  for (const Piece& piece : components.pieces()) {
    kept.push_back(keeps(piece));
    if (kept.back()) {
      specimen.box.include(piece.box);
      specimen.voxels += piece.voxels;
      ++specimen.pieces;
    } else {
      ++specimen.dropped_pieces;
      if (piece.voxels > selection.largest_dropped.voxels) selection.largest_dropped = piece;
    }
  }
  if (specimen.pieces < std::ssize(kept)) components.keep(kept, selection.bone);
  specimen.dropped_voxels = selection.total - specimen.voxels;
  selection.specimen = specimen;
}

const Piece& largest_of(const Components& components) {
  if (components.pieces().empty()) throw InputError("the scan holds no bone");
  return *std::ranges::max_element(components.pieces(), {}, &Piece::voxels);
}

/// Uneven ends load only what can be seen along the axis. Drops the pieces that others hide.
void keep_seen(Selection& selection, const Box& ends, const EndRule& rule) {
  const Mask& bone = selection.bone;
  const Components components(bone, Contact::kFace);
  const int axis = rule.axis;
  const int a = (axis + 1) % 3;
  const int b = (axis + 2) % 3;
  std::vector<std::array<bool, 2>> seen(components.pieces().size());
  for (std::int64_t column = 0; column < bone.shape()[a] * bone.shape()[b]; ++column) {
    Index3 voxel{};
    voxel[a] = column % bone.shape()[a];
    voxel[b] = column / bone.shape()[a];
    for (const int end : {0, 1}) {
      for (std::int64_t step = 0; step <= std::min(rule.slack, ends.extent(axis)); ++step) {
        voxel[axis] = end == 0 ? ends.low[axis] + step : ends.high[axis] - 1 - step;
        if (!bone.has(voxel)) continue;
        seen[components.piece_at(voxel)][end] = true;
        break;
      }
    }
  }
  keep_pieces(selection, components, [&](const Piece& piece) {
    const auto [bottom, top] = seen[&piece - components.pieces().data()];
    return bottom && top;
  });
}

/// The pieces that join the ends of the largest, cut off there.
Selection select_joining(Mask bone, const EndRule& rule) {
  const int axis = rule.axis;
  Selection selection{std::move(bone)};
  const Components components(selection.bone, Contact::kFace);
  const Piece& largest = largest_of(components);
  const Box ends = largest.box;
  for (const Piece& piece : components.pieces()) selection.total += piece.voxels;
  const auto joins = [&](const Piece& piece) {
    return piece.box.low[axis] <= ends.low[axis] + rule.slack &&
           piece.box.high[axis] >= ends.high[axis] - rule.slack;
  };
  keep_pieces(selection, components, [&](const Piece& piece) {
    return rule.keep == Keep::kLargest ? &piece == &largest : joins(piece);
  });
  if (selection.specimen.box.extent(axis) > ends.extent(axis)) {
    // Another piece reaches past an end. Cutting it there can take it apart.
    keep_slices(selection.bone, axis, ends.low[axis], ends.high[axis]);
    keep_pieces(selection, Components(selection.bone, Contact::kFace), joins);
  }
  if (rule.slack > 0 && selection.specimen.pieces > 1) keep_seen(selection, ends, rule);
  return selection;
}

/// The voxels by which the ends are judged. Soft fill counts as empty, unless an end holds nothing
/// else: then that end is a soft layer, which is part of the specimen.
Mask judged_voxels(const Mask& bone, const Box& box, int axis, const Surroundings& around) {
  if (around.stiff == nullptr) return bone;
  Mask stiff = bone;
  intersect(stiff, *around.stiff);
  const std::vector<double> areas = slice_areas(stiff, box, axis);
  if (areas.front() == 0 || areas.back() == 0) return bone;
  return stiff;
}

/// The selection, with the struts of `bone` that a flat cut through its ends has set loose.
Mask with_loose_struts(Mask bone, const Selection& selection, int axis) {
  const Box& box = selection.specimen.box;
  keep_box(bone, box);
  const Components components(bone, Contact::kFace);
  std::vector<bool> kept;
  for (const Piece& piece : components.pieces()) {
    const int ends = (piece.box.low[axis] == box.low[axis] ? 1 : 0) +
                     (piece.box.high[axis] == box.high[axis] ? 1 : 0);
    // A piece that reaches further in is another bone.
    const bool is_strut =
        piece.voxels >= kLeastStrutVoxels && 2 * piece.box.extent(axis) < box.extent(axis);
    kept.push_back(ends == 2 || (ends == 1 && is_strut));
  }
  components.keep(kept, bone);
  return bone;
}

/// The box of the full slices of a selection from `bone`.
Box full_slices(const Mask& bone, const Selection& selection, const EndRule& rule,
                const Surroundings& around) {
  const int axis = rule.axis;
  const Box& box = selection.specimen.box;
  if (rule.ends != Ends::kTrimmed) return box;
  const auto judge = [&](const Mask& voxels) {
    if (around.stiff == nullptr) return without_partial_ends(voxels, box, axis, around.voxel_size);
    return without_partial_ends(judged_voxels(voxels, box, axis, around), box, axis,
                                around.voxel_size);
  };
  Box full = judge(selection.bone);
  if (same(full, box) || selection.specimen.dropped_pieces == 0) return full;
  // An end that only its loose struts are missing from is flat.
  const Box lenient = judge(with_loose_struts(bone, selection, axis));
  const std::vector<double> areas = slice_areas(selection.bone, box, axis);
  const double least = kLeastEndShare * median_of(areas);
  if (lenient.low[axis] == box.low[axis] && areas.front() >= least) full.low[axis] = box.low[axis];
  if (lenient.high[axis] == box.high[axis] && areas.back() >= least) {
    full.high[axis] = box.high[axis];
  }
  return full;
}

/// Whether platens on the selection's ends as they are would touch next to nothing.
bool barely_touches(const Selection& selection, int axis) {
  const std::vector<double> areas = slice_areas(selection.bone, selection.specimen.box, axis);
  return std::min(areas.front(), areas.back()) < kLeastEndShare * median_of(areas);
}

/// The number of stiff pieces that join the ends, which soft fill may have made one piece of.
std::int64_t count_bones(Mask bone, const Box& box, int axis, const Mask& stiff) {
  intersect(bone, stiff);
  const Components components(bone, Contact::kFace);
  return std::ranges::count_if(components.pieces(), [&](const Piece& piece) {
    return piece.box.extent(axis) == box.extent(axis);
  });
}

/// Selects from the box's slices of `bone`, and trims until the ends are full, if any slice is. A
/// scan that is cropped to the outcome gives the same selection at once.
std::optional<Selection> select_within(const Mask& bone, Box slices, const EndRule& rule,
                                       const Surroundings& around) {
  const int axis = rule.axis;
  while (slices.extent(axis) > 0) {
    Mask part = bone;
    keep_slices(part, axis, slices.low[axis], slices.high[axis]);
    Selection selection = select_joining(std::move(part), rule);
    const Box full = full_slices(bone, selection, rule, around);
    if (full.extent(axis) == slices.extent(axis)) return selection;
    slices = full;
  }
  return std::nullopt;
}

bool drops_too_much(const Specimen& specimen, Keep keep) {
  return keep == Keep::kSpanning &&
         specimen.dropped_voxels >
             kLargestDroppedShare * (specimen.voxels + specimen.dropped_voxels);
}

/// The options under which a test of the selection's slices passes, if there are any.
std::optional<std::string> crop_for(const std::optional<Selection>& selection, const EndRule& rule,
                                    const Surroundings& around) {
  if (!selection) return std::nullopt;
  Box box{{}, selection->bone.shape()};
  box.low[rule.axis] = selection->specimen.box.low[rule.axis];
  box.high[rule.axis] = selection->specimen.box.high[rule.axis];
  std::optional<std::string> crop = around.crop_to(box);
  if (crop && drops_too_much(selection->specimen, rule.keep)) *crop += " `keep` loaded";
  return crop;
}

[[noreturn]] void refuse_ends(const Selection& whole, const std::optional<Selection>& full,
                              const EndRule& rule, const Surroundings& around) {
  const Box& box = whole.specimen.box;
  const std::vector<double> areas =
      slice_areas(judged_voxels(whole.bone, box, rule.axis, around), box, rule.axis);
  const std::optional<std::string> crop = crop_for(full, rule, around);
  throw InputError(
      "the ends along {} hold {} and {} voxels of bone, against {} in a typical slice, and {} of "
      "the {} slices are partial, so the test would measure the contact and not the bone. {} its "
      "uneven ends with `uneven_ends`, or add `end_caps`.{}",
      kAxisNames[rule.axis], areas.front(), areas.back(), median_of(areas),
      std::ssize(areas) - (full ? full->specimen.box.extent(rule.axis) : 0), areas.size(),
      crop ? fmt::format("Give {} to test the full slices, load", *crop) : "Load",
      barely_touches(whole, rule.axis)
          ? ""
          : " If this is the specimen's own shape, give `ends` as-is.");
}

std::string what_is_dropped(const Specimen& specimen) {
  return fmt::format("{} voxels ({:.1f}% of the bone)", specimen.dropped_voxels,
                     100.0 * specimen.dropped_voxels / (specimen.voxels + specimen.dropped_voxels));
}

[[noreturn]] void refuse_loss(const Mask& bone, const Selection& selection, const EndRule& rule,
                              const Surroundings& around) {
  const int axis = rule.axis;
  const Box& ends = selection.specimen.box;
  const auto& [low, high] = selection.largest_dropped.box;
  Box shared = ends;
  std::string largest;
  if (selection.largest_dropped.voxels > 0) {
    shared.low[axis] = std::max(ends.low[axis], low[axis]);
    shared.high[axis] = std::min(ends.high[axis], high[axis]);
    largest = fmt::format(" The largest piece of them has {} voxels, at x {}-{}, y {}-{}, z {}-{}.",
                          selection.largest_dropped.voxels, low[0], high[0] - 1, low[1],
                          high[1] - 1, low[2], high[2] - 1);
  }
  // A crop is worth offering if it leaves most of the height and has no such loss itself.
  std::optional<Selection> cropped;
  if (2 * shared.extent(axis) > ends.extent(axis))
    cropped = select_within(bone, shared, rule, around);
  if (cropped && drops_too_much(cropped->specimen, rule.keep)) cropped.reset();
  const std::optional<std::string> crop = crop_for(cropped, rule, around);
  throw InputError(
      "{} have no load path between the ends of the largest piece ({} {} and {}).{} Give {}{}.",
      what_is_dropped(selection.specimen), kAxisNames[axis], ends.low[axis], ends.high[axis] - 1,
      largest, crop ? *crop + " to test the slices that the pieces share, " : "", kWaysToKeep);
}

}  // namespace

Specimen keep_load_path(Mask& bone, const EndRule& rule, const Surroundings& around) {
  const int axis = rule.axis;
  Selection selection = select_joining(bone, rule);
  const Box whole = selection.specimen.box;
  const std::int64_t total = selection.total;
  if (rule.ends == Ends::kAsIs && barely_touches(selection, axis)) {
    EndRule trimming = rule;
    trimming.ends = Ends::kTrimmed;
    refuse_ends(selection, select_within(bone, whole, trimming, around), rule, around);
  }
  if (const Box slices = full_slices(bone, selection, rule, around);
      slices.extent(axis) < whole.extent(axis)) {
    std::optional<Selection> full = select_within(bone, slices, rule, around);
    const std::int64_t height = full ? full->specimen.box.extent(axis) : 0;
    if (kHeightPerTrimmedSlice * (whole.extent(axis) - height) > whole.extent(axis)) {
      refuse_ends(selection, full, rule, around);
    }
    // Bone beyond the largest piece's ends is lost too, and was never judged as a partial slice.
    Mask within = bone;
    keep_slices(within, axis, whole.low[axis], whole.high[axis]);
    selection = std::move(full).value_or(Selection{});
    selection.specimen.dropped_voxels += total - within.count();
  }
  if (drops_too_much(selection.specimen, rule.keep)) refuse_loss(bone, selection, rule, around);
  bone = std::move(selection.bone);
  Specimen specimen = selection.specimen;
  specimen.dropped_voxels = total - specimen.voxels;
  if (around.stiff != nullptr) {
    specimen.pieces =
        std::max(specimen.pieces, count_bones(bone, specimen.box, axis, *around.stiff));
  }
  specimen.trimmed_slices = {specimen.box.low[axis] - whole.low[axis],
                             whole.high[axis] - specimen.box.high[axis]};
  return specimen;
}

Specimen keep_crossing(Mask& bone, const Box& box, Contact contact, Keep keep) {
  Selection selection{std::move(bone)};
  selection.total = selection.bone.count();
  const Components components(selection.bone, contact);
  const Piece& largest = largest_of(components);
  const auto crosses = [&](const Piece& piece) {
    return std::ranges::any_of(
        std::array{0, 1, 2}, [&](int axis) { return piece.box.extent(axis) == box.extent(axis); });
  };
  if (!crosses(largest)) {
    throw InputError(
        "the largest piece, of {} voxels, joins no two opposite faces of the scan. Crop the scan "
        "to a box of bone.",
        largest.voxels);
  }
  keep_pieces(selection, components, [&](const Piece& piece) {
    return keep == Keep::kLargest ? &piece == &largest : crosses(piece);
  });
  require_little_dropped(selection.specimen, keep, "path between two opposite faces");
  bone = std::move(selection.bone);
  return selection.specimen;
}

void require_little_dropped(const Specimen& specimen, Keep keep, std::string_view lack) {
  if (!drops_too_much(specimen, keep)) return;
  throw InputError("{} have no {}. Give `keep` loaded to test the rest.", what_is_dropped(specimen),
                   lack);
}

}  // namespace voxphys::physics::bone
