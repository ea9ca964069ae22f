// Scans in files or in memory, and what a user says about a file whose content leaves its reading
// open.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "voxphys/volume.hpp"

namespace VOXPHYS_API voxphys {

/// What to do with a file that shows its lowest value as white. Programs disagree: some invert the
/// values on reading and writing, and others only on the screen.
enum class WhiteIsZero { kAuto, kKeep, kInvert };

struct SliceOptions {
  /// The number of a DICOM series, or of an image in an OME-TIFF, counted from 1.
  std::optional<std::int64_t> series = {};
  WhiteIsZero white_is_zero = WhiteIsZero::kAuto;
};

struct ReadOptions {
  /// The labels that will be kept, by number or name. A file of several layers reads theirs.
  std::vector<std::string> labels = {};
  SliceOptions slices = {};
  /// The one to read of a file's several arrays.
  std::optional<std::string> data_set = {};
  /// With these the file is read as bare voxels, whatever it holds.
  std::vector<double> raw_shape = {};
  /// One of kTypeNames.
  std::optional<std::string> raw_type = {};
  /// "little", which is the default, or "big".
  std::optional<std::string> raw_byte_order = {};
  std::optional<std::int64_t> raw_offset = {};
};

/// Voxels in memory, in any layout.
struct VoxelView {
  /// Voxel (0, 0, 0). It need not be aligned.
  const std::byte* data = nullptr;
  /// In bytes, along x, y and z.
  Index3 strides{};
};

/// A file, a folder of slices, or voxels in memory. A file is read when its voxels are needed.
/// Copies share the voxels.
class Scan {
 public:
  Scan() = default;
  Scan(std::string path) : name_(std::move(path)) {}
  Scan(const char* path) : name_(path) {}
  Scan(const std::filesystem::path& path) : name_(path) {}
  /// The voxels are read in place. They must last as long as the scan, which `owner` can see to.
  Scan(VolumeInfo info, const VoxelView& view, std::shared_ptr<const void> owner = nullptr,
       std::string name = "<array>");

  /// The path, or what messages and results call the voxels in memory.
  const std::string& name() const { return name_; }
  bool is_file() const { return !open_; }
  std::unique_ptr<VolumeSource> open(const ReadOptions& options = {}) const;

 private:
  std::string name_;
  std::function<std::unique_ptr<VolumeSource>()> open_;
};

}  // namespace VOXPHYS_API voxphys
