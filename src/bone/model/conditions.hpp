// Supports and loads of any kind: on regions, or node by node as other programs list them.
#pragma once

#include "bone/elastic/supports.hpp"
#include "bone/model/specimen.hpp"

namespace voxphys::physics::bone {

struct NodalValue {
  Index3 node;
  int axis;
  /// In mm or N.
  double value;
};

struct Conditions {
  std::vector<NodalValue> displacements;
  /// Those on one node add up.
  std::vector<NodalValue> forces;
  std::vector<Support> supports = {};
  std::vector<Support> loads = {};

  /// Each visits the listed values, and then those of the regions' nodes.
  void visit_displacements(const std::function<void(const NodalValue&)>& visit) const;
  void visit_forces(const std::function<void(const NodalValue&)>& visit) const;
};

/// Clears the connected pieces that have neither a support nor a force, and sets the model's
/// box. Throws an InputError if a force acts on no bone or moves a piece that the supports leave
/// free, or if a dropped piece holds over 5% of the bone and `keep` does not accept that.
Specimen keep_supported(Model& model, const Conditions& conditions, Keep keep,
                        Contact contact = Contact::kFace);

/// Throws an InputError if two supports move one node differently, or if nothing is loaded.
/// Supports where there is no bone have no effect.
LoadCase load_case(const Conditions& conditions);

}  // namespace voxphys::physics::bone
