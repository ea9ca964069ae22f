// What the HDF5 plugin exports. Each call opens and closes the file, and throws if it fails.
#pragma once

#include "io/file/hdf5.hpp"

extern "C" {
void voxphys_list_hdf5(const voxphys::Path& path, voxphys::Hdf5Contents& contents);

/// Fills `values` with whole rows from `first` on, converted to `type`.
void voxphys_read_hdf5(const voxphys::Path& path, const std::string& name, std::int64_t first,
                       voxphys::Hdf5Type type, std::span<std::byte> values);

/// Fills `values` with a box of a dataset, converted to that VoxelType.
void voxphys_read_hdf5_box(const voxphys::Path& path, const std::string& name,
                           const std::vector<std::int64_t>& start,
                           const std::vector<std::int64_t>& extent, int voxel_type,
                           std::span<std::byte> values);

/// Removes the groups of the tables, and makes room for the tables without writing their values.
/// Sets the place of each in the file.
void voxphys_lay_out_hdf5(const voxphys::Path& path, const std::vector<voxphys::Hdf5Table>& tables,
                          std::span<std::int64_t> offsets);
}
