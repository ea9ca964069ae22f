#include "io/vtk/vtk_series.hpp"

#include "core/markup.hpp"
#include "io/file/file.hpp"

namespace voxphys {

void write_vtk_series(const Path& path, const std::vector<SeriesFrame>& frames) {
  std::string xml = R"(<?xml version="1.0"?>
<VTKFile type="Collection" version="1.0" byte_order="LittleEndian">
<Collection>
)";
  for (const SeriesFrame& frame : frames) {
    xml += fmt::format("<DataSet timestep=\"{}\" part=\"0\" file=\"{}\"/>\n", frame.time,
                       escaped(frame.file));
  }
  OutputFile file(path);
  file.write_text(xml + "</Collection>\n</VTKFile>\n");
  file.commit();
}

}  // namespace voxphys
