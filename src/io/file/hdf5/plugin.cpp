#include "io/file/hdf5/plugin.hpp"

#include <hdf5.h>

#include <set>

#include "voxphys/volume.hpp"

namespace voxphys {
namespace {

/// Longer attributes are logs, which nothing needs.
constexpr std::size_t kLongestAttribute = 1 << 14;
constexpr hssize_t kMaxTexts = 1 << 16;

template <class Status>
Status checked(Status status) {
  if (status < 0) throw std::runtime_error("HDF5 failed");
  return status;
}

class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// Without the library's lock, which would collide with that of an OutputFile.
hid_t open_file(const Path& path, unsigned mode) {
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_file_locking(access, false, true));
  return H5Fopen(path.c_str(), mode, access);
}

hid_t native_type(Hdf5Type type) {
  const std::array types{H5T_NATIVE_INT32, H5T_NATIVE_INT64, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  return types[static_cast<std::size_t>(type)];
}

/// h5py stores truth values as an enumeration.
bool is_numeric(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  return kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM;
}

VoxelType voxel_type_for(hid_t type) {
  const std::size_t size = H5Tget_size(type);
  if (size > 4) return VoxelType::kFloat64;
  if (H5Tget_class(type) == H5T_FLOAT) return VoxelType::kFloat32;
  const bool is_signed = H5Tget_sign(type) == H5T_SGN_2;
  if (size == 1) return is_signed ? VoxelType::kInt8 : VoxelType::kUint8;
  if (size == 2) return is_signed ? VoxelType::kInt16 : VoxelType::kUint16;
  return is_signed ? VoxelType::kInt32 : VoxelType::kUint32;
}

int missing_filter(hid_t creation) {
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    if (H5Zfilter_avail(filter) <= 0) return filter;
  }
  return 0;
}

std::vector<hsize_t> shape_of(hid_t space) {
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::vector<hsize_t> shape(checked(H5Sget_simple_extent_ndims(space)));
  checked(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  return shape;
}

/// `read` fills a buffer with all values as they are stored.
std::vector<std::string> read_texts(hid_t type, hssize_t count,
                                    const std::function<herr_t(void*)>& read) {
  std::vector<std::string> texts;
  if (count == 0 || count > kMaxTexts) return texts;
  if (checked(H5Tis_variable_str(type)) > 0) {
    std::vector<char*> pointers(count);
    checked(read(static_cast<void*>(pointers.data())));
    for (char* text : pointers) {
      texts.emplace_back(text == nullptr ? "" : text);
      H5free_memory(text);
    }
  } else if (const std::size_t size = H5Tget_size(type); size <= kLongestAttribute) {
    std::string all(size * count, '\0');
    checked(read(all.data()));
    for (hssize_t i = 0; i < count; ++i) {
      texts.emplace_back(&all[i * size], strnlen(&all[i * size], size));
    }
  }
  return texts;
}

void add_attribute(hid_t owner, const std::string& name, Hdf5Object& object) {
  const Handle attribute(H5Aopen(owner, name.c_str(), H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  const hssize_t count = checked(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))));
  if (H5Tget_class(type) == H5T_STRING) {
    const auto texts =
        read_texts(type, count, [&](void* buffer) { return H5Aread(attribute, type, buffer); });
    if (texts.size() == 1 && texts[0].size() <= kLongestAttribute) object.labels[name] = texts[0];
    if ((name == kDimensionLabels || name == kAxesAttribute) && texts.size() > 1) {
      for (const std::string& text : texts)
        object.labels[name] += (text.empty() ? "?" : text) + "\n";
    }
  } else if (is_numeric(type) && count > 0 && count <= hssize_t{kLongestAttribute}) {
    std::vector<double>& numbers = object.numbers[name] = std::vector<double>(count);
    checked(H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers.data()));
  }
}

void add_attributes(hid_t owner, Hdf5Object& object) {
  std::vector<std::string> names;
  const auto add = [](hid_t /*object*/, const char* name, const H5A_info_t* /*info*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  checked(H5Aiterate2(owner, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add, &names));
  for (const std::string& name : names) add_attribute(owner, name, object);
}

void describe_dataset(hid_t dataset, Hdf5Object& object) {
  const Handle space(H5Dget_space(dataset));
  const Handle type(H5Dget_type(dataset));
  const Handle creation(H5Dget_create_plist(dataset));
  const std::vector<hsize_t> shape = shape_of(space);
  object.shape.assign(shape.begin(), shape.end());
  // Values that lie in other files are not read.
  if (H5Pget_external_count(creation) != 0 || H5Pget_layout(creation) == H5D_VIRTUAL) return;
  object.numeric = is_numeric(type);
  if (object.numeric) object.voxel_type = static_cast<int>(voxel_type_for(type));
  if (std::vector<hsize_t> chunk(shape.size()); H5Pget_layout(creation) == H5D_CHUNKED) {
    checked(H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
    object.chunk.assign(chunk.begin(), chunk.end());
    object.missing_filter = missing_filter(creation);
  }
  // Only those of volumes are needed.
  if (shape.size() >= 3) add_attributes(dataset, object);
  if (H5Tget_class(type) != H5T_STRING) return;
  object.texts = read_texts(type, checked(H5Sget_simple_extent_npoints(space)), [&](void* buffer) {
    return H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer);
  });
}

std::string path_of(const Hdf5Table& table) {
  return table.group + "/" + table.name;
}

void create_table(hid_t file, const Hdf5Table& table) {
  const Handle parents(H5Pcreate(H5P_LINK_CREATE));
  checked(H5Pset_create_intermediate_group(parents, 1));
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  checked(H5Pset_obj_track_times(creation, false));
  const std::array shape{static_cast<hsize_t>(table.rows), static_cast<hsize_t>(table.columns)};
  const Handle space(H5Screate_simple(2, shape.data(), nullptr));
  checked(H5Dclose(H5Dcreate2(file, path_of(table).c_str(), native_type(table.type), space, parents,
                              creation, H5P_DEFAULT)));
}

/// Writing one value makes room for all. Returns where they start.
std::int64_t allocate_table(hid_t file, const Hdf5Table& table) {
  const Handle dataset(H5Dopen2(file, path_of(table).c_str(), H5P_DEFAULT));
  const Handle space(H5Dget_space(dataset));
  const std::array<hsize_t, 2> first{};
  checked(H5Sselect_elements(space, H5S_SELECT_SET, 1, first.data()));
  const std::int64_t zero = 0;
  checked(H5Dwrite(dataset, native_type(table.type), Handle(H5Screate(H5S_SCALAR)), space,
                   H5P_DEFAULT, &zero));
  checked(H5Dflush(dataset));
  return checked(static_cast<std::int64_t>(H5Dget_offset(dataset)));
}

}  // namespace
}  // namespace voxphys

using namespace voxphys;

void voxphys_list_hdf5(const Path& path, Hdf5Contents& contents) {
  const Handle file(open_file(path, H5F_ACC_RDONLY));
  const auto add = [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* found) {
    if (link->type == H5L_TYPE_HARD) (*static_cast<Hdf5Contents*>(found))["/" + std::string(name)];
    return 0;
  };
  contents["/"];
  checked(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, add, &contents));
  for (auto& [name, object] : contents) {
    const Handle opened(H5Oopen(file, name.c_str(), H5P_DEFAULT));
    if (H5Iget_type(opened) == H5I_GROUP) add_attributes(opened, object);
    if (H5Iget_type(opened) == H5I_DATASET) describe_dataset(opened, object);
  }
}

void voxphys_read_hdf5(const Path& path, const std::string& name, std::int64_t first, Hdf5Type type,
                       std::span<std::byte> values) {
  const Handle file(open_file(path, H5F_ACC_RDONLY));
  const Handle dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  const Handle stored(H5Dget_space(dataset));
  std::vector<hsize_t> extent = shape_of(stored);
  const hsize_t count = values.size() / H5Tget_size(native_type(type));
  const Handle wanted(extent.empty() ? H5Screate_simple(1, &count, nullptr) : [&] {
    extent[0] = count / (checked(H5Sget_simple_extent_npoints(stored)) / extent[0]);
    std::vector<hsize_t> start(extent.size());
    start[0] = first;
    checked(
        H5Sselect_hyperslab(stored, H5S_SELECT_SET, start.data(), nullptr, extent.data(), nullptr));
    return H5Screate_simple(static_cast<int>(extent.size()), extent.data(), nullptr);
  }());
  checked(H5Dread(dataset, native_type(type), wanted, stored, H5P_DEFAULT, values.data()));
}

void voxphys_read_hdf5_box(const Path& path, const std::string& name,
                           const std::vector<std::int64_t>& start,
                           const std::vector<std::int64_t>& extent, int voxel_type,
                           std::span<std::byte> values) {
  const std::array types{H5T_NATIVE_UINT8,  H5T_NATIVE_INT8,  H5T_NATIVE_UINT16, H5T_NATIVE_INT16,
                         H5T_NATIVE_UINT32, H5T_NATIVE_INT32, H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE};
  const Handle file(open_file(path, H5F_ACC_RDONLY));
  const Handle dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  const Handle stored(H5Dget_space(dataset));
  const std::vector<hsize_t> from(start.begin(), start.end());
  const std::vector<hsize_t> count(extent.begin(), extent.end());
  checked(H5Sselect_hyperslab(stored, H5S_SELECT_SET, from.data(), nullptr, count.data(), nullptr));
  const Handle wanted(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
  checked(H5Dread(dataset, types.at(voxel_type), wanted, stored, H5P_DEFAULT, values.data()));
}

void voxphys_lay_out_hdf5(const Path& path, const std::vector<Hdf5Table>& tables,
                          std::span<std::int64_t> offsets) {
  const hid_t file = checked(open_file(path, H5F_ACC_RDWR));
  std::set<std::string> groups;
  for (const Hdf5Table& table : tables) groups.insert(table.group);
  for (const std::string& group : groups) {
    if (checked(H5Lexists(file, group.c_str(), H5P_DEFAULT)) > 0) {
      checked(H5Ldelete(file, group.c_str(), H5P_DEFAULT));
    }
  }
  // All headers come before all values. These then end the file, and the next run reuses their
  // room.
  for (const Hdf5Table& table : tables) create_table(file, table);
  for (std::size_t i = 0; i < tables.size(); ++i) offsets[i] = allocate_table(file, tables[i]);
  checked(H5Fclose(file));
}
