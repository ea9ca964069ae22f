#include "job/job_energy.hpp"

#include "device/gpu_energy.hpp"

namespace voxphys {

JobEnergy::JobEnergy(std::optional<double> watts, const Communicator& ranks)
    : watts_(watts), ranks_(ranks) {
  if (ranks.is_root()) host_.add(host_energy_sensors(sysfs_root()));
}

void JobEnergy::add_device(const DeviceInfo& device) {
  if (!ranks_.is_root() || !device.is_gpu || has_gpus_) return;
  has_gpus_ = true;
  gpus_.add(gpu_energy_sensors(device, ranks_.machine_size()));
}

EnergyUse JobEnergy::use() {
  std::vector<EnergyShare> shares = host_.shares();
  const bool from_watts = shares.empty() && watts_;
  if (from_watts) shares.push_back({"--watts", *watts_ * timer_.seconds()});
  for (const EnergyShare& share : gpus_.shares()) shares.push_back(share);
  // The other machines are taken to draw what this one does. A job of one rank among several on a
  // machine, as in a study, gets its part.
  const double machines = 1.0 * ranks_.size() / ranks_.machine_size();
  EnergyUse use{.is_estimate = from_watts || machines != 1};
  for (const auto& [source, joules] : shares) {
    use.joules += machines * joules;
    use.sources.push_back(source);
  }
  return use;
}

}  // namespace voxphys
