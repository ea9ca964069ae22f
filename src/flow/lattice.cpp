#include "flow/lattice.hpp"

#include <cmath>
#include <numeric>

#include "core/error.hpp"
#include "core/threads.hpp"
#include "device/engine.hpp"
#include "flow/plan.hpp"

namespace voxphys {

/// Defined by the build.
const Program& flow_program();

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
  constexpr std::array<std::array<int, 2>, 6> kPairs{{{0, 0}, {1, 1}, {2, 2}, {1, 2}, {2, 0}, {0, 1}}};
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
        openings(domain.openings),
        drives(openings.size()),
        blocks(engine.share(plan.blocks)),
        links(engine.allocate_reals(plan.link_values)),
        walls(engine.allocate_reals(plan.wall_values)),
        cuts(engine.share(plan.cuts)),
        law_table(engine.upload(law.table())),
        opening_cells(engine.share(plan.opening_cells)),
        opening_weights(engine.share(plan.opening_weights)),
        opening_values(engine.allocate_reals(openings.size() * kOpeningValues)),
        tallies(engine.allocate_reals(2 * plan.opening_cells.size())),
        places(engine.share(plan.post.places)),
        sources(engine.share(plan.post.sources)),
        post(engine.allocate_reals(plan.post.places.size() + plan.post.halo.received())),
        leaks(ranks.reduced(static_cast<double>(plan.cuts.size())) > 0) {
    const bool on_cpu = device.info().backend == Backend::kCpu;
    batches = plan.blocks.size() * kBlockCells / (on_cpu ? kBatchCells : 1);
    groups = engine.groups_for(plan.blocks.size() * kBlockCells);
    findings = engine.allocate_reals(std::size_t{groups} * kSurveyValues);
    engine.run("clear_cells", groups, 0, with_store(batches));
    measure_openings();
  }

  void measure_openings() {
    unit_flows.resize(openings.size());
    opening_counts.resize(openings.size());
    for (std::size_t i = 0; i < plan.opening_cells.size(); ++i) {
      const auto weights = plan.opening_weights.begin() + static_cast<std::ptrdiff_t>(i * kPorts);
      unit_flows[plan.opening_cells[i].opening] += std::accumulate(weights, weights + kPorts, 0.0);
      opening_counts[plan.opening_cells[i].opening] += 1;
    }
    for (auto* sums : {&unit_flows, &opening_counts, &plan.opening_areas}) {
      ranks.reduce(*sums, Reduction::kSum);
    }
  }

  /// `steps` says which way round opposite ports' arrays lie.
  Arguments with_store(std::uint32_t count) const {
    Arrays arrays = plan.arrays;
    for (int port = 1; port < kPorts && steps % 2 == 1; port += 2) {
      std::swap(arrays.start[port], arrays.start[port + 1]);
    }
    return engine.arguments(count, arrays, blocks, links, walls, cuts);
  }

  template <class... Values>
  void run_on_cells(std::string_view kernel, std::size_t count, const Values&... values) {
    // These kernels take long for each cell, so the CPU's groups are short.
    const bool on_cpu = device.info().backend == Backend::kCpu;
    engine.run(kernel, on_cpu ? (count + 255) / 256 : engine.groups_for(count), 0,
               with_store(count).with(values...));
  }

  void step(double progress) {
    engine.run("step_cells", groups, 0, with_store(batches).with(Reals{physics}, law_table));
    run_on_cells("pass_openings", plan.opening_cells.size(), opening_cells, opening_weights,
                 opening_values, progress, tallies);
    deliver_post();
    ++steps;
  }

  void deliver_post() {
    const std::size_t count = plan.post.places.size();
    engine.run_each("send_ports", count, places, walls, post);
    if (const std::size_t remote = plan.post.halo.sent(); remote > 0) {
      outgoing.resize(remote);
      device.read(post, (count - remote) * sizeof(float), bytes_of(outgoing));
      std::vector<float> incoming = plan.post.halo.exchange(ranks, outgoing);
      device.write(post, count * sizeof(float), bytes_of(incoming));
    }
    engine.run_each("receive_ports", count, places, walls, post, sources);
  }

  void set_drives(std::span<const double> next) {
    std::vector<double> values;
    for (std::size_t k = 0; k < openings.size(); ++k) {
      const auto& [normal, drive] = openings[k];
      const bool by_pressure = drive == Drive::kPressure;
      const double scale = by_pressure ? 1 : unit_flows[k] > 0 ? 1 / unit_flows[k] : 0;
      values.insert(values.end(), {normal[0], normal[1], normal[2], by_pressure ? 1.0 : 0.0,
                                   scale * drives[k], scale * next[k]});
      drives[k] = next[k];
    }
    if (!values.empty()) engine.write(opening_values, 0, values);
  }

  /// Runs steps `from` to `to` of `total`, and adds to each opening's outflow and mass.
  void run_steps(std::int64_t from, std::int64_t to, std::int64_t total, std::span<double> sums) {
    std::vector<float> tally(2 * plan.opening_cells.size());
    if (!tally.empty()) device.write(tallies, 0, bytes_of(tally));
    for (std::int64_t i = from; i < to; ++i) {
      step(static_cast<double>(i + 1) / static_cast<double>(total));
    }
    if (openings.empty()) return;
    if (!tally.empty()) device.read(tallies, 0, bytes_of(tally));
    std::vector<double> added(sums.size());
    for (std::size_t i = 0; i < tally.size(); ++i) {
      added[std::size_t{2} * plan.opening_cells[i / 2].opening + i % 2] += tally[i];
    }
    ranks.reduce(added, Reduction::kSum);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] += added[i];
      if (i % 2 == 0) expected_mass -= added[i];
    }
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

  /// Of cells in this rank's numbering.
  Array<float> read_cells(const std::vector<std::uint32_t>& cells, bool mixed) {
    Array<float> values(cells.size() * kDirections);
    if (cells.empty()) return values;
    const Buffer room = engine.allocate_reals(values.size());
    run_on_cells("read_cells", cells.size(), engine.share(cells), std::uint32_t{mixed}, room);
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
  std::vector<LatticeOpening> openings;
  std::vector<double> drives, unit_flows, opening_counts;
  Buffer blocks, links, walls, cuts, law_table;
  Buffer opening_cells, opening_weights, opening_values, tallies;
  Buffer places, sources, post, findings;
  std::vector<float> outgoing;
  bool leaks;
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
  return state_->plan.opening_areas.at(opening);
}

std::vector<OpeningReading> Lattice::advance(std::int64_t steps, std::span<const double> drives) {
  State& state = *state_;
  if (drives.size() != state.openings.size()) throw std::logic_error("each opening needs a drive");
  state.set_drives(drives);
  std::vector<double> sums(2 * drives.size());
  for (std::int64_t done = 0; done < steps;) {
    const std::int64_t next = std::min(steps, done + kLeakSteps - state.steps % kLeakSteps);
    state.run_steps(done, next, steps, sums);
    if (state.leaks && state.steps % kLeakSteps == 0) state.make_up_for_leaks();
    done = next;
  }
  std::vector<OpeningReading> readings;
  const auto count = static_cast<double>(std::max<std::int64_t>(steps, 1));
  for (std::size_t k = 0; k < drives.size(); ++k) {
    readings.push_back(
        {sums[2 * k] / count, sums[2 * k + 1] / (3 * count * std::max(state.opening_counts[k], 1.0))});
  }
  return readings;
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
    const bool on_cpu = state.device.info().backend == Backend::kCpu;
    const std::uint64_t first =
        on_cpu ? state.batches * group / state.groups * kBatchCells : group * items;
    std::vector<std::uint32_t> cells(std::min(items, state.plan.cells - first));
    std::iota(cells.begin(), cells.end(), first);
    const Array<float> values = state.read_cells(cells, true);
    double most = -1;
    for (std::size_t i = 0; i < cells.size() && !std::isnan(most); ++i) {
      const auto u = state_of(&values[i * kDirections], state.fluid, state.law).velocity;
      const double square = u[0] * u[0] + u[1] * u[1] + u[2] * u[2];
      if (square <= most) continue;
      most = square;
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
  if (own < end) std::ranges::copy(part, &values[(state.plan.first_cell + own - first) * kDirections]);
  state.combine(values);
  return values;
}

void Lattice::set_populations(std::int64_t first, std::span<const float> values) {
  State& state = *state_;
  const auto [own, end] = state.own_part(first, std::ssize(values) / kDirections);
  if (own == end) return;
  const auto part =
      values.subspan((state.plan.first_cell + own - first) * kDirections, (end - own) * kDirections);
  state.run_on_cells("write_cells", end - own, static_cast<std::uint32_t>(own),
                     state.engine.share(part));
  state.device.finish();
}

std::vector<double> Lattice::clock() const {
  std::vector<double> clock = state_->drives;
  clock.insert(clock.end(),
               {static_cast<double>(state_->steps), state_->physics.back(), state_->expected_mass});
  return clock;
}

void Lattice::set_clock(std::span<const double> clock) {
  State& state = *state_;
  const std::size_t openings = state.drives.size();
  if (clock.size() != openings + 3) throw InputError("the saved flow has other openings");
  std::ranges::copy(clock.first(openings), state.drives.begin());
  state.steps = static_cast<std::int64_t>(clock[openings]);
  state.physics.back() = clock[openings + 1];
  state.expected_mass = clock[openings + 2];
}

}  // namespace voxphys
