#include "flow/lattice/lattice.hpp"

#include <cmath>
#include <numeric>

#include "core/threads.hpp"
#include "device/engine.hpp"
#include "flow/lattice/opening_ports.hpp"
#include "voxphys/error.hpp"

namespace voxphys {
/// The build defines it.
const Program& flow_program();
}  // namespace voxphys

namespace voxphys::physics::flow {
namespace {

using namespace lattice;

/// Steps between two measurements of the mass that interpolated walls lose.
constexpr std::int64_t kLeakSteps = 128;
/// Cells that are read at a time.
constexpr std::int64_t kPieceCells = 1 << 16;

template <class Container>
std::span<std::byte> bytes_of(Container& values) {
  return std::as_writable_bytes(std::span(values));
}

/// The members of collision.h's Physics.
std::array<double, 8> physics_of(const Fluid& fluid, const RelaxationLaw& law) {
  const double magic = fluid.collision == Collision::kTrt   ? fluid.magic
                       : fluid.collision == Collision::kBgk ? 0
                                                            : -1;
  return {law(0),         law.constant_up_to(), magic,          fluid.inertia ? 1.0 : 0.0,
          fluid.force[0], fluid.force[1],       fluid.force[2], 0};
}

CellState state_of(const float* f, const Fluid& fluid, const RelaxationLaw& law) {
  constexpr std::array<std::array<int, 2>, 6> kPairs{
      {{0, 0}, {1, 1}, {2, 2}, {1, 2}, {2, 0}, {0, 1}}};
  double mass = 0;
  Vector3 u{fluid.force[0] / 2, fluid.force[1] / 2, fluid.force[2] / 2};
  std::array<double, 6> second{};
#pragma GCC unroll 19
  for (int d = 0; d < kDirections; ++d) {
    const auto& c = kVelocities[d];
    mass += f[d];
#pragma GCC unroll 6
    for (int i = 0; i < 6; ++i) {
      if (i < 3 && c[i] != 0) u[i] += c[i] * f[d];
      if (const int sign = c[kPairs[i][0]] * c[kPairs[i][1]]) second[i] += sign * f[d];
    }
  }
  for (int i = 0; i < 6 && fluid.inertia; ++i) second[i] -= u[kPairs[i][0]] * u[kPairs[i][1]];
  const double mean = (second[0] + second[1] + second[2]) / 3;
  double squares = 0;
  for (int i = 0; i < 6; ++i) {
    if (i < 3) second[i] -= mean;
    squares += (i < 3 ? 1 : 2) * second[i] * second[i];
  }
  CellState state{.pressure = static_cast<float>(mass / 3)};
  const double factor = law(squares) / 2 - 1;
  for (int i = 0; i < 3; ++i) state.velocity[i] = static_cast<float>(u[i]);
  for (int i = 0; i < 6; ++i) state.stress[i] = static_cast<float>(factor * second[i]);
  return state;
}

}  // namespace

struct Lattice::State {
  State(const FlowDomain& domain, const Fluid& given, Device& on, Communicator& among)
      : fluid(given),
        law(given),
        device(on),
        ranks(among),
        engine(on, flow_program(), Precision::kSingle),
        numbers(domain.fluid),
        plan(make_plan(domain, numbers, among.rank(), among.size())),
        physics(physics_of(fluid, law)),
        openings(domain.openings, plan, engine, among),
        blocks(engine.share(plan.blocks)),
        links(engine.allocate_reals(plan.link_values)),
        walls(engine.allocate_reals(plan.wall_values)),
        cuts(engine.share(plan.cuts)),
        law_table(engine.upload(law.table())),
        places(engine.share(plan.exchange.places)),
        sources(engine.share(plan.exchange.sources)),
        halo_buffer(
            engine.allocate_reals(plan.exchange.places.size() + plan.exchange.halo.received())),
        leaks(ranks.reduced(static_cast<double>(plan.cuts.size())) > 0) {
    batches = plan.blocks.size() * kBlockCells / (on_cpu ? kBatchCells : 1);
    groups = engine.groups_for(plan.blocks.size() * kBlockCells);
    findings = engine.allocate_reals(std::size_t{groups} * kSurveyValues);
    engine.run("clear_cells", groups, 0, with_store(batches));
  }

  /// `steps` says which way round opposite ports' arrays lie.
  Arguments with_store(std::uint32_t count) const {
    Arrays arrays = plan.arrays;
    for (int port = 1; port < kPorts && steps % 2 == 1; port += 2) {
      std::swap(arrays.start[port], arrays.start[port + 1]);
    }
    return engine.arguments(count, arrays, blocks, links, walls, cuts);
  }

  /// For kernels that take long for each cell, so the CPU's groups are short.
  void run_on_cells(std::string_view kernel, std::uint32_t count, const Arguments& arguments) {
    engine.run(kernel, on_cpu ? (count + 255) / 256 : engine.groups_for(count), 0, arguments);
  }

  void step(double progress) {
    engine.run("step_cells", groups, 0, with_store(batches).with(Reals{physics}, law_table));
    const std::size_t count = plan.opening_cells.size();
    run_on_cells("pass_openings", count, openings.extend(with_store(count), progress));
    deliver_post();
    ++steps;
  }

  void deliver_post() {
    const std::size_t count = plan.exchange.places.size();
    engine.run_each("send_ports", count, places, walls, halo_buffer);
    if (const std::size_t remote = plan.exchange.halo.sent(); remote > 0) {
      outgoing.resize(remote);
      device.read(halo_buffer, (count - remote) * sizeof(float), bytes_of(outgoing));
      std::vector<float> incoming = plan.exchange.halo.exchange(ranks, outgoing);
      device.write(halo_buffer, count * sizeof(float), bytes_of(incoming));
    }
    engine.run_each("receive_ports", count, places, walls, halo_buffer, sources);
  }

  /// Sums over all ranks, up to kPeakSquare, and then this rank's peak and its group.
  std::array<double, kSurveyValues + 1> survey_sums() {
    engine.run("survey_cells", groups, 0,
               with_store(batches).with(Reals{physics}, plan.cells, findings));
    Array<float> found(std::size_t{groups} * kSurveyValues);
    if (groups > 0) device.read(findings, 0, bytes_of(found));
    std::array<double, kSurveyValues + 1> sums{};
    sums[kPeakSquare] = -1;
    for (std::uint32_t group = 0; group < groups; ++group) {
      const float* own = &found[std::size_t{group} * kSurveyValues];
      for (int v = 0; v < kPeakSquare; ++v) sums[v] += own[v];
      const double peak = std::isfinite(own[kMass] + own[kSpeed]) ? own[kPeakSquare] : INFINITY;
      if (peak <= sums[kPeakSquare]) continue;
      sums[kPeakSquare] = peak;
      sums[kSurveyValues] = group;
    }
    ranks.reduce(std::span(sums).first(kPeakSquare), Reduction::kSum);
    return sums;
  }

  /// Sets the source to what the walls have lost since the last call.
  void make_up_for_leaks() {
    const double mass = survey_sums()[kMass];
    physics.back() += (expected_mass - mass) / kLeakSteps / static_cast<double>(numbers.count());
    expected_mass = mass;
  }

  /// The cells are in this rank's numbering.
  Array<float> read_cells(const std::vector<std::uint32_t>& cells, bool mixed) {
    Array<float> values(cells.size() * kDirections);
    if (cells.empty()) return values;
    const Buffer room = engine.allocate_reals(values.size());
    const Buffer list = engine.share(cells);
    run_on_cells("read_cells", cells.size(),
                 with_store(cells.size()).with(list, std::uint32_t{mixed}, room));
    device.read(room, 0, bytes_of(values));
    return values;
  }

  /// This rank's part of a stretch of all cells, in its own numbering.
  std::pair<std::int64_t, std::int64_t> own_part(std::int64_t first, std::int64_t count) const {
    const auto own = [&](std::int64_t number) {
      return std::clamp<std::int64_t>(number - plan.first_cell, 0, plan.cells);
    };
    return {own(first), own(first + count)};
  }

  /// Each value is zero on all ranks but one.
  void combine(std::span<float> values) const {
    if (ranks.size() == 1) return;
    std::vector<double> wide(values.begin(), values.end());
    ranks.reduce(wide, Reduction::kSum);
    std::ranges::copy(wide, values.begin());
  }

  Fluid fluid;
  RelaxationLaw law;
  Device& device;
  Communicator& ranks;
  Engine engine;
  CellNumbers numbers;
  Plan plan;
  /// The last value is the source.
  std::array<double, 8> physics;
  OpeningPorts openings;
  Buffer blocks, links, walls, cuts, law_table;
  Buffer places, sources, halo_buffer, findings;
  std::vector<float> outgoing;
  bool leaks;
  bool on_cpu = device.info().backend == Backend::kCpu;
  std::uint32_t batches = 0, groups = 0;
  std::int64_t steps = 0;
  /// What the cells would hold if the source made up for the walls exactly.
  double expected_mass = 0;
};

LatticeCost lattice_cost(const FlowDomain& domain, int ranks) {
  const double cells = static_cast<double>(domain.fluid.count()) / ranks;
  const double rows = static_cast<double>(domain.fluid.shape()[1] * domain.fluid.shape()[2]);
  const double shared = cells * (sizeof(Block) / double{kBlockCells} + (domain.crossing ? 4 : 0));
  const double populations = cells * kDirections * sizeof(float);
  const double host = shared + rows * sizeof(std::int64_t) + 12e6;
  return {host + populations, shared + populations, host, cells * 6e-9};
}

Lattice::Lattice(const FlowDomain& domain, const Fluid& fluid, Device& device, Communicator& ranks)
    : state_(std::make_unique<State>(domain, fluid, device, ranks)) {}

Lattice::~Lattice() = default;

const CellNumbers& Lattice::cells() const {
  return state_->numbers;
}

std::int64_t Lattice::steps() const {
  return state_->steps;
}

double Lattice::opening_area(int opening) const {
  return state_->openings.area(opening);
}

std::vector<OpeningReading> Lattice::advance(std::int64_t steps, std::span<const double> drives) {
  State& state = *state_;
  state.openings.ramp_to(drives);
  std::vector<OpeningReading> means(drives.size());
  const auto count = static_cast<double>(steps);
  for (std::int64_t done = 1; done <= steps; ++done) {
    state.step(static_cast<double>(done) / count);
    const bool due = state.steps % kLeakSteps == 0;
    if (!due && done < steps) continue;
    const std::vector<OpeningReading> sums = state.openings.take_sums();
    for (std::size_t k = 0; k < sums.size(); ++k) {
      means[k].flow += sums[k].flow / count;
      means[k].pressure += sums[k].pressure / count;
      state.expected_mass -= sums[k].flow;
    }
    if (due && state.leaks) state.make_up_for_leaks();
  }
  return means;
}

std::vector<OpeningLink> Lattice::opening_links() const {
  const Plan& plan = state_->plan;
  std::vector<OpeningLink> links;
  state_->openings.each_port([&](std::size_t i, int port) {
    const OpeningCell& own = plan.opening_cells[i];
    links.push_back(
        {cells().voxel(plan.first_cell + own.cell), port, static_cast<int>(own.opening)});
  });
  return links;
}

void Lattice::reshape_profiles(std::span<const float> speeds) {
  state_->openings.reshape(speeds);
}

Survey Lattice::survey() {
  State& state = *state_;
  const auto sums = state.survey_sums();
  const double peak = state.ranks.reduced(sums[kPeakSquare], Reduction::kMax);
  double peak_cell = -1;
  if (sums[kPeakSquare] == peak) {
    // The CPU divides the batches evenly, and a GPU gives each thread one.
    const std::uint64_t group = sums[kSurveyValues];
    const std::uint64_t items = state.device.group_items();
    const std::uint64_t first =
        state.on_cpu ? state.batches * group / state.groups * kBatchCells : group * items;
    std::vector<std::uint32_t> cells(std::min(items, state.plan.cells - first));
    std::iota(cells.begin(), cells.end(), first);
    const Array<float> values = state.read_cells(cells, true);
    double highest = -1;
    for (std::size_t i = 0; i < cells.size() && !std::isnan(highest); ++i) {
      const auto u = state_of(&values[i * kDirections], state.fluid, state.law).velocity;
      const double square = u[0] * u[0] + u[1] * u[1] + u[2] * u[2];
      if (square <= highest) continue;
      highest = square;
      peak_cell = static_cast<double>(state.plan.first_cell + cells[i]);
    }
  }
  peak_cell = state.ranks.reduced(peak_cell, Reduction::kMax);
  const auto count = static_cast<double>(state.numbers.count());
  return {sums[kMass] / 3 / count,
          {sums[kMomentum] / count, sums[kMomentum + 1] / count, sums[kMomentum + 2] / count},
          sums[kSpeed] / count,
          std::sqrt(peak),
          state.numbers.voxel(static_cast<std::int64_t>(peak_cell))};
}

Array<CellState> Lattice::sample(std::span<const std::int64_t> numbers) {
  State& state = *state_;
  Array<CellState> states(numbers.size(), CellState{});
  for (std::int64_t first = 0; first < std::ssize(numbers); first += kPieceCells) {
    const std::int64_t count = std::min(kPieceCells, std::ssize(numbers) - first);
    std::vector<std::uint32_t> cells;
    std::vector<std::int64_t> places;
    for (std::int64_t i = first; i < first + count; ++i) {
      const auto [own, end] = state.own_part(numbers[i], 1);
      if (own == end) continue;
      cells.push_back(own);
      places.push_back(i);
    }
    const Array<float> values = state.read_cells(cells, true);
    parallel_each(std::ssize(cells), [&](std::int64_t i) {
      states[places[i]] = state_of(&values[i * kDirections], state.fluid, state.law);
    });
    state.combine({&states[first].pressure, count * sizeof(CellState) / sizeof(float)});
  }
  return states;
}

Array<float> Lattice::populations(std::int64_t first, std::int64_t count) {
  State& state = *state_;
  const auto [own, end] = state.own_part(first, count);
  std::vector<std::uint32_t> cells(end - own);
  std::iota(cells.begin(), cells.end(), own);
  Array<float> part = state.read_cells(cells, false);
  if (state.ranks.size() == 1) return part;
  Array<float> values(count * kDirections, 0);
  if (own < end)
    std::ranges::copy(part, &values[(state.plan.first_cell + own - first) * kDirections]);
  state.combine(values);
  return values;
}

void Lattice::set_populations(std::int64_t first, std::span<const float> values) {
  State& state = *state_;
  const auto [own, end] = state.own_part(first, std::ssize(values) / kDirections);
  if (own == end) return;
  const auto part = values.subspan((state.plan.first_cell + own - first) * kDirections,
                                   (end - own) * kDirections);
  const Buffer given = state.engine.share(part);
  state.run_on_cells("write_cells", end - own,
                     state.with_store(end - own).with(static_cast<std::uint32_t>(own), given));
  state.device.finish();
}

std::vector<double> Lattice::clock() const {
  std::vector<double> clock = state_->openings.drives();
  clock.insert(clock.end(),
               {static_cast<double>(state_->steps), state_->physics.back(), state_->expected_mass});
  return clock;
}

void Lattice::set_clock(std::span<const double> clock) {
  State& state = *state_;
  const std::size_t openings = state.openings.drives().size();
  if (clock.size() != openings + 3) throw InputError("the saved flow has other openings");
  std::ranges::copy(clock.first(openings), state.openings.drives().begin());
  state.steps = static_cast<std::int64_t>(clock[openings]);
  state.physics.back() = clock[openings + 1];
  state.expected_mass = clock[openings + 2];
}

}  // namespace voxphys::physics::flow
