// The connected pieces of a mask, found on its runs along x.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>

#include "image/mask.hpp"

namespace voxphys {

/// Voxels from `low` up to, and not including, `high`.
struct Box {
  static constexpr std::int64_t kFar = std::numeric_limits<std::int64_t>::max();
  Index3 low{kFar, kFar, kFar};
  Index3 high{};

  std::int64_t extent(int axis) const { return high[axis] - low[axis]; }
  void include(const Box& other) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], other.low[axis]);
      high[axis] = std::max(high[axis], other.high[axis]);
    }
  }
};

struct Piece {
  std::int64_t voxels = 0;
  Box box;
};

/// Whether voxels join by a face only, by an edge or a corner too, or by a face with the
/// mask repeating itself.
enum class Contact { kFace, kCorner, kPeriodicFace };

class Components {
 public:
  /// The mask must outlive this object, and change only through keep().
  Components(const Mask& mask, Contact contact);

  /// The pieces are in the order of their first voxels.
  const std::vector<Piece>& pieces() const { return pieces_; }
  /// The piece that holds a set voxel.
  std::uint32_t piece_at(const Index3& voxel) const;
  /// Clears the voxels of all other pieces in `mask`, after which piece_at() is void.
  void keep(const std::vector<bool>& kept, Mask& mask) const;

 private:
  const Mask& mask_;
  /// The number of each row's first run.
  Array<std::uint32_t> first_run_;
  Array<std::uint32_t> run_pieces_;
  std::vector<Piece> pieces_;
};

/// Clears all slices across `axis` except those from `begin` up to `end`.
void keep_slices(Mask& mask, int axis, std::int64_t begin, std::int64_t end);

/// The set voxels in each slice across `axis`.
std::vector<std::int64_t> count_slices(const Mask& mask, int axis);

}  // namespace voxphys
