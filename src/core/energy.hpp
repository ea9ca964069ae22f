// The energy that a machine uses while a job runs, from the sensors that Linux and drivers offer.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "core/timer.hpp"

namespace voxphys {

struct EnergySensor {
  enum Kind { kJoules, kWatts };

  /// Such as "rapl package-0".
  std::string name;
  Kind kind;
  /// Nothing if the sensor does not answer.
  std::function<std::optional<double>()> read;
  /// The joules at which a counter starts again from zero, or 0 if that is not known.
  double range = 0;
};

/// /sys, or the folder that VOXPHYS_SYSFS names in its place.
std::filesystem::path sysfs_root();

/// Readable sensors of the processors and their memory, none of which covers another: RAPL's
/// packages and DRAM, or else what hwmon has.
std::vector<EnergySensor> host_energy_sensors(const std::filesystem::path& sysfs);

/// What hwmon has of AMD's and Intel's graphics cards. Reading one can wake the card.
std::vector<EnergySensor> graphics_energy_sensors(const std::filesystem::path& sysfs);

struct EnergyShare {
  std::string source;
  double joules;
};

/// Adds up each sensor from the moment when it joins. A thread, which starts with the first sensor,
/// samples power and sees every turn of a counter.
class EnergyMeter {
 public:
  void add(std::vector<EnergySensor> sensors);

  /// What each has counted so far. Leaves out those that have not moved, as in a virtual machine.
  std::vector<EnergyShare> shares();

 private:
  struct Tally {
    EnergySensor sensor;
    std::optional<double> last = {};
    Timer since_last = {};
    double joules = 0;

    void sample();
  };

  void keep_sampling(const std::stop_token& stop);

  std::mutex mutex_;
  std::vector<Tally> tallies_;
  std::jthread sampler_;
};

}  // namespace voxphys
