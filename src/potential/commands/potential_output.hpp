// The files and the report that voxphys potential gives.
#pragma once

#include "potential/commands/potential.hpp"
#include "potential/io/text_grid.hpp"

namespace voxphys {

/// atoms.csv, if the job writes, and the same as fields for a caller that wants them.
void write_atom_table(const Atoms& atoms, const PotentialResult::OfCharges& found, JobRun& run);

/// Whether anything needs the potential on a grid.
bool wants_map(const PotentialOptions& options, const JobRun& run);

/// Gives the map, which is in kJ/mol for each elementary charge, as a file, a field and a report.
void give_map(const TextGrid& map, const PotentialOptions& options, PotentialResult& result,
              JobRun& run);

}  // namespace voxphys
