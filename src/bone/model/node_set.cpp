#include "bone/model/node_set.hpp"

#include "core/threads.hpp"
#include "image/components.hpp"

namespace voxphys::physics::bone {
namespace {

/// The eight voxels around a node are the bits of a byte. A bit's number holds 1, 2 or 4 if its
/// voxel lies below the node along x, y or z. These are the voxels above it along each axis.
constexpr std::array<unsigned, 3> kAbove{0x55, 0x33, 0x0f};

unsigned voxels_around(const Mask& mask, const Index3& node) {
  unsigned bits = 0;
  for (int c = 0; c < 8; ++c) {
    if (mask.has({node[0] - (c & 1), node[1] - (c >> 1 & 1), node[2] - (c >> 2)})) bits |= 1U << c;
  }
  return bits;
}

/// Moves the voxels below the node along an axis to the bits of those above it.
unsigned from_below(unsigned bits, int axis) {
  return bits >> (1 << axis) & kAbove[axis];
}

Box box_of(const Mask& mask) {
  Box box;
  for (std::int64_t z = 0; z < mask.shape()[2]; ++z) {
    mask.for_each_in_slice(z, [&](std::int64_t x, std::int64_t y) {
      box.include({{x, y, z}, {x + 1, y + 1, z + 1}});
    });
  }
  return box;
}

/// A null mask counts as set everywhere.
Mask cropped(const Mask* mask, const Box& box) {
  Mask part({box.extent(0), box.extent(1), box.extent(2)});
  parallel_for(box.extent(2), [&](std::int64_t z) {
    for (std::int64_t y = 0; y < box.extent(1); ++y) {
      for (std::int64_t x = 0; x < box.extent(0); ++x) {
        if (mask == nullptr || mask->has({box.low[0] + x, box.low[1] + y, box.low[2] + z})) {
          part.set(x, y, z);
        }
      }
    }
  });
  return part;
}

}  // namespace

NodeSet NodeSet::held(const Mask& bone, const NodeRange& range, const Mask* region) {
  return {bone, range, region, Rule::kCorners, {}};
}

NodeSet NodeSet::loaded(const Mask& bone, const NodeRange& range, const Mask* region,
                        const Vector3& voxel_size) {
  NodeSet nodes(bone, range, region, Rule::kOverlap, voxel_size);
  if (!nodes.empty() || region == nullptr) return nodes;
  return {bone, range, region, Rule::kContact, voxel_size};
}

NodeSet::NodeSet(const Mask& bone, const NodeRange& range, const Mask* region, Rule rule,
                 const Vector3& voxel_size)
    : rule_(rule), voxel_size_(voxel_size), bounds_(range) {
  const Box occupied = region != nullptr ? box_of(*region) : Box{{}, bone.shape()};
  Box voxels;
  for (int axis = 0; axis < 3; ++axis) {
    flat_[axis] = range.low[axis] == range.high[axis];
    bounds_.low[axis] = std::max(range.low[axis], occupied.low[axis]);
    bounds_.high[axis] = std::min(range.high[axis], occupied.high[axis]);
    if (bounds_.low[axis] > bounds_.high[axis]) return;
    // A load ends at the bounds of its range, so the voxels beyond them add nothing to its nodes.
    const std::int64_t reach = rule == Rule::kCorners || flat_[axis] ? 1 : 0;
    voxels.low[axis] = std::max(range.low[axis] - reach, bounds_.low[axis] - 1);
    voxels.high[axis] = std::min(range.high[axis] + reach, bounds_.high[axis] + 1);
  }
  origin_ = voxels.low;
  bone_ = cropped(&bone, voxels);
  region_ = cropped(region, voxels);
  find_nodes();
}

double NodeSet::weight(const Index3& local_node) const {
  unsigned bone = voxels_around(bone_, local_node);
  if (bone == 0) return 0;
  unsigned region = voxels_around(region_, local_node);
  if (rule_ == Rule::kCorners) return region != 0 ? 1 : 0;
  double contact_area = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (rule_ == Rule::kContact) {
      const unsigned faces = (bone & from_below(region, axis)) | (region & from_below(bone, axis));
      contact_area += std::popcount(faces) / voxel_size_[axis];
    } else if (flat_[axis]) {
      // A face counts once, whether it has a voxel on one side or on both.
      bone = (bone & kAbove[axis]) | from_below(bone, axis);
      region = (region & kAbove[axis]) | from_below(region, axis);
    }
  }
  return rule_ == Rule::kContact ? contact_area : std::popcount(bone & region);
}

void NodeSet::find_nodes() {
  const Index3 low = local(bounds_.low);
  const Index3 high = local(bounds_.high);
  nodes_ = Mask({high[0] + 1, high[1] + 1, high[2] + 1});
  std::vector<double> slice_weights(high[2] - low[2] + 1);
  parallel_for(std::ssize(slice_weights), [&](std::int64_t slice) {
    double sum = 0;
    Index3 node{0, 0, low[2] + slice};
    for (node[1] = low[1]; node[1] <= high[1]; ++node[1]) {
      for (node[0] = low[0]; node[0] <= high[0]; ++node[0]) {
        const double own = weight(node);
        if (own > 0) nodes_.set(node[0], node[1], node[2]);
        sum += own;
      }
    }
    slice_weights[slice] = sum;
  });
  for (const double sum : slice_weights) total_weight_ += sum;
  if (empty()) return;
  const Box found = box_of(nodes_);
  for (int axis = 0; axis < 3; ++axis) {
    bounds_.low[axis] = origin_[axis] + found.low[axis];
    bounds_.high[axis] = origin_[axis] + found.high[axis] - 1;
  }
}

double NodeSet::share(const Index3& node) const {
  return rule_ == Rule::kCorners ? 1 : weight(local(node)) / total_weight_;
}

void NodeSet::visit(const std::function<void(const Index3&)>& visit) const {
  for (std::int64_t z = 0; z < nodes_.shape()[2]; ++z) {
    nodes_.for_each_in_slice(z, [&](std::int64_t x, std::int64_t y) {
      visit({origin_[0] + x, origin_[1] + y, origin_[2] + z});
    });
  }
}

}  // namespace voxphys::physics::bone
