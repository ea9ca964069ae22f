#include "perf/commands/devices.hpp"

#include <nlohmann/json.hpp>

namespace voxphys {

DevicesResult devices(const DevicesOptions& /*options*/, Session& session) {
  JobRun run("devices", {}, {}, session);
  DevicesResult result{.devices = {list_devices(Backend::kCpu).front()}};
  for (const Backend backend : {Backend::kCuda, Backend::kOpenCl}) {
    try {
      std::ranges::move(list_devices(backend), std::back_inserter(result.devices));
    } catch (const ResourceError& error) {
      result.missing.emplace_back(backend, error.what());
    }
  }
  run.finish(result);
  return result;
}

void to_json(Json& json, const DevicesResult& result) {
  for (const DeviceInfo& device : result.devices) {
    json["devices"].push_back({{"backend", backend_name(device.backend)},
                               {"name", device.name},
                               {"gpu", device.is_gpu},
                               {"double_precision", device.has_double},
                               {"memory_GB", device.memory_bytes / 1e9}});
  }
  json["missing"] = Json::object();
  for (const auto& [backend, reason] : result.missing)
    json["missing"][backend_name(backend)] = reason;
}

Command devices_command() {
  return command_of(devices, "devices", "List the CPU and the GPUs that voxphys can use",
                    "voxphys devices");
}

}  // namespace voxphys
