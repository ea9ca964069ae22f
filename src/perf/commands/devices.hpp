// voxphys devices
#pragma once

#include "device/device.hpp"
#include "job/facts.hpp"

namespace voxphys {

struct DevicesOptions {};

struct DevicesResult : Result {
  std::vector<DeviceInfo> devices;
  /// Why a back end has no device.
  std::vector<std::pair<Backend, std::string>> missing;
};

inline OptionList describe(DevicesOptions& /*options*/) {
  return {};
}

DevicesResult devices(const DevicesOptions& options, Session& session);

void to_json(Json& json, const DevicesResult& result);

Command devices_command();

}  // namespace voxphys
