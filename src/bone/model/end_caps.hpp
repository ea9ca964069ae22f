// What a whole bone needs before it can be tested: caps on its ends, and a grip on its shaft.
//
//     ###########     <- overhang: a plate beyond the bone's outermost voxel
//     ##..###..##     <- depth: filled down to the surface, where that lies within the depth
//     ...........        bone
#pragma once

#include "image/components.hpp"

namespace voxphys::physics::bone {

/// Clears the pieces that hold under 5% of the largest, and returns the box of the rest.
/// Throws an InputError if the mask is empty.
Box keep_main_pieces(Mask& mask);

/// In voxels.
struct CapShape {
  int axis;
  std::int64_t depth;
  std::int64_t overhang;
};

struct EndCaps {
  Mask voxels;
  int axis = 2;
  /// The bottom cap lies below this slice.
  std::int64_t middle = 0;
  /// The columns in which the bottom and the top cap touch their seat.
  std::array<std::int64_t, 2> contacts{};
  /// Bone that reached the caps' outer faces, where the platens would have held it.
  std::int64_t cut_voxels = 0;
  /// The slices of the seat, which are those of the model without the caps' plates.
  std::int64_t seat_slices = 0;

  int end_of(const Index3& voxel) const { return voxel[axis] < middle ? 0 : 1; }
};

/// Adds caps to `bone` on the two ends of `seat`, a part of it whose box is `box`. The masks must
/// have room for the overhang.
EndCaps add_end_caps(Mask& bone, const Mask& seat, const Box& box, const CapShape& shape);

/// A face of the box around a bone.
struct Face {
  int axis;
  bool is_high;
  /// The index of its nodes along the axis.
  std::int64_t nodes;
};

/// The largest face on which the bone is cut off flat, of those that lie over 45 degrees from the
/// direction.
std::optional<Face> find_cut_face(Mask bone, const Vector3& voxel_size, const Vector3& direction);

}  // namespace voxphys::physics::bone
