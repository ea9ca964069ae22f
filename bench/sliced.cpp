// The product with a deck's matrix, beside the bandwidth of the memory.
//
//   build/bench_sliced DECK.inp
#include "heat/io/inp.hpp"
#include "heat/mesh/order.hpp"
#include "heat/mesh/system.hpp"
#include "perf/ceilings.hpp"

namespace voxphys {
namespace {

using namespace physics::heat;

void measure(const Path& path) {
  Monitor monitor;
  const InpModel deck = read_inp(path, {}, monitor);
  const fem::OrderedModel order(deck.model);
  const auto device = open_device(list_devices(Backend::kCpu).front());
  Engine kernels(*device, mesh_heat_program(), Precision::kDouble);
  Engine sparse(*device, sparse_program(), Precision::kDouble);
  fem::MeshSystem system(order.model(), {}, kernels, sparse);
  const Buffer x = sparse.upload(deck.model.initial_temperatures);
  const Buffer y = device->allocate(x.bytes);
  system.update_conduction(x);
  system.form_matrix(1, 0, x);

  const perf::Stopwatch watch{*device, monitor, 0.5};
  const double seconds = watch.time([&] { system.matrix().multiply(x, y); });
  const double bytes = system.matrix().bytes() + x.bytes + y.bytes;
  const perf::Machine machine = perf::measure_ceilings({*device, monitor, 0.1}, 1);
  fmt::print(
      "  {:.0f} MB in {:.2f} ms: {:.1f} GB/s. The memory gives {:.1f}, and {:.1f} in reading "
      "alone\n",
      bytes / 1e6, 1e3 * seconds, bytes / seconds / 1e9, machine.memory_gb_per_s,
      machine.memory_read_gb_per_s);
}

}  // namespace
}  // namespace voxphys

int main(int count, char** words) try {
  if (count != 2) throw voxphys::InputError("give a deck");
  voxphys::measure(words[1]);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
