// Which bone carries load between two ends.
#pragma once

#include <optional>
#include <string>

#include "image/components.hpp"
#include "voxphys/bone.hpp"

namespace voxphys::physics::bone {

/// What is dropped may add up to this share of the bone before the user must accept it.
constexpr double kLargestDroppedShare = 0.05;
/// A loose piece of fewer voxels may be noise or debris, and says nothing about an end.
constexpr std::int64_t kLeastStrutVoxels = 27;

struct Specimen {
  Box box;
  std::int64_t voxels = 0;
  /// The trimmed slices count among them.
  std::int64_t dropped_voxels = 0;
  /// Bones that only soft fill joins count apart.
  std::int64_t pieces = 0;
  std::int64_t dropped_pieces = 0;
  /// The partial slices that were taken off the bottom and the top.
  std::array<std::int64_t, 2> trimmed_slices{};
};

/// What is known of a scan beside its bone.
struct Surroundings {
  Vector3 voxel_size{1, 1, 1};
  /// The voxels that are no soft fill, or null if none is.
  const Mask* stiff = nullptr;
  /// The user's mask, or null.
  const Mask* region = nullptr;
  /// For a message: the option that crops the scan to a box of the model, if one can.
  std::function<std::optional<std::string>(const Box&)> crop_to;
};

/// How the ends of a specimen are taken.
enum class Ends {
  /// Flat platens touch the bone itself, and so need full slices.
  kTrimmed,
  /// The user wants the platens on the ends as they are. They must still touch some bone.
  kAsIs,
  /// Caps or uneven platens follow the ends, whatever their shape.
  kFollowed,
};

struct EndRule {
  int axis = 2;
  Keep keep = Keep::kSpanning;
  /// A piece may fall short of an end by so many voxels.
  std::int64_t slack = 0;
  Ends ends = Ends::kTrimmed;
};

/// Trims partial slices, and clears all of `bone` but the face-connected pieces that join the two
/// ends of the largest one, or all but the largest. Throws an InputError if there is no bone, if
/// over a tenth of the height is partial, or if more is dropped than the rule accepts.
Specimen keep_load_path(Mask& bone, const EndRule& rule, const Surroundings& around);

/// For homogenisation: keeps the pieces that join two opposite faces of a box that holds all bone.
Specimen keep_crossing(Mask& bone, const Box& box, Contact contact, Keep keep);

/// Throws an InputError if more was dropped than `keep` accepts. `lack` says what the dropped
/// pieces do not have.
void require_little_dropped(const Specimen& specimen, Keep keep, std::string_view lack);

}  // namespace voxphys::physics::bone
