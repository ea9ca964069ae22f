// The files are those of Linux's Documentation/power/powercap and
// Documentation/hwmon/sysfs-interface.
#include "core/energy.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "core/text.hpp"

namespace voxphys {
namespace {

namespace fs = std::filesystem;

constexpr double kMicro = 1e-6;
constexpr auto kSamplePeriod = std::chrono::milliseconds(50);

std::string first_line(const fs::path& path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  return std::string(trimmed(line));
}

/// In order, and none if there is no such folder.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code absent;
  std::vector<fs::path> entries;
  for (fs::directory_iterator each(folder, absent), end; each != end; each.increment(absent)) {
    entries.push_back(*each);
  }
  std::ranges::sort(entries);
  return entries;
}

/// Adds a sensor for a file of microjoules or microwatts, if it can be read.
bool add_readable(std::vector<EnergySensor>& sensors, std::string name, EnergySensor::Kind kind,
                  const fs::path& path, double range = 0) {
  const auto read = [path]() -> std::optional<double> {
    const std::optional<double> micro = parse_number(first_line(path));
    return micro && *micro >= 0 ? std::optional(*micro * kMicro) : std::nullopt;
  };
  if (!read()) return false;
  sensors.push_back({std::move(name), kind, read, range});
  return true;
}

/// A package covers its cores and its graphics but not its DRAM. "psys" covers them all, and the
/// zones of intel-rapl-mmio repeat those of intel-rapl. AMD's processors use the same names.
std::vector<EnergySensor> rapl_sensors(const fs::path& sysfs) {
  std::vector<EnergySensor> sensors;
  for (const fs::path& zone : entries_of(sysfs / "class/powercap")) {
    if (!zone.filename().string().starts_with("intel-rapl:")) continue;
    const std::string name = first_line(zone / "name");
    if (!name.starts_with("package") && name != "dram") continue;
    const double range = parse_number(first_line(zone / "max_energy_range_uj")).value_or(0);
    add_readable(sensors, "rapl " + name, EnergySensor::kJoules, zone / "energy_uj",
                 range * kMicro);
  }
  return sensors;
}

/// A chip's channels overlap, as a socket and its cores or a supply's input and output do. So this
/// takes the counter of each socket, or else the chip's first channel.
void add_chip(std::vector<EnergySensor>& sensors, const fs::path& chip, const std::string& name) {
  bool has_sockets = false;
  for (const fs::path& file : entries_of(chip)) {
    const std::string entry = file.filename();
    if (!entry.starts_with("energy") || !entry.ends_with("_label")) continue;
    const std::string label = first_line(file);
    if (lower_case(label).find("socket") == std::string::npos) continue;
    has_sockets |= add_readable(sensors, "hwmon " + label, EnergySensor::kJoules,
                                chip / (entry.substr(0, entry.find('_')) + "_input"));
  }
  if (has_sockets) return;
  for (const std::string entry : {"energy1_input", "power1_input", "power1_average"}) {
    const auto kind = entry.starts_with("energy") ? EnergySensor::kJoules : EnergySensor::kWatts;
    if (add_readable(sensors, "hwmon " + name, kind, chip / entry)) return;
  }
}

/// The sensors of the chips whose names start with one of these.
std::vector<EnergySensor> hwmon_sensors(const fs::path& sysfs,
                                        const std::vector<std::string_view>& drivers) {
  std::vector<EnergySensor> sensors;
  for (const fs::path& chip : entries_of(sysfs / "class/hwmon")) {
    const std::string name = first_line(chip / "name");
    if (std::ranges::none_of(drivers, [&](auto driver) { return name.starts_with(driver); })) {
      continue;
    }
    const std::size_t before = sensors.size();
    add_chip(sensors, chip, name);
    // ACPI's meter keeps its files one folder further.
    if (sensors.size() == before) add_chip(sensors, chip / "device", name);
  }
  return sensors;
}

}  // namespace

fs::path sysfs_root() {
  const char* other = std::getenv("VOXPHYS_SYSFS");
  return other != nullptr ? other : "/sys";
}

std::vector<EnergySensor> host_energy_sensors(const fs::path& sysfs) {
  std::vector<EnergySensor> sensors = rapl_sensors(sysfs);
  if (!sensors.empty()) return sensors;
  // Processors, and the monitors on the supply rails of ARM boards. Other chips belong to
  // batteries, disks and network cards.
  sensors = hwmon_sensors(sysfs, {"amd_energy", "fam15h_power", "zenergy", "apm_xgene", "ina2"});
  if (!sensors.empty()) return sensors;
  // The first ACPI meter is the whole machine's, and any others are parts of it.
  sensors = hwmon_sensors(sysfs, {"power_meter"});
  if (sensors.size() > 1) sensors.erase(sensors.begin() + 1, sensors.end());
  return sensors;
}

std::vector<EnergySensor> graphics_energy_sensors(const fs::path& sysfs) {
  return hwmon_sensors(sysfs, {"amdgpu", "i915", "xe"});
}

void EnergyMeter::Tally::sample() {
  const std::optional<double> now = sensor.read();
  if (!now) return;
  const double seconds = since_last.lap();
  if (last && sensor.kind == EnergySensor::kWatts) {
    joules += seconds * (*now + *last) / 2;
  } else if (last) {
    joules += *now >= *last ? *now - *last : std::max(sensor.range - *last, 0.0) + *now;
  }
  last = now;
}

void EnergyMeter::add(std::vector<EnergySensor> sensors) {
  if (sensors.empty()) return;
  const std::scoped_lock lock(mutex_);
  for (EnergySensor& sensor : sensors) {
    tallies_.push_back({std::move(sensor)});
    tallies_.back().sample();
  }
  if (!sampler_.joinable()) {
    sampler_ = std::jthread([this](const std::stop_token& stop) { keep_sampling(stop); });
  }
}

void EnergyMeter::keep_sampling(const std::stop_token& stop) {
  std::condition_variable_any alarm;
  std::unique_lock lock(mutex_);
  while (!alarm.wait_for(lock, stop, kSamplePeriod, [&] { return stop.stop_requested(); })) {
    for (Tally& tally : tallies_) tally.sample();
  }
}

std::vector<EnergyShare> EnergyMeter::shares() {
  const std::scoped_lock lock(mutex_);
  std::vector<EnergyShare> shares;
  for (Tally& tally : tallies_) {
    tally.sample();
    if (tally.joules > 0) shares.push_back({tally.sensor.name, tally.joules});
  }
  return shares;
}

}  // namespace voxphys
