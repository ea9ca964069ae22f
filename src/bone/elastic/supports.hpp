// Supports (Dirichlet conditions) and loads on regions of a model, and what a solution gives them.
#pragma once

#include <memory>

#include "bone/elastic/analysis.hpp"
#include "bone/model/node_set.hpp"

namespace voxphys::physics::bone {

/// A support gives each of its nodes these displacements. A load is the same with forces, of which
/// each node takes its share.
struct Support {
  /// What results call it.
  std::string text;
  /// Not empty.
  std::shared_ptr<const NodeSet> nodes;
  /// In mm or N, along x, y and z. A direction without a value is free.
  std::array<std::optional<double>, 3> values;
};

/// Finds the supports that have a node, at a cost that those in other slices do not add to.
class SupportIndex {
 public:
  explicit SupportIndex(std::vector<Support> supports);

  /// Calls `visit(number, support)`, in the order of the list.
  template <class Visitor>
  void visit_at(const Index3& node, const Visitor& visit) const {
    if (node[2] < 0 || node[2] >= std::ssize(by_slice_)) return;
    for (const std::uint32_t number : by_slice_[node[2]]) {
      if (supports_[number].nodes->has(node)) visit(number, supports_[number]);
    }
  }

 private:
  std::vector<Support> supports_;
  std::vector<std::vector<std::uint32_t>> by_slice_;
};

/// The force of each support on the bone, in N. Supports that hold the same direction of a node
/// take equal parts of its reaction, so that all reactions together balance the loads.
std::vector<Vector3> reactions(Analysis& analysis, const LoadCase& load,
                               const std::vector<Support>& supports);

/// The mean displacement under each load, weighted as its force is spread, in mm.
std::vector<Vector3> deflections(Analysis& analysis, const std::vector<Support>& loads);

}  // namespace voxphys::physics::bone
