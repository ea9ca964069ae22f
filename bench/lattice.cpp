// The lattice alone: bench_lattice FLUID [THREADS] [BACKEND_OR_INSTRUCTION_SET] [MASK_OUT]
// Prints million fluid-cell updates a second. FLUID is `channel`, a volume that is not zero in the
// fluid, or SURFACE.stl@CELL_SIZE.
#include "flow/lattice/lattice.hpp"

#include <cmath>

#include "core/threads.hpp"
#include "core/timer.hpp"
#include "image/mask_source.hpp"
#include "image/slabs.hpp"
#include "image/threshold.hpp"
#include "io/scan/formats.hpp"
#include "io/surface/stl.hpp"
#include "surface/voxelise.hpp"

using namespace voxphys;
using namespace voxphys::physics::flow;

namespace {

Mask read_fluid(const std::string& name) {
  if (name == "channel") {
    Mask channel({96, 96, 96});
    for (int row = 0; row < 96 * 96; ++row) channel.set_run(0, 96, row % 96, row / 96);
    return channel;
  }
  if (const std::size_t at = name.rfind('@'); at != std::string::npos) {
    const ClosedSurface surface = close_surface(read_stl(name.substr(0, at)));
    return voxelise(surface, grid_around(surface, std::stod(name.substr(at + 1))));
  }
  const auto volume = open_volume(name);
  Mask mask(volume->info().geometry.shape);
  Monitor monitor;
  for_each_slab(*volume, monitor, "", [&](std::int64_t z, std::span<const std::byte> slab) {
    mark_voxels(volume->info(), z, slab, {}, mask);
    return true;
  });
  return mask;
}

DeviceInfo find_device(const std::string& name) {
  if (name == "opencl") return list_devices(Backend::kOpenCl).front();
  if (name == "cuda") return list_devices(Backend::kCuda).front();
  for (const DeviceInfo& device : list_devices(Backend::kCpu)) {
    if (name.empty() || device.name == name) return device;
  }
  throw InputError("there is no device {}", name);
}

void time_lattice(const char* name, const FlowDomain& domain, const Fluid& fluid, Device& device) {
  constexpr int kSteps = 20;
  Communicator ranks;
  Timer timer;
  Lattice lattice(domain, fluid, device, ranks);
  const double set_up = timer.lap();
  double best = INFINITY;
  for (int run = 0; run < 5; ++run) {
    lattice.advance(kSteps);
    device.finish();
    best = std::min(best, timer.lap());
  }
  const auto cells = static_cast<double>(lattice.cells().count());
  fmt::print("{} {:.0f} MFLUPS, {} cells, set-up {:.3f} s\n", name, cells * kSteps / best / 1e6,
             cells, set_up);
}

}  // namespace

int main(int count, char** words) try {
  const std::string name = count > 1 ? words[1] : "channel";
  const ThreadScope threads(count > 2 ? std::stoi(words[2]) : default_thread_count());
  const auto device = open_device(find_device(count > 3 ? words[3] : ""));
  const Mask mask = read_fluid(name);
  if (count > 4) {
    const auto source = mask_source(mask, {{mask.shape(), Vector3{1, 1, 1}}, VoxelType::kUint8});
    Monitor monitor;
    copy_volume(*source, *create_volume(words[4], source->info()), monitor);
  }
  FlowDomain domain{mask, {name == "channel" ? Faces::kPeriodic : Faces::kSolid}};
  Fluid fluid{.collision = Collision::kTrt, .viscosity = 0.05, .force = {1e-6, 0, 0}};
  time_lattice("trt", domain, fluid, *device);
  fluid.collision = Collision::kCentral;
  domain.crossing = [](const Index3&, int direction) { return Crossing{direction / 19.0}; };
  time_lattice("default", domain, fluid, *device);
  fluid.viscosity_at = [](double rate) { return 0.05 + 0.1 / (1 + 1e4 * rate); };
  time_lattice("thinning", domain, fluid, *device);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
