// A program on a device, in one precision: what solvers launch their kernels through.
#pragma once

#include <cstring>
#include <map>
#include <type_traits>

#include "device/device.hpp"
#include "voxphys/array.hpp"
#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// An argument that the kernel takes by value, as a struct of so many Reals.
struct Reals {
  std::span<const double> values;
};

/// The values for one launch. A double becomes a Real, a Buffer a pointer, and a uint32 or a struct
/// of them stays as it is.
class Arguments {
 public:
  explicit Arguments(Precision precision) : precision_(precision) {}

  template <class... Values>
  Arguments with(const Values&... values) const {
    Arguments longer = *this;
    (longer.add(values), ...);
    return longer;
  }

  void launch(Kernel& kernel, std::uint32_t groups, std::size_t shared_bytes);

 private:
  /// Both leave room for the longest parameter list of any kernel.
  static constexpr std::size_t kMaxCount = 24;
  static constexpr std::size_t kMaxBytes = 640;

  void add(const Buffer& buffer);
  void add(Reals reals);
  void add(double value) { add(Reals{{&value, 1}}); }
  template <class T>
    requires(std::has_unique_object_representations_v<T> && alignof(T) == sizeof(std::uint32_t))
  void add(const T& value) {
    std::memcpy(append(sizeof(T)), &value, sizeof(T));
  }
  std::byte* append(std::size_t size);

  Precision precision_;
  std::size_t count_ = 0;
  std::array<std::size_t, kMaxCount + 1> offsets_{};
  std::array<std::size_t, kMaxCount> sizes_{};
  alignas(8) std::array<std::byte, kMaxBytes> bytes_{};
};

/// Allocates and copies Reals, and launches kernels by name. The device must outlive it.
class Engine {
 public:
  /// Throws a ResourceError if the device lacks the precision.
  Engine(Device& device, const Program& program, Precision precision);

  Device& device() const { return device_; }
  Precision precision() const { return precision_; }
  std::size_t real_bytes() const { return voxphys::real_bytes(precision_); }
  /// What a Vec3 takes in fast memory: LOCAL_WIDTH Reals.
  std::size_t local_vec3_bytes() const {
    return (device_.info().backend == Backend::kCpu ? 4 : 3) * real_bytes();
  }

  Buffer allocate_reals(std::size_t count) const { return device_.allocate(count * real_bytes()); }
  template <class Container>
  Buffer share(const Container& values) const {
    return device_.share(std::as_bytes(std::span(values)));
  }
  Buffer upload(std::span<const double> values) const;
  /// Both count in Reals.
  void write(const Buffer& buffer, std::size_t first, std::span<const double> values) const;
  Array<double> read(const Buffer& buffer, std::size_t first, std::size_t count) const;

  template <class... Values>
  Arguments arguments(const Values&... values) const {
    return Arguments(precision_).with(values...);
  }

  /// Runs `groups` groups, each with `shared_bytes` of fast memory.
  void run(std::string_view name, std::uint32_t groups, std::size_t shared_bytes,
           Arguments arguments);

  /// Runs a pointwise kernel, whose first parameter is the count.
  template <class... Values>
  void run_each(std::string_view name, std::uint32_t count, const Values&... values) {
    run(name, groups_for(count), 0, arguments(count, values...));
  }
  std::uint32_t groups_for(std::uint32_t count) const {
    return (std::uint64_t{count} + device_.group_items() - 1) / device_.group_items();
  }

 private:
  Device& device_;
  const Program& program_;
  Precision precision_;
  std::map<std::string, std::unique_ptr<Kernel>, std::less<>> kernels_;
};

}  // namespace VOXPHYS_INTERNAL voxphys
