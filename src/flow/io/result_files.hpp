// A flow's files for ParaView and for spreadsheets.
#pragma once

#include "flow/vessel/solution.hpp"
#include "io/file/output_folder.hpp"

namespace voxphys::physics::flow {

struct ChosenFields {
  bool velocity = false;
  bool pressure = false;
  bool wall = false;

  bool has_cells() const { return velocity || pressure; }
};

/// Fails before the work if one of the user's files is in the way.
void reserve_files(const ChosenFields& chosen, OutputFolder& folder);

/// Writes openings.csv, with the time history of each opening.
void write_opening_table(const FlowResult& result, OutputFolder& folder);

/// Writes the series and the wall's means. Returns how many frames were lost.
std::int64_t write_for_paraview(const FlowSolution& solution, const ChosenFields& chosen,
                                OutputFolder& folder, Monitor& monitor);

}  // namespace voxphys::physics::flow
