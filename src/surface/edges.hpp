// Which triangles and points of a surface are neighbours.
#pragma once

#include "surface/surface.hpp"

namespace voxphys {

/// Any number of triangles may share an edge.
class SurfaceEdges {
 public:
  /// A triangle's side, as one of its ends sees it.
  struct Side {
    std::int32_t other_end;
    std::int32_t triangle;
  };

  explicit SurfaceEdges(const Surface& surface);

  /// Returns two sides for each triangle at the point, in the order of their other ends.
  std::span<const Side> at(std::int32_t point) const {
    return {sides_.data() + starts_[point], sides_.data() + starts_[point + 1]};
  }
  /// Returns one side for each triangle on the edge.
  std::span<const Side> between(std::int32_t point, std::int32_t other_end) const;

 private:
  std::vector<std::int64_t> starts_;
  std::vector<Side> sides_;
};

}  // namespace voxphys
