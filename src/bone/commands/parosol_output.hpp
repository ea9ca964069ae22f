// The groups /Mesh and /Solution of a ParOSol file, in either dialect.
#pragma once

#include "bone/commands/parosol.hpp"
#include "bone/model/cell_table.hpp"
#include "io/file/hdf5.hpp"

namespace voxphys::physics::bone {

/// `cells` and `nodes` number all of the image; what the analysis left out gets zeros. All ranks
/// call it. The first has the file, and commits it.
void write_parosol_output(Dialect dialect, ParosolFields fields, const CellTable& cells,
                          const MortonOrder& nodes, Analysis& analysis, Hdf5Update* file,
                          JobRun& run);

}  // namespace voxphys::physics::bone
