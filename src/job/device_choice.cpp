#include "job/device_choice.hpp"

#include <algorithm>
#include <filesystem>

#include "core/memory.hpp"
#include "core/threads.hpp"

namespace voxphys {
namespace {

/// Starting a GPU takes about this long, so a shorter job gains nothing.
constexpr double kGpuStartSeconds = 0.6;
constexpr std::string_view kRemedy = "Crop or coarsen the scan, or run on more machines with MPI.";

/// Asking OpenCL starts every installed driver, which can take longer than a solve.
bool machine_has_gpu() {
  return std::ranges::any_of(
      std::array{"/dev/nvidiactl", "/dev/dri/renderD128", "/dev/kfd", "/dev/dxg", "/dev/mali0"},
      [](const char* node) {
        std::error_code unreadable;
        return std::filesystem::exists(node, unreadable);
      });
}

std::vector<DeviceInfo> usable_devices(Backend backend) {
  try {
    std::vector<DeviceInfo> devices = list_devices(backend);
    if (devices.front().is_gpu)
      std::erase_if(devices, [](const auto& each) { return !each.is_gpu; });
    return devices;
  } catch (const ResourceError& error) {
    throw ResourceError("there is no {} device: {}", backend_name(backend), error.what());
  }
}

DeviceInfo share_of(Backend backend, int machine_rank, int machine_size) {
  const std::vector<DeviceInfo> devices = usable_devices(backend);
  const int count = static_cast<int>(devices.size());
  DeviceInfo device = devices[machine_rank % count];
  const int sharers = (machine_size + count - 1) / count;
  device.memory_bytes /= sharers;
  return device;
}

void require_fit(const DeviceInfo& device, const Workload& work) {
  if (work.precision == Precision::kDouble && !device.has_double) {
    throw ResourceError("{} has no double precision", device.name);
  }
  if (work.device_bytes > device.memory_bytes) {
    throw ResourceError("the model needs about {} on {}, which has {}",
                        format_bytes(work.device_bytes), device.name,
                        format_bytes(device.memory_bytes));
  }
}

}  // namespace

DeviceChooser::DeviceChooser(DeviceChoice choice, Session& session)
    : choice_(choice), session_(session) {
  if (choice != DeviceChoice::kOpenCl && choice != DeviceChoice::kCuda) return;
  named_ = std::async(std::launch::async, [choice, rank = session.ranks.machine_rank(),
                                           size = session.ranks.machine_size()] {
    return open_device(
        share_of(choice == DeviceChoice::kCuda ? Backend::kCuda : Backend::kOpenCl, rank, size));
  });
}

std::unique_ptr<Device> DeviceChooser::try_gpu(const Workload& work) {
  Communicator& ranks = session_.ranks;
  const bool gains = work.cpu_seconds / thread_count() > kGpuStartSeconds && machine_has_gpu();
  if (ranks.reduced(gains ? 1 : 0, Reduction::kMin) == 0) return nullptr;
  std::string reasons;
  for (const Backend backend : {Backend::kCuda, Backend::kOpenCl}) {
    std::unique_ptr<Device> device;
    bool is_open = false;
    try {
      const DeviceInfo info = share_of(backend, ranks.machine_rank(), ranks.machine_size());
      if (!info.is_gpu) throw ResourceError("{} is no GPU", info.name);
      require_fit(info, work);
      auto opened = open_device(info);
      is_open = true;
      require_fit(opened->info(), work);
      device = std::move(opened);
    } catch (const ResourceError& error) {
      reasons += fmt::format("\n  {}: {}", backend_name(backend), error.what());
    }
    if (ranks.reduced(device ? 1 : 0, Reduction::kMin) > 0) return device;
    // OpenCL would offer the same card, without saying how much of it is free.
    if (ranks.reduced(is_open ? 1 : 0, Reduction::kMax) > 0) break;
  }
  session_.monitor.note("No GPU can take this job, so it runs on the CPU." + reasons);
  return nullptr;
}

std::unique_ptr<Device> DeviceChooser::open(const Workload& work) {
  std::unique_ptr<Device> device;
  if (named_.valid()) {
    device = named_.get();
    require_fit(device->info(), work);
  } else if (choice_ == DeviceChoice::kAuto) {
    device = try_gpu(work);
  }
  double host_bytes = work.cpu_bytes;
  if (device) {
    host_bytes = work.host_bytes + (device->info().is_gpu ? 0 : work.device_bytes);
  } else {
    device = open_device(list_devices(Backend::kCpu).front());
  }
  host_bytes *= session_.ranks.machine_size();
  require_memory(host_bytes, "The model", kRemedy);
  session_.monitor.note(fmt::format(
      "Solving on {} in about {} of memory{}.", describe_device(device->info()),
      format_bytes(host_bytes),
      device->info().is_gpu ? ", and " + format_bytes(work.device_bytes) + " on the device" : ""));
  return device;
}

std::string describe_device(const DeviceInfo& device) {
  return fmt::format("{} ({})", backend_name(device.backend), device.name);
}

}  // namespace voxphys
