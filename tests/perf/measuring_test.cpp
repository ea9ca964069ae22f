// The ceilings' kernels, the calibration, and the energy sensors, on made-up files and drivers.
#include <gtest/gtest.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <random>

#include "device/engine.hpp"
#include "device/gpu_energy.hpp"
#include "perf/break_even.hpp"
#include "perf/cache_model.hpp"
#include "perf/ceilings.hpp"
#include "scratch_folder.hpp"

namespace {

/// CUDA's card 0 counts millijoules, and its card 1 only tells milliwatts.
unsigned long long counted_millijoules = 5000;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {
int cuInit(unsigned /*flags*/) {
  return 0;
}
int cuDeviceGet(int* device, int index) {
  *device = index;
  return index < 2 ? 0 : 101;
}
int cuDeviceGetPCIBusId(char* place, int size, int device) {
  std::snprintf(place, size, "0000:0%d:00.0", 7 - device);
  return 0;
}
int nvmlInit_v2() {
  return 0;
}
int nvmlDeviceGetHandleByPciBusId_v2(const char* place, void** card) {
  *card = place[6] == '7' ? &counted_millijoules : nullptr;
  return 0;
}
int nvmlDeviceGetTotalEnergyConsumption(void* card, unsigned long long* millijoules) {
  *millijoules = counted_millijoules;
  return card != nullptr ? 0 : 3;
}
int nvmlDeviceGetPowerUsage(void* /*card*/, unsigned* milliwatts) {
  *milliwatts = 171000;
  return 0;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

namespace voxphys::perf {
namespace {

#include "perf/ceiling_counts.h"

/// A sampler never sees half of a file.
void put(const std::filesystem::path& path, const std::string& text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path.string() + "~") << text << '\n';
  std::filesystem::rename(path.string() + "~", path);
}

std::vector<std::string> names_of(const std::vector<EnergySensor>& sensors) {
  std::vector<std::string> names;
  std::ranges::transform(sensors, std::back_inserter(names), &EnergySensor::name);
  return names;
}

TEST(Energy, RaplCountsPackagesAndMemoryOnceAndSurvivesAWrap) {
  const ScratchFolder sys;
  const auto zone = [&](const std::string& name) { return sys / "class/powercap" / name; };
  for (const auto& [folder, name] : {std::pair{"intel-rapl:0", "package-0"},
                                     {"intel-rapl:0:0", "core"},
                                     {"intel-rapl:0:1", "dram"},
                                     {"intel-rapl:1", "psys"},
                                     {"intel-rapl-mmio:0", "package-0"}}) {
    put(zone(folder) / "name", name);
    put(zone(folder) / "energy_uj", "9000000");
    put(zone(folder) / "max_energy_range_uj", "10000000");
  }
  const std::vector<EnergySensor> sensors = host_energy_sensors(sys / "");
  ASSERT_EQ(names_of(sensors), (std::vector<std::string>{"rapl package-0", "rapl dram"}));
  EnergyMeter meter;
  meter.add(sensors);
  EXPECT_TRUE(meter.shares().empty());
  put(zone("intel-rapl:0") / "energy_uj", "2500000");
  put(zone("intel-rapl:0:1") / "energy_uj", "9250000");
  const std::vector<EnergyShare> shares = meter.shares();
  ASSERT_EQ(shares.size(), 2);
  EXPECT_NEAR(shares[0].joules, 3.5, 1e-9);
  EXPECT_NEAR(shares[1].joules, 0.25, 1e-9);
}

TEST(Energy, HwmonStandsInWhereRaplCannotBeRead) {
  const ScratchFolder sys;
  put(sys / "class/powercap/intel-rapl:0/name", "package-0");
  const auto chip = [&](int i) { return sys / "class/hwmon" / ("hwmon" + std::to_string(i)); };
  put(chip(0) / "name", "BAT0");
  put(chip(0) / "power1_input", "5000000");
  put(chip(1) / "name", "amdgpu");
  put(chip(1) / "power1_average", "80000000");
  EXPECT_TRUE(host_energy_sensors(sys / "").empty());
  put(chip(2) / "name", "power_meter");
  put(chip(2) / "device/power1_average", "200000000");
  EXPECT_EQ(host_energy_sensors(sys / "").at(0).read(), 200);
  put(chip(3) / "name", "amd_energy");
  for (const auto& [channel, label] : {std::pair{"energy1", "Ecore000"}, {"energy2", "Esocket0"}}) {
    put(chip(3) / (std::string(channel) + "_label"), label);
    put(chip(3) / (std::string(channel) + "_input"), "1");
  }
  EXPECT_EQ(names_of(host_energy_sensors(sys / "")), std::vector<std::string>{"hwmon Esocket0"});
  EXPECT_EQ(graphics_energy_sensors(sys / "").at(0).read(), 80);
}

TEST(Energy, NvmlFindsACardByItsPlaceAndFallsBackOnPower) {
  const DeviceInfo card{.backend = Backend::kCuda, .name = "NVIDIA", .is_gpu = true};
  // An empty name opens this program.
  const std::vector<EnergySensor> sensors = gpu_energy_sensors(card, 3, {"", ""});
  ASSERT_EQ(names_of(sensors),
            (std::vector<std::string>{"nvml 0000:07:00.0", "nvml 0000:06:00.0"}));
  EXPECT_EQ(sensors[0].kind, EnergySensor::kJoules);
  EXPECT_EQ(sensors[0].read(), 5);
  EXPECT_EQ(sensors[1].kind, EnergySensor::kWatts);
  EXPECT_EQ(sensors[1].read(), 171);
  EXPECT_TRUE(gpu_energy_sensors(card, 1, {"no-such-library.so", ""}).empty());
}

TEST(Ceilings, ThreadsOfOneCoreShareItsCaches) {
  const ScratchFolder sys;
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof(allowed), &allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    int index = 0;
    for (const auto& [level, type, size] : {std::tuple{"1", "Data", "48K"},
                                            {"1", "Instruction", "32K"},
                                            {"2", "Unified", "1024K"},
                                            {"3", "Unified", "8192K"}}) {
      if (!CPU_ISSET(cpu, &allowed)) break;
      const auto folder = sys / fmt::format("devices/system/cpu/cpu{}/cache/index{}", cpu, index++);
      put(folder / "level", level);
      put(folder / "type", type);
      put(folder / "size", size);
      put(folder / "shared_cpu_list", "0-1");
    }
  }
  const Machine machine = listed_caches(sys / "", 2);
  EXPECT_EQ(machine.l1_kib, 24);
  EXPECT_EQ(machine.l2_kib, 512);
  EXPECT_EQ(machine.l3_kib, 8192);
}

/// A rate is right only if a kernel does all of the work that is counted.
void check_counted_work(Device& device) {
  constexpr std::uint32_t kLength = 5;
  constexpr std::uint32_t kRegisters = 2 * kStreams * kLength;
  Engine engine(device, ceiling_program(), Precision::kSingle);
  const Buffer out = engine.allocate_reals(2);
  engine.run_each("describe_register", 1, out);
  const std::size_t lanes = engine.read(out, 0, 1)[0] / sizeof(float);
  engine.run_each("multiply_add", 1, 8U, 2.0, out);
  // Each of eight rounds doubles a chain, which starts at its own number, and adds 2.
  EXPECT_EQ(engine.read(out, 0, 1)[0], 256 * kChains * (kChains - 1) / 2 + 510 * kChains);
  const Buffer values = engine.allocate_reals(kRegisters * lanes);
  engine.run_each("fill_registers", kRegisters, 1.0, values);
  engine.run("update_pieces", 2, 0, engine.arguments(values, kLength));
  engine.run("read_pieces", 2, 0, engine.arguments(values, 2U, kLength, 3U, 1U, out));
  for (const double sum : engine.read(out, 0, 2)) EXPECT_EQ(sum, 3 * 1.5 * kLength * int{kStreams});
}

TEST(Ceilings, KernelsDoTheWorkThatIsCounted) {
  for (const Backend backend : {Backend::kCpu, Backend::kOpenCl}) {
    for (const DeviceInfo& info : list_devices(backend)) {
      SCOPED_TRACE(info.name);
      check_counted_work(*open_device(info));
    }
  }
}

TEST(Calibration, FindsTheSharesThatMadeTheTimes) {
  std::mt19937 random(1);
  for (const auto& [kernel, small, large] : {std::tuple{KernelKind::kStencil, 40, 300},
                                             {KernelKind::kFft, 2048, 1 << 22},
                                             {KernelKind::kFft2d, 64, 2048}}) {
    Machine plain{.cores = 4, .vector_bytes = 32, .core_double_gflops = 40, .memory_gb_per_s = 20};
    plain.l2_kib = 1024;
    plain.l2_gb_per_s = 1000;
    Machine known = plain;
    const std::string key = share_key(kernel, Precision::kDouble);
    known.share_of_peak[key] = std::uniform_real_distribution(0.2, 0.6)(random);
    known.share_of_bandwidth[key] = std::uniform_real_distribution(0.4, 1.0)(random);
    const auto timing = [&, kernel = kernel](std::int64_t size) {
      const KernelTask task{kernel, Precision::kDouble, size};
      return KernelTiming{task, predict_with_caches(task, known).seconds()};
    };
    calibrate(plain, timing(small), timing(large));
    EXPECT_NEAR(plain.share_of_peak[key] / known.share_of_peak[key], 1, 0.01) << key;
    EXPECT_NEAR(plain.share_of_bandwidth[key] / known.share_of_bandwidth[key], 1, 0.01) << key;
  }
}

TEST(BreakEven, IsExactForPowersOfTheSize) {
  const std::vector<double> sizes{340, 3000, 90601, 750000};
  std::vector<double> frugal;
  std::vector<double> fast;
  for (const double size : sizes) {
    frugal.push_back(size / 6481);
    fast.push_back(std::sqrt(size / 6481));
  }
  const std::vector<BreakEven> found = break_evens(sizes, frugal, fast);
  ASSERT_EQ(found.size(), 1);
  EXPECT_NEAR(found[0].size, 6481, 1e-6);
  EXPECT_TRUE(found[0].first_wins_below);
  EXPECT_FALSE(break_evens(sizes, fast, frugal).at(0).first_wins_below);
  EXPECT_TRUE(break_evens(sizes, fast, std::vector(4, std::nan(""))).empty());
}

}  // namespace
}  // namespace voxphys::perf
