// voxphys devices: the CPU and the GPUs that voxphys can use.
#include "job/job_run.hpp"
#include "perf/commands/commands.hpp"
#include "perf/machine.hpp"
#include "voxphys/perf.hpp"

namespace voxphys {

OptionList describe(DevicesOptions& /*options*/) {
  return {};
}

Keys describe(const UsableDevice& device) {
  return {
      key("backend", device.backend, "", "cpu, cuda or opencl"),
      key("name", device.name, "", "The device's name, or the CPU's best instruction set"),
      key("gpu", device.is_gpu, "", "Whether it is a GPU"),
      key("double_precision", device.has_double, "", "Whether it has double precision"),
      key("memory_GB", device.memory_gb, "GB", "Its memory"),
  };
}

Keys describe(const DevicesResult& result) {
  return {key("devices", result.devices, "", "The devices that can be used"),
          key("missing", result.missing, "", "For each back end without a device, the reason")};
}

DevicesResult devices(const DevicesOptions& /*options*/, Session& session) {
  JobRun run("devices", {}, {}, session);
  DevicesResult result;
  const auto add = [&](const DeviceInfo& device) {
    result.devices.push_back({backend_name(device.backend), device.name, device.is_gpu,
                              device.has_double, device.memory_bytes / perf::kGiga});
  };
  add(list_devices(Backend::kCpu).front());
  for (const Backend backend : {Backend::kCuda, Backend::kOpenCl}) {
    try {
      std::ranges::for_each(list_devices(backend), add);
    } catch (const ResourceError& error) {
      result.missing.emplace_back(backend_name(backend), error.what());
    }
  }
  run.finish(result);
  return result;
}

Command devices_command() {
  return command_of(devices, "devices", "List the CPU and the GPUs that voxphys can use",
                    "voxphys devices");
}

}  // namespace voxphys
