#include "heat/voxel/site.hpp"

#include <cmath>

namespace voxphys::physics::heat {
namespace {

/// A surface that runs flat for so many voxels is flat.
constexpr int kLongestRun = 12;

/// The outline of the body in the plane of a face's normal and one other axis. The face's voxel
/// lies at (0, 0), and the empty one at (0, 1).
struct Outline {
  const Mask& body;
  Index3 voxel;
  int normal, sign, along;

  /// Past the scan, its outermost voxels repeat.
  bool has(int across, int up) const {
    Index3 at = voxel;
    at[along] = std::clamp<std::int64_t>(at[along] + across, 0, body.shape()[along] - 1);
    at[normal] =
        std::clamp<std::int64_t>(at[normal] + std::int64_t{sign} * up, 0, body.shape()[normal] - 1);
    return body.test(at[0], at[1], at[2]);
  }

  struct End {
    /// The further faces of the flat run.
    int faces;
    /// The height of the step that ends it is positive upwards, and 0 if there is none.
    int height;
  };

  End follow(int way) const {
    int faces = 0;
    while (has(way * (faces + 1), 0) && !has(way * (faces + 1), 1)) {
      if (++faces == kLongestRun) return {faces, 0};
    }
    const int last = way * faces;
    const int next = last + way;
    int height = 1;
    if (has(next, 1)) {
      while (height < kLongestRun && has(next, 1 + height) && !has(last, 1 + height)) ++height;
      return {faces, height};
    }
    while (height < kLongestRun && has(last, -height) && !has(next, -height)) ++height;
    return {faces, -height};
  }

  /// In voxels. A slanted line is a staircase whose treads or risers are one voxel long.
  double slope() const {
    const End back = follow(-1);
    if (back.height == 0) return 0;
    const End ahead = follow(1);
    if (back.height * ahead.height >= 0) return 0;
    const int run = back.faces + 1 + ahead.faces;
    const double rise = std::abs(back.height - ahead.height) / 2.0;
    if (run == 1) return rise;
    return std::min(std::abs(back.height), std::abs(ahead.height)) == 1 ? 1.0 / run : 0;
  }
};

}  // namespace

unsigned HeatSite::faces_of(const Mask& body, const Index3& voxel) const {
  if (own && !own->test(voxel[0], voxel[1], voxel[2])) return 0;
  if (kind == kVoxels) return kAllFaces;
  unsigned faces = 0;
  for (int face = 0; face < 6; ++face) {
    Index3 next = voxel;
    const std::int64_t index = next[face / 2] += face % 2 * 2 - 1;
    bool belongs = false;
    if (index < 0 || index == body.shape()[face / 2]) {
      belongs = (box_faces >> face & 1) != 0;
    } else if (kind != kBoxFaces && !body.test(next[0], next[1], next[2])) {
      belongs = (beyond && beyond->test(next[0], next[1], next[2])) == (kind == kTowards);
    }
    faces |= unsigned{belongs} << face;
  }
  return faces;
}

double smooth_share(const Mask& body, const Vector3& sides, const Index3& voxel, int face) {
  // A surface's projections on the three axes are its voxel faces, so each face stands for the
  // normal's component along it.
  const int normal = face / 2;
  double square = 1;
  for (const int along : {(normal + 1) % 3, (normal + 2) % 3}) {
    const double slope = Outline{body, voxel, normal, face % 2 * 2 - 1, along}.slope() *
                         sides[normal] / sides[along];
    square += slope * slope;
  }
  return 1 / std::sqrt(square);
}

}  // namespace voxphys::physics::heat
