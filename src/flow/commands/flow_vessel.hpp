// From an STL file or a scan to a vessel in cells, with the inlet that the user names.
#pragma once

#include "flow/commands/flow_options.hpp"
#include "job/facts.hpp"
#include "report/picture.hpp"

namespace voxphys {

struct VesselModel {
  Vessel vessel;
  /// The unit of the user's file, in which the files for ParaView lie too.
  double file_unit_mm = 1;
  /// Those that the user's lists speak of. The vessel lacks any that the inlet does not feed.
  std::vector<int> outlet_numbers = {};
};

/// It has no cells yet. Without an inlet it throws an InputError that lists the openings, and
/// leaves their picture in the folder `out`.
VesselModel read_vessel(const VesselOptions& options, const std::optional<std::string>& out,
                        JobRun& run);

/// The surface with each opening's number, and the inlet's in red if it `has_inlet`.
Picture draw_openings(const Vessel& vessel, bool has_inlet);

}  // namespace voxphys
