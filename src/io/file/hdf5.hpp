// HDF5 files. The library can crash on a corrupt file or a full disk, so it runs only in child
// processes.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "io/file/file.hpp"

namespace voxphys {

bool is_hdf5(std::string_view head);

enum class Hdf5Type { kInt32, kInt64, kFloat32, kFloat64 };

/// The attributes that name a dataset's axes. Among the labels a list has one name to a line.
constexpr const char* kDimensionLabels = "DIMENSION_LABELS";
constexpr const char* kAxesAttribute = "axes";

/// A group or a dataset.
struct Hdf5Object {
  /// Its attributes.
  std::map<std::string, std::string> labels;
  std::map<std::string, std::vector<double>> numbers;
  /// Empty for a scalar.
  std::vector<std::int64_t> shape;
  bool numeric = false;
  /// Empty unless it is stored in chunks.
  std::vector<std::int64_t> chunk;
  /// The VoxelType that holds its values, or -1.
  int voxel_type = -1;
  /// The number of a filter that it needs and the library lacks, or 0.
  int missing_filter = 0;
  /// The values of a dataset of strings.
  std::vector<std::string> texts;
};

/// The objects of a file by their path, such as "/" and "/Mesh/Elements".
using Hdf5Contents = std::map<std::string, Hdf5Object>;

/// Whatever is asked for and missing is an InputError that names it.
class Hdf5File {
 public:
  explicit Hdf5File(Path path);

  const Path& path() const { return path_; }
  const Hdf5Contents& contents() const { return contents_; }
  bool has(const std::string& name) const { return contents_.contains(name); }
  const Hdf5Object& at(const std::string& name) const;
  const std::string& label(const std::string& group, const std::string& attribute) const;

  /// The number of values in a dataset. Refuses more than a file of this size can hold.
  std::int64_t count(const std::string& name) const;
  /// Calls `visit(first, values)` for runs of whole rows, where `first` counts values. T is float
  /// or double.
  template <class T>
  void read(const std::string& name,
            const std::function<void(std::int64_t, std::span<const T>)>& visit) const;
  std::vector<double> read_all(const std::string& name) const;
  /// Fills `values` with a box of the dataset, as its voxel type.
  void read_box(const std::string& name, const std::vector<std::int64_t>& start,
                const std::vector<std::int64_t>& extent, std::span<std::byte> values) const;

 private:
  Path path_;
  std::int64_t bytes_ = 0;
  Hdf5Contents contents_;
};

struct Hdf5Table {
  std::string group;
  std::string name;
  Hdf5Type type;
  std::int64_t rows;
  std::int64_t columns;
};

/// Replaces groups of a file by working on a copy, which takes the file's place only when it is
/// whole and on the disk.
class Hdf5Update {
 public:
  /// Sets the values of whole rows, from the given one on. All threads call it.
  using Rows = std::function<void(std::int64_t, std::span<double>)>;

  /// Fails at once if the file cannot be replaced, and keeps other runs away from it.
  explicit Hdf5Update(const Path& path);

  /// Makes the copy, in which the tables are all that their groups hold.
  void start(std::vector<Hdf5Table> tables);
  void write(std::size_t table, const Rows& rows);
  /// Refuses to if another program has changed the file in the meantime.
  void commit();

 private:
  OutputFile copy_;
  std::filesystem::file_time_type written_;
  std::vector<Hdf5Table> tables_;
  std::vector<std::int64_t> offsets_;
};

}  // namespace voxphys
