#include "device/backends.hpp"

#include "voxphys/error.hpp"

namespace voxphys {

const char* backend_name(Backend backend) {
  constexpr std::array kNames{"cpu", "opencl", "cuda"};
  return kNames[static_cast<std::size_t>(backend)];
}

Buffer Device::share(std::span<const std::byte> bytes) {
  Buffer copy = allocate(bytes.size());
  write(copy, 0, bytes);
  return copy;
}

std::vector<DeviceInfo> list_devices(Backend backend) {
  if (backend == Backend::kCpu) return list_cpu_devices();
  if (backend == Backend::kOpenCl) return list_opencl_devices();
#ifdef VOXPHYS_CUDA
  return list_cuda_devices();
#else
  throw ResourceError("this voxphys was built without CUDA");
#endif
}

std::unique_ptr<Device> open_device(const DeviceInfo& info) {
#ifdef VOXPHYS_CUDA
  if (info.backend == Backend::kCuda) return open_cuda_device(info);
#endif
  return info.backend == Backend::kCpu ? open_cpu_device(info) : open_opencl_device(info);
}

}  // namespace voxphys
