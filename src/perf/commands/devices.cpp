#include "perf/commands/devices.hpp"

#include <nlohmann/json.hpp>

#include "core/timer.hpp"

namespace voxphys {

DevicesResult devices(const DevicesOptions& /*options*/, Session& /*session*/) {
  const Timer timer;
  DevicesResult result{{list_devices(Backend::kCpu).front()}, {}, 0};
  for (const Backend backend : {Backend::kCuda, Backend::kOpenCl}) {
    try {
      std::ranges::move(list_devices(backend), std::back_inserter(result.devices));
    } catch (const ResourceError& error) {
      result.missing.emplace_back(backend, error.what());
    }
  }
  result.seconds = timer.seconds();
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
  add_provenance(json, "devices", {}, result.seconds);
}

Command devices_command() {
  return {"devices", "List the CPU and the GPUs that voxphys can use", "voxphys devices",
          job_of(devices)};
}

}  // namespace voxphys
