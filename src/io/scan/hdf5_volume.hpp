// A volume that is one data set of an HDF5 file, as ilastik, Fiji and h5py write it.
#pragma once

#include <memory>

#include "io/file/hdf5.hpp"
#include "voxphys/scan.hpp"
#include "voxphys/volume.hpp"

namespace voxphys {

/// The axes are z, y, x unless ilastik's axistags or HDF5's dimension labels say otherwise.
std::unique_ptr<VolumeSource> open_hdf5_volume(Hdf5File file, const ReadOptions& options);

}  // namespace voxphys
