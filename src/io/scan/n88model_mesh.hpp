// The mesh of an n88model, FAIM's file, put back on the grid of its scan.
#pragma once

#include "image/mask.hpp"
#include "io/file/hdf5.hpp"

namespace voxphys {

constexpr const char* kN88Units = "An n88model names no units; mm, MPa and N are taken.";

struct N88Mesh {
  /// The groups of the active problem and of its part.
  std::string problem, part;
  Geometry geometry;
  Mask elements;
  /// In the file's order: each node's and each element's place, and each element's material.
  Array<std::array<std::int32_t, 3>> nodes, voxels;
  Array<std::uint32_t> material_ids;
};

/// Refuses a mesh whose elements are not equal boxes on one grid, joined wherever they touch.
N88Mesh read_n88_mesh(const Hdf5File& file);

/// A volume of the material IDs, which FAIM takes from the scan's values.
std::unique_ptr<VolumeSource> material_image(const N88Mesh& mesh);

/// Refuses anything but a whole number from 1 to `last`.
std::uint32_t n88_number(const Hdf5File& file, const std::string& name, double value,
                         std::int64_t last = UINT32_MAX);

}  // namespace voxphys
