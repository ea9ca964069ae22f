// Finds a vessel's openings, and gives them the roles that the user names.
#pragma once

#include "flow/vessel/vessel.hpp"

namespace voxphys::physics::flow {

struct VesselModel {
  Vessel vessel;
  /// The unit of the user's file, in which the files for ParaView lie too.
  double file_unit_mm = 1;
  /// The outlets that the user's lists speak of. The vessel lacks any that the inlet does not feed.
  std::vector<int> outlet_numbers = {};
};

/// Finds and numbers the openings, and returns what the user should know. A scan's vessels may end
/// anywhere, so their rounded tips are cut flat. Other surfaces are left alone if they make a flow.
std::vector<std::string> find_ends(Vessel& vessel, bool is_scan);

/// The index of the opening that is clearly nearer to a point in mm than the others are.
std::optional<int> opening_near(const Vessel& vessel, const Vector3& point);

/// Puts the inlet first, and turns the closed openings into walls. Both are given by their indices.
void assign_openings(VesselModel& model, int inlet, const std::vector<int>& closed);

}  // namespace voxphys::physics::flow
