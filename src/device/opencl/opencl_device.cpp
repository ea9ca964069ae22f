#include <algorithm>
#include <map>

#include "device/backends.hpp"
#include "device/opencl/compile.hpp"

namespace voxphys {
namespace opencl {
namespace {

bool is_gpu(cl_device_id device) {
  return (device_property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
}

std::vector<cl_device_id> find_devices() {
  constexpr cl_uint kMaxListed = 64;
  std::array<cl_platform_id, kMaxListed> platforms{};
  cl_uint platform_count = 0;
  VOXPHYS_CL(clGetPlatformIDs)(kMaxListed, platforms.data(), &platform_count);
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : std::span(platforms).first(std::min(kMaxListed, platform_count))) {
    std::array<cl_device_id, kMaxListed> found{};
    cl_uint count = 0;
    VOXPHYS_CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, kMaxListed, found.data(), &count);
    devices.insert(devices.end(), found.begin(), found.begin() + std::min(kMaxListed, count));
  }
  std::erase_if(devices, [](cl_device_id device) {
    return device_property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE) < kGroupThreads;
  });
  if (devices.empty()) throw ResourceError("no OpenCL driver offers a device");
  std::stable_partition(devices.begin(), devices.end(), is_gpu);
  return devices;
}

/// Searched once, since some drivers fail when two threads start them together.
const std::vector<cl_device_id>& all_devices() {
  static const std::vector<cl_device_id> kDevices = find_devices();
  return kDevices;
}

class Launcher final : public Kernel {
 public:
  Launcher(cl_command_queue queue, cl_program program, const std::string& name) : queue_(queue) {
    cl_int status = CL_SUCCESS;
    kernel_.reset(VOXPHYS_CL(clCreateKernel)(program, name.c_str(), &status));
    check(status, "find a kernel");
  }

  void launch(std::uint32_t groups, std::size_t shared_bytes, std::span<void* const> values,
              std::span<const std::size_t> sizes) override {
    const auto set = VOXPHYS_CL(clSetKernelArg);
    check(set(kernel_.get(), 0, shared_bytes, nullptr), "reserve local memory");
    for (cl_uint i = 0; i < values.size(); ++i) {
      check(set(kernel_.get(), i + 1, sizes[i], values[i]), "set an argument");
    }
    const std::size_t threads = kGroupThreads;
    const std::size_t total = threads * groups;
    check(VOXPHYS_CL(clEnqueueNDRangeKernel)(queue_, kernel_.get(), 1, nullptr, &total, &threads, 0,
                                             nullptr, nullptr),
          "launch a kernel");
  }

 private:
  cl_command_queue queue_;
  Owned<cl_kernel> kernel_{nullptr, VOXPHYS_CL(clReleaseKernel)};
};

class OpenClDevice final : public Device {
 public:
  explicit OpenClDevice(const DeviceInfo& info) : Device(info), id_(all_devices().at(info.index)) {
    cl_int status = CL_SUCCESS;
    context_.reset(VOXPHYS_CL(clCreateContext)(nullptr, 1, &id_, nullptr, nullptr, &status));
    check(status, "open the device");
    queue_.reset(VOXPHYS_CL(clCreateCommandQueue)(context_.get(), id_, 0, &status));
    check(status, "make a queue");
  }
  ~OpenClDevice() override { wait_(queue_.get()); }

  Buffer allocate(std::size_t bytes) override {
    if (bytes == 0) return {};
    cl_int status = CL_SUCCESS;
    cl_mem memory =
        VOXPHYS_CL(clCreateBuffer)(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
    check(status, "allocate memory");
    return {Owned<cl_mem>(memory, VOXPHYS_CL(clReleaseMemObject)), bytes};
  }

  void write(const Buffer& buffer, std::size_t offset, std::span<const std::byte> bytes) override {
    transfer(VOXPHYS_CL(clEnqueueWriteBuffer), buffer, offset, bytes);
  }

  void read(const Buffer& buffer, std::size_t offset, std::span<std::byte> bytes) override {
    transfer(VOXPHYS_CL(clEnqueueReadBuffer), buffer, offset, bytes);
  }

  void finish() override { check(wait_(queue_.get()), "run a kernel"); }

  std::unique_ptr<Kernel> kernel(const Program& program, Precision precision,
                                 const std::string& name) override {
    const std::pair key(program.name, precision);
    if (!programs_.contains(key)) {
      programs_.emplace(key, compile(context_.get(), id_, program, precision));
    }
    return std::make_unique<Launcher>(queue_.get(), programs_.at(key).get(), name);
  }

  std::uint32_t group_items() const override { return kGroupThreads; }

 private:
  template <class Enqueue, class Byte>
  void transfer(Enqueue enqueue, const Buffer& buffer, std::size_t offset, std::span<Byte> bytes) {
    if (bytes.empty()) return;
    check(enqueue(queue_.get(), static_cast<cl_mem>(buffer.handle.get()), CL_TRUE, offset,
                  bytes.size(), bytes.data(), 0, nullptr, nullptr),
          "copy memory");
  }

  cl_device_id id_;
  decltype(&clFinish) wait_ = VOXPHYS_CL(clFinish);
  Owned<cl_context> context_{nullptr, VOXPHYS_CL(clReleaseContext)};
  Owned<cl_command_queue> queue_{nullptr, VOXPHYS_CL(clReleaseCommandQueue)};
  std::map<std::pair<std::string_view, Precision>, Owned<cl_program>> programs_;
};

}  // namespace
}  // namespace opencl

std::vector<DeviceInfo> list_opencl_devices() {
  using namespace opencl;
  std::vector<DeviceInfo> devices;
  for (cl_device_id id : all_devices()) {
    const auto describe = VOXPHYS_CL(clGetDeviceInfo);
    const std::string extensions = query_text(describe, id, CL_DEVICE_EXTENSIONS);
    devices.push_back({
        .backend = Backend::kOpenCl,
        .index = static_cast<int>(devices.size()),
        .name = query_text(describe, id, CL_DEVICE_NAME),
        .is_gpu = is_gpu(id),
        .has_double = extensions.find("cl_khr_fp64") != std::string::npos &&
                      extensions.find("cl_khr_int64_base_atomics") != std::string::npos,
        .memory_bytes = 1.0 * device_property<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE),
        .shared_bytes = device_property<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE),
    });
  }
  return devices;
}

std::unique_ptr<Device> open_opencl_device(const DeviceInfo& info) {
  return std::make_unique<opencl::OpenClDevice>(info);
}

}  // namespace voxphys
