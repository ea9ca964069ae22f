// The cells inside a closed surface, and where the links between cells cut it.
#pragma once

#include "image/mask.hpp"
#include "surface/repair.hpp"

namespace voxphys {

/// A grid of cubes with this side, centred on the surface, with an empty layer all round. Throws a
/// ResourceError if there are too many.
Geometry grid_around(const Surface& surface, double cell_size);

/// The cells whose centres lie inside. A centre on the surface counts as lying a little towards
/// higher x, y and z. Throws an InputError if two closed parts run through each other.
Mask voxelise(const Surface& surface, const Geometry& grid);

/// Where two walls pass between the centres of neighbouring cells, as between vessels that touch,
/// clears the nearer cell. Returns how many it cleared.
std::int64_t part_at_thin_walls(const ClosedSurface& surface, const Geometry& grid, Mask& inside);

/// Where the surface cuts the 18 links from each cell of a mask, to its neighbours across faces and
/// edges.
class LinkCuts {
 public:
  struct Cut {
    /// The share of the link that lies before the surface.
    float fraction;
    std::int32_t triangle;
  };

  LinkCuts(const Surface& surface, const Geometry& grid, const Mask& inside);

  /// The first cut on a link that leaves the mask. There is none where the link ends at a cell
  /// that was cleared.
  std::optional<Cut> find(const Index3& cell, const Index3& step) const;

  /// Calls `visit(cell, step, cut)` for each cut.
  template <class Visitor>
  void for_each(const Visitor& visit) const {
    for (const Entry& entry : entries_) visit(cell_of(entry.key), step_of(entry.key), entry.cut);
  }

 private:
  struct Entry {
    std::int64_t key;
    Cut cut;
  };

  static std::int64_t key_of(const Index3& cell, const Index3& step);
  static Index3 cell_of(std::int64_t key);
  static Index3 step_of(std::int64_t key);

  Array<Entry> entries_;
};

}  // namespace voxphys
