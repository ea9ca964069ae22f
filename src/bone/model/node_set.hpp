// The nodes that a support holds or that a load acts on, in a few bits for each place of their box.
#pragma once

#include <functional>

#include "image/mask.hpp"

namespace voxphys::physics::bone {

/// A box of nodes with both bounds included. Node i is the low corner of voxel i.
struct NodeRange {
  Index3 low{};
  Index3 high{};
};

class NodeSet {
 public:
  /// The nodes of the bone that lie in the range and are corners of the region's voxels. The region
  /// has the bone's shape, and may be null. Each node has a share of 1.
  static NodeSet held(const Mask& bone, const NodeRange& range, const Mask* region);

  /// The nodes of an even load, with shares that add up to 1. It lies on the bone that is in the
  /// range and in the region: on its voxels, or on their faces or edges if the range is a plane or
  /// a line. A region that only touches the bone loads the faces that the two have in common.
  static NodeSet loaded(const Mask& bone, const NodeRange& range, const Mask* region,
                        const Vector3& voxel_size);

  bool empty() const { return total_weight_ == 0; }
  /// The smallest range that holds all nodes.
  const NodeRange& bounds() const { return bounds_; }
  bool has(const Index3& node) const { return nodes_.has(local(node)); }
  /// The share of a node that the set has.
  double share(const Index3& node) const;
  /// Calls `visit(node)` for each node, x fastest.
  void visit(const std::function<void(const Index3&)>& visit) const;

 private:
  enum class Rule { kCorners, kOverlap, kContact };

  NodeSet(const Mask& bone, const NodeRange& range, const Mask* region, Rule rule,
          const Vector3& voxel_size);

  Index3 local(const Index3& node) const {
    return {node[0] - origin_[0], node[1] - origin_[1], node[2] - origin_[2]};
  }
  double weight(const Index3& local_node) const;
  void find_nodes();

  Rule rule_;
  /// Whether the range is a single plane of nodes across each axis.
  std::array<bool, 3> flat_{};
  Vector3 voxel_size_;
  /// The three masks cover one box, whose first voxel and first node lie here.
  Index3 origin_{};
  Mask bone_, region_, nodes_;
  NodeRange bounds_;
  double total_weight_ = 0;
};

}  // namespace voxphys::physics::bone
