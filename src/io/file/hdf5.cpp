#include "io/file/hdf5.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "core/file_log.hpp"
#include "core/memory.hpp"
#include "core/shared_library.hpp"
#include "core/threads.hpp"
#include "io/file/hdf5/plugin.hpp"
#include "io/file/isolated.hpp"
#include "voxphys/array.hpp"

namespace voxphys {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hdf5Object, labels, numbers, shape, numeric, chunk, voxel_type,
                                   missing_filter, texts)

namespace {

constexpr std::size_t kMaxContentsBytes = 4 << 20;
constexpr std::int64_t kRunValues = 1 << 22;

template <class Function>
Function* plugin_function(const char* name) {
  static const SharedLibrary kPlugin = SharedLibrary::plugin("hdf5");
  return kPlugin.function<Function>(name);
}

/// The file that a path leads to, which a link should go on naming.
Path target_of(const Path& path) {
  const InputFile readable(path);
  if (access(path.c_str(), W_OK) != 0) refuse(path, "cannot be written ({})", std::strerror(errno));
  note_update(path);
  return is_symlink(path) ? canonical(path) : path;
}

template <class T>
void write_as(OutputFile& file, std::int64_t offset, std::int64_t first,
              const std::vector<double>& values) {
  const std::vector<T> stored(values.begin(), values.end());
  file.write_at(offset + first * sizeof(T), std::as_bytes(std::span(stored)));
}

}  // namespace

bool is_hdf5(std::string_view head) {
  constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";
  // MATLAB puts 512 bytes of its own first.
  return head.starts_with(kSignature) ||
         (head.size() > 512 && head.substr(512).starts_with(kSignature));
}

Hdf5File::Hdf5File(Path path) : path_(std::move(path)) {
  InputFile file(path_);
  bytes_ = file.capacity();
  if (!is_hdf5(file.head(520))) refuse(path_, "is no HDF5 file");
  const auto list = plugin_function<decltype(voxphys_list_hdf5)>("voxphys_list_hdf5");
  Array<std::uint8_t> packed(kMaxContentsBytes);
  read_isolated({&path_, 1}, std::as_writable_bytes(std::span(packed)),
                [&](const Path& name, std::span<std::byte> room) {
                  list(name, contents_);
                  const std::vector<std::uint8_t> bytes = nlohmann::json::to_cbor(contents_);
                  if (bytes.size() > room.size()) throw std::bad_alloc();
                  std::memcpy(room.data(), bytes.data(), bytes.size());
                });
  nlohmann::json::from_cbor(packed.data(), packed.data() + packed.size(), false).get_to(contents_);
}

const Hdf5Object& Hdf5File::at(const std::string& name) const {
  if (!has(name)) refuse(path_, "has no {}", name);
  return contents_.at(name);
}

const std::string& Hdf5File::label(const std::string& group, const std::string& attribute) const {
  const auto& labels = at(group).labels;
  if (!labels.contains(attribute)) refuse(path_, "{} has no attribute {}", group, attribute);
  return labels.at(attribute);
}

std::int64_t Hdf5File::count(const std::string& name) const {
  const Hdf5Object& dataset = at(name);
  if (!dataset.numeric) refuse(path_, "{} is no array of numbers within this file", name);
  double values = 1;
  for (const std::uint64_t extent : dataset.shape) values *= extent;
  // Deflate packs at most 1032 bytes into one.
  if (!(values <= kRunValues + 1032.0 * bytes_)) {
    refuse(path_, "is corrupt: {} claims {:.3g} values, but the file has {} bytes", name, values,
           bytes_);
  }
  return static_cast<std::int64_t>(values);
}

template <class T>
void Hdf5File::read(const std::string& name,
                    const std::function<void(std::int64_t, std::span<const T>)>& visit) const {
  const std::int64_t total = count(name);
  if (total == 0) return;
  const Hdf5Object& dataset = at(name);
  const std::int64_t rows = dataset.shape.empty() ? 1 : dataset.shape[0];
  const std::int64_t width = total / rows;
  // Runs end where chunks do, so that each chunk is unpacked once.
  const std::int64_t chunk_rows = dataset.chunk.empty() ? 1 : dataset.chunk[0];
  const std::int64_t chunk = width * std::clamp<std::int64_t>(chunk_rows, 1, rows);
  const std::int64_t run = std::min(total, chunk * std::max<std::int64_t>(1, kRunValues / chunk));
  require_memory(3.0 * sizeof(T) * run, "Reading " + name, "Store it in smaller chunks.");
  const auto read_rows = plugin_function<decltype(voxphys_read_hdf5)>("voxphys_read_hdf5");
  constexpr Hdf5Type kType = std::is_same_v<T, float> ? Hdf5Type::kFloat32 : Hdf5Type::kFloat64;
  Array<T> values;
  for (std::int64_t first = 0; first < total; first += run) {
    values.resize(std::min(run, total - first));
    read_isolated({&path_, 1}, std::as_writable_bytes(std::span(values)),
                  [&](const Path& file, std::span<std::byte> room) {
                    read_rows(file, name, first / width, kType, room);
                  });
    visit(first, values);
  }
}

template void Hdf5File::read(
    const std::string&, const std::function<void(std::int64_t, std::span<const float>)>&) const;
template void Hdf5File::read(
    const std::string&, const std::function<void(std::int64_t, std::span<const double>)>&) const;

std::vector<double> Hdf5File::read_all(const std::string& name) const {
  require_memory(1.0 * sizeof(double) * count(name), "Reading " + name, "Use a smaller model.");
  std::vector<double> all;
  all.reserve(count(name));
  read<double>(name, [&](std::int64_t /*first*/, std::span<const double> values) {
    all.insert(all.end(), values.begin(), values.end());
  });
  return all;
}

void Hdf5File::read_box(const std::string& name, const std::vector<std::int64_t>& start,
                        const std::vector<std::int64_t>& extent,
                        std::span<std::byte> values) const {
  const auto read = plugin_function<decltype(voxphys_read_hdf5_box)>("voxphys_read_hdf5_box");
  read_isolated({&path_, 1}, values, [&](const Path& file, std::span<std::byte> room) {
    read(file, name, start, extent, at(name).voxel_type, room);
  });
}

Hdf5Update::Hdf5Update(const Path& path) : copy_(target_of(path)), written_(last_write_time(path)) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return;
  // Only root may keep the owner. Some file systems know neither owners nor modes.
  if (fchown(copy_.descriptor(), status.st_uid, status.st_gid) != 0) {
    std::ignore = fchown(copy_.descriptor(), -1, status.st_gid);
  }
  fchmod(copy_.descriptor(), status.st_mode & 0777);
}

void Hdf5Update::start(std::vector<Hdf5Table> tables) {
  tables_ = std::move(tables);
  InputFile original(copy_.path());
  for (std::int64_t at = 0; at < original.capacity(); at += kRunValues) {
    copy_.write_text(original.block(at, std::min(kRunValues, original.capacity() - at)));
  }
  const auto lay_out = plugin_function<decltype(voxphys_lay_out_hdf5)>("voxphys_lay_out_hdf5");
  // After the offsets comes the system's error, if the disk caused a failure.
  offsets_.resize(tables_.size() + 1);
  read_isolated({&copy_.path(), 1}, std::as_writable_bytes(std::span(offsets_)),
                [&](const Path& /*original*/, std::span<std::byte> room) {
                  try {
                    errno = 0;
                    lay_out(fmt::format("/proc/self/fd/{}", copy_.descriptor()), tables_, offsets_);
                  } catch (const std::runtime_error&) {
                    if (errno != ENOSPC && errno != EDQUOT && errno != EFBIG) throw;
                    offsets_.back() = errno;
                  }
                  std::memcpy(room.data(), offsets_.data(), room.size());
                });
  if (offsets_.back() != 0) {
    refuse(copy_.path(), "cannot be written ({})",
           std::strerror(static_cast<int>(offsets_.back())));
  }
}

void Hdf5Update::write(std::size_t table, const Rows& rows) {
  constexpr std::int64_t kRunRows = 1 << 13;
  constexpr std::array kWriters{write_as<std::int32_t>, write_as<std::int64_t>, write_as<float>,
                                write_as<double>};
  const Hdf5Table& shape = tables_[table];
  parallel_for((shape.rows + kRunRows - 1) / kRunRows, [&](std::int64_t run) {
    const std::int64_t first = run * kRunRows;
    std::vector<double> values(shape.columns * std::min(kRunRows, shape.rows - first));
    rows(first, values);
    kWriters[static_cast<std::size_t>(shape.type)](copy_, offsets_[table], first * shape.columns,
                                                   values);
  });
}

void Hdf5Update::commit() {
  if (fsync(copy_.descriptor()) != 0 && errno != EINVAL) {
    refuse(copy_.path(), "cannot be written ({})", std::strerror(errno));
  }
  if (std::error_code gone; last_write_time(copy_.path(), gone) != written_) {
    refuse(copy_.path(), "has changed since it was read, and is left as it is now");
  }
  copy_.commit();
}

}  // namespace voxphys
