#include "flow/lattice/lattice.hpp"

#include <numbers>
#include <numeric>

#include "devices.hpp"
#include "flow/lattice_twin.hpp"
#include "twin.hpp"

namespace voxphys::physics::flow {
namespace {

constexpr std::array<Faces, 3> kAllPeriodic{Faces::kPeriodic, Faces::kPeriodic, Faces::kPeriodic};

class Flow : public testing::TestWithParam<DeviceInfo> {
 protected:
  static Array<CellState> states(Lattice& lattice) {
    std::vector<std::int64_t> numbers(lattice.cells().count());
    std::iota(numbers.begin(), numbers.end(), 0);
    return lattice.sample(numbers);
  }

  /// Both start from random populations, or from rest if walls are interpolated. `flow` is that of
  /// the only opening, if there is one.
  void expect_twin(const FlowDomain& domain, const Fluid& fluid, double flow = 0,
                   double tolerance = 2e-7) {
    constexpr int kSteps = 5;
    Lattice lattice(domain, fluid, *device_, ranks_);
    twin::PlainLattice plain(domain, fluid);
    std::mt19937 random(5);
    Array<float> start(lattice.cells().count() * kDirections, 0);
    for (std::size_t i = 0; i < start.size(); ++i) {
      if (!domain.crossing) start[i] = std::uniform_real_distribution(-3e-3F, 3e-3F)(random);
      const Index3 cell = lattice.cells().voxel(static_cast<std::int64_t>(i / kDirections));
      plain.cells[{cell[2], cell[1], cell[0]}][i % kDirections] = start[i];
    }
    lattice.set_populations(0, start);
    lattice.advance(0, std::vector<double>(domain.openings.size(), flow));
    const double speed = flow == 0 ? 0 : flow / lattice.opening_area(0);
    const auto readings =
        lattice.advance(kSteps, std::vector<double>(domain.openings.size(), flow));
    for (const OpeningReading& reading : readings) EXPECT_NEAR(reading.flow, flow, 1e-5);
    for (int step = 0; step < kSteps; ++step) plain.step(speed);

    const Array<CellState> found = states(lattice);
    double worst = 0;
    double peak = 0;
    Index3 peak_cell{};
    const CellState* state = found.data();
    for (const auto& [key, f] : plain.cells) {
      Vector3 u = twin::PlainLattice::momentum(f);
      for (int i = 0; i < 3; ++i) {
        u[i] += fluid.force[i] / 2;
        worst = std::max(worst, std::abs(state->velocity[i] - u[i]));
      }
      worst = std::max(worst, std::abs(state->pressure - std::reduce(f.begin(), f.end()) / 3));
      if (std::hypot(u[0], u[1], u[2]) > peak) peak_cell = {key[2], key[1], key[0]};
      peak = std::max(peak, std::hypot(u[0], u[1], u[2]));
      ++state;
    }
    EXPECT_LT(worst, tolerance);
    const Survey survey = lattice.survey();
    EXPECT_GT(peak, 1e-3);
    EXPECT_NEAR(survey.peak_speed, peak, tolerance);
    EXPECT_EQ(survey.peak_cell, peak_cell);
  }

  std::unique_ptr<Device> device_ = open_device(GetParam());
  Communicator ranks_;
};

TEST_P(Flow, BounceBackMatchesTwin) {
  const Mask dense = twin::random_mask({67, 6, 7}, 0.9, 1);
  const Mask sparse = twin::random_mask({5, 9, 8}, 0.4, 2);
  expect_twin({dense}, {.collision = Collision::kBgk, .viscosity = 0.05});
  expect_twin({sparse, kAllPeriodic}, {.collision = Collision::kTrt, .force = {1e-3, -2e-3, 3e-3}});
  expect_twin({sparse, {Faces::kSolid, Faces::kMirrored, Faces::kPeriodic}},
              {.collision = Collision::kTrt, .viscosity = 0.02, .inertia = false});
}

TEST_P(Flow, ShearThinningMatchesTwin) {
  const auto viscosity = [](double rate) { return 0.02 + 0.1 / std::sqrt(1 + 300 * rate); };
  expect_twin({twin::random_mask({9, 6, 7}, 0.8, 1)},
              {.collision = Collision::kTrt, .viscosity_at = viscosity}, 0, 2e-6);
}

TEST_P(Flow, InterpolatedWallsAndAnInletMatchTwin) {
  const Mask mask = twin::random_mask({19, 7, 6}, 0.8, 3);
  const auto crossing = [](const Index3& cell, int d) -> Crossing {
    if (cell[0] == 0) return {.opening = kVelocities[d][0] < 0 ? 0 : -1};
    return {static_cast<double>((cell[0] * 7 + cell[1] * 3 + cell[2] * 5 + d) % 11) / 10};
  };
  expect_twin({mask, {Faces::kSolid, Faces::kPeriodic}, {{{-1, 0, 0}, Drive::kFlow}}, crossing},
              {.collision = Collision::kTrt, .force = {1e-3, -2e-3, 3e-3}}, -0.5);
}

// A wave of shear that a stream carries along an oblique line decays as exp(-nu k^2 t).
TEST_P(Flow, CentralMomentsGiveTheViscosityInAMovingFrame) {
  constexpr int kSide = 32;
  constexpr double kWave = 2 * std::numbers::pi / kSide;
  constexpr double kViscosity = 0.05;
  const Mask box = twin::random_mask({kSide, kSide, 1}, 1, 0);
  Lattice lattice({box, kAllPeriodic}, {.viscosity = kViscosity}, *device_, ranks_);
  const auto phase = [](int i) { return kWave * (i % kSide + i / kSide); };  // NOLINT(*-division)
  std::vector<float> start;
  for (int i = 0; i < kSide * kSide; ++i) {
    const double wave = 0.01 * std::sin(phase(i));
    const Vector3 u{0.06 + wave, 0.02 - wave, wave};
    for (int d = 0; d < kDirections; ++d) {
      const auto& c = kVelocities[d];
      const double along = c[0] * u[0] + c[1] * u[1] + c[2] * u[2];
      const double square = u[0] * u[0] + u[1] * u[1] + u[2] * u[2];
      start.push_back(lattice_weight(d) * (3 * along + 4.5 * along * along - 1.5 * square));
    }
  }
  lattice.set_populations(0, start);
  lattice.advance(100);
  const double amplitude = 0.01 * std::exp(-2 * kWave * kWave * kViscosity * 100);
  const Array<CellState> found = states(lattice);
  for (int i = 0; i < kSide * kSide; i += 7) {
    const double angle = phase(i) - kWave * 0.08 * 100;
    EXPECT_NEAR(found[i].velocity[2], amplitude * std::sin(angle), 0.02 * amplitude);
    const double stress = kViscosity * kWave * amplitude;
    EXPECT_NEAR(found[i].stress[3], stress * std::cos(angle), 0.05 * stress);
  }
}

TEST_P(Flow, PipeKeepsItsMassAndRestartsExactly) {
  constexpr double kRadius = 4.3;
  constexpr double kFlow = 1;
  const auto inside = [](double y, double z) { return std::hypot(y - 4.6, z - 4.4) < kRadius; };
  Mask mask({20, 10, 10});
  for (int row = 0; row < 100; ++row) {
    const auto [z, y] = std::div(row, 10);
    if (inside(y, z)) mask.set_run(0, 20, y, z);
  }
  const auto crossing = [&](const Index3& cell, int d) -> Crossing {
    const auto& c = kVelocities[d];
    if (cell[0] + c[0] < 0 || cell[0] + c[0] == 20) return {.opening = c[0] < 0 ? 0 : 1};
    double q = 0;
    while (inside(cell[1] + q * c[1], cell[2] + q * c[2])) q += 1e-3;
    return {q};
  };
  const FlowDomain pipe{
      mask, {}, {{{-1, 0, 0}, Drive::kFlow}, {{1, 0, 0}, Drive::kPressure}}, crossing};
  const std::vector<double> drives{-kFlow, 0.01};
  Lattice lattice(pipe, {.viscosity = 0.05}, *device_, ranks_);
  lattice.advance(101, drives);
  Lattice restarted(pipe, {.viscosity = 0.05}, *device_, ranks_);
  restarted.set_clock(lattice.clock());
  restarted.set_populations(0, lattice.populations(0, lattice.cells().count()));
  for (Lattice* each : {&lattice, &restarted}) each->advance(100, drives);
  EXPECT_EQ(restarted.populations(50, 500), lattice.populations(50, 500));

  lattice.advance(800, drives);
  const std::vector<OpeningReading> readings = lattice.advance(20, drives);
  EXPECT_NEAR(readings[1].flow, kFlow, 1e-4);
  EXPECT_NEAR(readings[1].pressure, 0.01, 5e-4);
  const auto middle = lattice.sample(
      std::array{lattice.cells().number({9, 5, 4}), lattice.cells().number({13, 5, 4})});
  const double gradient = 8 * 0.05 * kFlow / (std::numbers::pi * std::pow(kRadius, 4));
  EXPECT_NEAR((middle[0].pressure - middle[1].pressure) / 4, gradient, 0.08 * gradient);
}

TEST_P(Flow, SurveyFindsWhatIsNotFinite) {
  const Mask mask = twin::random_mask({30, 20, 10}, 0.7, 4);
  Lattice lattice({mask}, {}, *device_, ranks_);
  lattice.set_populations(3000, std::vector<float>(kDirections, NAN));
  const Survey survey = lattice.survey();
  EXPECT_EQ(survey.peak_speed, INFINITY);
  EXPECT_EQ(survey.peak_cell, lattice.cells().voxel(3000));
}

INSTANTIATE_TEST_SUITE_P(On, Flow, testing::ValuesIn(all_devices()),
                         [](const auto& each) { return device_name(each.param); });

}  // namespace
}  // namespace voxphys::physics::flow
