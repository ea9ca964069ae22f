// A scan that is tested many times, with moduli that change in between.
#pragma once

#include "bone/setup/scan_model.hpp"

namespace voxphys::physics::bone {

/// Copies the volumes that the scan refers to, so that its files and arrays are never read again.
void hold_in_memory(ScanModel& scan, Monitor& monitor);

/// The scan with these moduli in its bone, and without the voxels that get 0. Each voxel keeps its
/// Poisson's ratios. Throws an InputError for another shape or place, or a value in the bone that
/// is no modulus in MPa.
ScanModel with_moduli(ScanModel scan, VolumeSource& moduli, Monitor& monitor);
ScanModel with_modulus(ScanModel scan, double modulus, Monitor& monitor);

/// Whether two scans with their specimens chosen can share a grid and element matrices.
bool has_same_mesh(const ScanModel& one, const ScanModel& other);
/// Whether, on the same mesh, the same cells are end caps of the same modulus, and soft fill.
bool has_same_caps_and_fill(const ScanModel& one, const ScanModel& other);

}  // namespace voxphys::physics::bone
