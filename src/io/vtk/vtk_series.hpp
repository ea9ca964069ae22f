// A list of files and their times (.pvd), which ParaView opens as one time series.
#pragma once

#include <vector>

#include "io/file/bytes.hpp"

namespace voxphys {

struct SeriesFrame {
  double time;
  /// Relative to the list's folder.
  std::string file;
};

void write_vtk_series(const Path& path, const std::vector<SeriesFrame>& frames);

}  // namespace voxphys
