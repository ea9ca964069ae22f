#include "device/engine.hpp"

#include "core/threads.hpp"
#include "device/backends.hpp"
#include "voxphys/error.hpp"

namespace voxphys {

std::byte* Arguments::append(std::size_t size) {
  const std::size_t offset = offsets_[count_];
  if (count_ == kMaxCount || offset + size > bytes_.size()) {
    throw std::logic_error("a kernel has too many arguments");
  }
  sizes_[count_] = size;
  offsets_[++count_] = (offset + size + 7) / 8 * 8;
  return bytes_.data() + offset;
}

void Arguments::add(const Buffer& buffer) {
  const auto handle = reinterpret_cast<std::uintptr_t>(buffer.handle.get());
  std::memcpy(append(sizeof(handle)), &handle, sizeof(handle));
}

void Arguments::add(Reals reals) {
  const std::size_t size = real_bytes(precision_);
  std::byte* place = append(reals.values.size() * size);
  for (const double value : reals.values) {
    const auto single = static_cast<float>(value);
    std::memcpy(place, size == sizeof(float) ? static_cast<const void*>(&single) : &value, size);
    place += size;
  }
}

void Arguments::launch(Kernel& kernel, std::uint32_t groups, std::size_t shared_bytes) {
  std::array<void*, kMaxCount> values{};
  for (std::size_t i = 0; i < count_; ++i) values[i] = bytes_.data() + offsets_[i];
  kernel.launch(groups, shared_bytes, {values.data(), count_}, {sizes_.data(), count_});
}

Engine::Engine(Device& device, const Program& program, Precision precision)
    : device_(device), program_(program), precision_(precision) {
  if (precision == Precision::kDouble && !device.info().has_double) {
    throw ResourceError("{} has no double precision", device.info().name);
  }
}

Buffer Engine::upload(std::span<const double> values) const {
  Buffer buffer = allocate_reals(values.size());
  write(buffer, 0, values);
  return buffer;
}

void Engine::write(const Buffer& buffer, std::size_t first, std::span<const double> values) const {
  if (precision_ == Precision::kDouble) {
    device_.write(buffer, first * sizeof(double), std::as_bytes(values));
    return;
  }
  Array<float> singles(values.size());
  parallel_each(std::ssize(values), [&](std::int64_t i) { singles[i] = values[i]; });
  device_.write(buffer, first * sizeof(float), std::as_bytes(std::span(singles)));
}

Array<double> Engine::read(const Buffer& buffer, std::size_t first, std::size_t count) const {
  Array<double> values(count);
  if (precision_ == Precision::kDouble) {
    device_.read(buffer, first * sizeof(double), std::as_writable_bytes(std::span(values)));
    return values;
  }
  Array<float> singles(count);
  device_.read(buffer, first * sizeof(float), std::as_writable_bytes(std::span(singles)));
  parallel_each(std::ssize(values), [&](std::int64_t i) { values[i] = singles[i]; });
  return values;
}

void Engine::run(std::string_view name, std::uint32_t groups, std::size_t shared_bytes,
                 Arguments arguments) {
  if (groups == 0) return;
  auto found = kernels_.find(name);
  if (found == kernels_.end()) {
    found = kernels_.emplace(name, device_.kernel(program_, precision_, std::string(name))).first;
  }
  // group_sum() and group_max() need a Real for each thread.
  arguments.launch(*found->second, groups, std::max(shared_bytes, kGroupThreads * real_bytes()));
}

}  // namespace voxphys
