// Scans that are VTK images. VTK itself takes longer to load than most scans take to read.
#pragma once

#include "io/file/header_fields.hpp"
#include "io/scan/stated_grid.hpp"
#include "voxphys/scan.hpp"

namespace voxphys {

/// The legacy format (.vtk), as text or binary, of which STRUCTURED_POINTS are read.
bool is_legacy_vtk(std::string_view head);
std::unique_ptr<VolumeSource> open_legacy_vtk(const Path& path, const ReadOptions& options);

/// The XML format, of which ImageData (.vti) is read: as text, base64 or raw, plain or with zlib.
bool is_xml_vtk(std::string_view head);
std::unique_ptr<VolumeSource> open_xml_vtk(const Path& path, const ReadOptions& options);

/// Describes the image from the keys that both formats have: Extent, Origin, Spacing and Direction.
/// A voxel is a point of the image or, `on_cells`, a cell between its points.
VolumeInfo describe_vtk_image(const HeaderFields& image, VoxelType type, bool on_cells);

}  // namespace voxphys
