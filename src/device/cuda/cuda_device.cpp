// On the driver API, which is opened at run time so that one binary runs with or without it.
#include <cuda.h>

#include <map>

#include "core/shared_library.hpp"
#include "device/backends.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

const SharedLibrary& driver() {
  static const SharedLibrary kDriver("libcuda.so.1");
  return kDriver;
}

// cuda.h renames functions by macros, such as cuMemAlloc to cuMemAlloc_v2. The second level lets
// those expand before the name becomes text.
#define VOXPHYS_CU_EXPANDED(name)                                            \
  ([] {                                                                      \
    static auto* const kFunction = driver().function<decltype(name)>(#name); \
    return kFunction;                                                        \
  }())
#define VOXPHYS_CU(name) VOXPHYS_CU_EXPANDED(name)

void check(CUresult status, const char* step) {
  if (status == CUDA_SUCCESS) return;
  const char* reason = "unknown error";
  VOXPHYS_CU(cuGetErrorString)(status, &reason);
  throw ResourceError("CUDA failed to {}: {}", step, reason);
}

CUdeviceptr address(const Buffer& buffer, std::size_t offset) {
  return reinterpret_cast<CUdeviceptr>(buffer.handle.get()) + offset;
}

/// Every call names its context first, because the device may have been opened on another thread.
struct Context {
  CUcontext context = nullptr;
  CUstream stream = nullptr;

  CUstream enter() const {
    check(VOXPHYS_CU(cuCtxSetCurrent)(context), "select the device");
    return stream;
  }
};

class Launcher final : public Kernel {
 public:
  Launcher(Context context, CUfunction function) : context_(context), function_(function) {}

  void launch(std::uint32_t groups, std::size_t shared_bytes, std::span<void* const> values,
              std::span<const std::size_t> /*sizes*/) override {
    check(VOXPHYS_CU(cuLaunchKernel)(function_, groups, 1, 1, kGroupThreads, 1, 1, shared_bytes,
                                     context_.enter(), const_cast<void**>(values.data()), nullptr),
          "launch a kernel");
  }

 private:
  Context context_;
  CUfunction function_;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(const DeviceInfo& info, Context context) : Device(info), context_(context) {
    check(VOXPHYS_CU(cuStreamCreate)(&context_.stream, CU_STREAM_NON_BLOCKING), "make a stream");
  }

  ~CudaDevice() override {  // NOLINT(bugprone-exception-escape): the driver is already open
    VOXPHYS_CU(cuCtxSetCurrent)(context_.context);
    VOXPHYS_CU(cuStreamSynchronize)(context_.stream);
    for (const auto& [key, module] : modules_) VOXPHYS_CU(cuModuleUnload)(module);
    VOXPHYS_CU(cuStreamDestroy)(context_.stream);
  }

  Buffer allocate(std::size_t bytes) override {
    if (bytes == 0) return {};
    context_.enter();
    CUdeviceptr memory = 0;
    check(VOXPHYS_CU(cuMemAlloc)(&memory, bytes), "allocate memory");
    const auto release = [context = context_, memory](void* /*handle*/) {
      VOXPHYS_CU(cuCtxSetCurrent)(context.context);
      VOXPHYS_CU(cuStreamSynchronize)(context.stream);
      VOXPHYS_CU(cuMemFree)(memory);
    };
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the host never follows it
    return {{reinterpret_cast<void*>(memory), release}, bytes};
  }

  void write(const Buffer& buffer, std::size_t offset, std::span<const std::byte> bytes) override {
    if (bytes.empty()) return;
    // From pageable memory, the call returns once the driver has its own copy.
    check(VOXPHYS_CU(cuMemcpyHtoDAsync)(address(buffer, offset), bytes.data(), bytes.size(),
                                        context_.enter()),
          "copy to the device");
  }

  void read(const Buffer& buffer, std::size_t offset, std::span<std::byte> bytes) override {
    if (bytes.empty()) return;
    check(VOXPHYS_CU(cuMemcpyDtoHAsync)(bytes.data(), address(buffer, offset), bytes.size(),
                                        context_.enter()),
          "copy from the device");
    finish();
  }

  void finish() override {
    check(VOXPHYS_CU(cuStreamSynchronize)(context_.enter()), "run a kernel");
  }

  std::unique_ptr<Kernel> kernel(const Program& program, Precision precision,
                                 const std::string& name) override {
    context_.enter();
    const char* image = program.cuda[static_cast<std::size_t>(precision)].data();
    if (!modules_.contains(image)) {
      CUmodule module = nullptr;
      check(VOXPHYS_CU(cuModuleLoadData)(&module, image), "load the kernels");
      modules_[image] = module;
    }
    CUfunction function = nullptr;
    check(VOXPHYS_CU(cuModuleGetFunction)(&function, modules_[image], name.c_str()),
          "find a kernel");
    return std::make_unique<Launcher>(context_, function);
  }

  std::uint32_t group_items() const override { return kGroupThreads; }

 private:
  Context context_;
  std::map<const char*, CUmodule> modules_;
};

}  // namespace

std::vector<DeviceInfo> list_cuda_devices() {
  check(VOXPHYS_CU(cuInit)(0), "start");
  int count = 0;
  check(VOXPHYS_CU(cuDeviceGetCount)(&count), "count devices");
  if (count == 0) throw ResourceError("the CUDA driver offers no device");
  std::vector<DeviceInfo> devices;
  for (int index = 0; index < count; ++index) {
    CUdevice id = 0;
    std::array<char, 256> name{};
    std::size_t memory = 0;
    int shared = 0;
    check(VOXPHYS_CU(cuDeviceGet)(&id, index), "find a device");
    check(VOXPHYS_CU(cuDeviceGetName)(name.data(), name.size(), id), "describe a device");
    check(VOXPHYS_CU(cuDeviceTotalMem)(&memory, id), "describe a device");
    check(VOXPHYS_CU(cuDeviceGetAttribute)(&shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK,
                                           id),
          "describe a device");
    devices.push_back({.backend = Backend::kCuda,
                       .index = index,
                       .name = name.data(),
                       .is_gpu = true,
                       .memory_bytes = 1.0 * memory,
                       .shared_bytes = static_cast<std::size_t>(shared)});
  }
  return devices;
}

std::unique_ptr<Device> open_cuda_device(const DeviceInfo& info) {
  // The primary context is kept until the process ends: making it takes a good part of a second.
  CUdevice id = 0;
  Context context;
  check(VOXPHYS_CU(cuDeviceGet)(&id, info.index), "find the device");
  check(VOXPHYS_CU(cuDevicePrimaryCtxRetain)(&context.context, id), "open the device");
  context.enter();
  // Other programs may hold part of the card.
  std::size_t free = 0;
  std::size_t total = 0;
  check(VOXPHYS_CU(cuMemGetInfo)(&free, &total), "describe the device");
  DeviceInfo usable = info;
  usable.memory_bytes = std::min(info.memory_bytes, 1.0 * free);
  return std::make_unique<CudaDevice>(usable, context);
}

}  // namespace voxphys
