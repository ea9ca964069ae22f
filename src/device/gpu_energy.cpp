// The few functions of NVML and of the CUDA driver are declared here, so that this builds without
// NVIDIA's headers. Each returns 0 on success.
#include "device/gpu_energy.hpp"

#include "core/shared_library.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
namespace {

using Card = void*;

/// NVML numbers all cards of the machine, and CUDA only those that the process may use, in another
/// order. They agree on a card's place on the bus.
std::optional<std::string> bus_place(const SharedLibrary& driver, int index) {
  int device = 0;
  std::array<char, 32> place{};
  const bool found = driver.function<int(unsigned)>("cuInit")(0) == 0 &&
                     driver.function<int(int*, int)>("cuDeviceGet")(&device, index) == 0 &&
                     driver.function<int(char*, int, int)>("cuDeviceGetPCIBusId")(
                         place.data(), place.size(), device) == 0;
  return found ? std::optional<std::string>(place.data()) : std::nullopt;
}

/// A sensor for a function that gives millijoules or milliwatts.
template <class Milli>
EnergySensor sensor_of(const SharedLibrary& nvml, const char* function, Card card, std::string name,
                       EnergySensor::Kind kind) {
  auto* const query = nvml.function<int(Card, Milli*)>(function);
  return {std::move(name), kind, [query, card] {
            Milli value = 0;
            return query(card, &value) == 0 ? std::optional(1e-3 * value) : std::nullopt;
          }};
}

std::vector<EnergySensor> nvml_sensors(int first, int cards, const NvidiaLibraries& libraries) {
  const SharedLibrary nvml(libraries.management);
  const SharedLibrary driver(libraries.driver);
  std::vector<EnergySensor> sensors;
  if (nvml.function<int()>("nvmlInit_v2")() != 0) return sensors;
  auto* const find = nvml.function<int(const char*, Card*)>("nvmlDeviceGetHandleByPciBusId_v2");
  for (int index = first; index < first + cards; ++index) {
    const std::optional<std::string> place = bus_place(driver, index);
    Card card = nullptr;
    if (!place || find(place->c_str(), &card) != 0) break;
    const std::string name = "nvml " + *place;
    const EnergySensor counter = sensor_of<unsigned long long>(
        nvml, "nvmlDeviceGetTotalEnergyConsumption", card, name, EnergySensor::kJoules);
    // Cards before Volta have no counter.
    sensors.push_back(counter.read() ? counter
                                     : sensor_of<unsigned>(nvml, "nvmlDeviceGetPowerUsage", card,
                                                           name, EnergySensor::kWatts));
  }
  return sensors;
}

}  // namespace

std::vector<EnergySensor> gpu_energy_sensors(const DeviceInfo& device, int cards,
                                             const NvidiaLibraries& libraries) {
  if (!device.is_gpu) return {};
  const auto names = [&](const char* word) { return device.name.find(word) != std::string::npos; };
  if (device.backend != Backend::kCuda && !names("NVIDIA") && !names("Tesla") && !names("Quadro")) {
    return graphics_energy_sensors(sysfs_root());
  }
  try {
    return nvml_sensors(device.index, cards, libraries);
  } catch (const ResourceError&) {
    return {};
  }
}

}  // namespace voxphys
