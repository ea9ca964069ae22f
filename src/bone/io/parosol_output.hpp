// The groups /Mesh and /Solution of a ParOSol file, in either dialect.
#pragma once

#include "bone/model/cell_table.hpp"
#include "io/file/hdf5.hpp"
#include "voxphys/parosol.hpp"

namespace voxphys::physics::bone {

/// `cells` and `nodes` number all of the image, and what the analysis left out gets zeros. All
/// ranks call it. The first has the file, and commits it.
void write_parosol_output(ParosolDialect dialect, const ParosolFields& fields,
                          const CellTable& cells, const MortonOrder& nodes, Analysis& analysis,
                          Hdf5Update* file, Monitor& monitor);

/// Says which of these tables differ from those that ParOSol writes, if any do.
std::vector<std::string> parosol_output_notes(ParosolDialect dialect, const ParosolFields& fields);

/// The lines that ParOSol prints last, and that scripts which drive it read.
std::string parosol_timing_lines(const ParosolResult& result);

}  // namespace voxphys::physics::bone
