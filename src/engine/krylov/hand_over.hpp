#pragma once

#include "device/device.hpp"
#include "voxphys/array.hpp"

namespace voxphys {

/// A buffer that kernels may read and write, with these contents. The CPU makes no copy.
template <class T>
Buffer hand_over(Device& device, Array<T> values) {
  const std::size_t bytes = values.size() * sizeof(T);
  if (bytes == 0) return {};
  if (device.info().backend == Backend::kCpu) {
    const auto owner = std::make_shared<Array<T>>(std::move(values));
    return {{owner, owner->data()}, bytes};
  }
  Buffer buffer = device.allocate(bytes);
  device.write(buffer, 0, std::as_bytes(std::span(values)));
  return buffer;
}

}  // namespace voxphys
