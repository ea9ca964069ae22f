#include "voxphys/potential.hpp"

#include <numeric>

#include "core/threads.hpp"
#include "image/vector3.hpp"
#include "potential/charges/charge_check.hpp"
#include "potential/charges/charge_level.hpp"

namespace voxphys {

using namespace physics::potential;

namespace {

/// A mesh aims at this share of the tolerance, and its sampled error must stay below that one.
constexpr double kAimedShare = 0.2;
constexpr double kAllowedShare = 0.5;
/// No mesh does better than this.
constexpr double kMinError = 1e-11;
/// The direct sum takes over from meshes that fail up to so many charges.
constexpr std::size_t kMaxChargesForFallback = 200'000;

double aim_of(const PoissonSettings& settings) {
  return kAimedShare * std::min(settings.tolerance, 1e-2);
}

}  // namespace

class ChargeSolver::State {
 public:
  /// Without a `device` it runs on `own`, and without that on the CPU.
  State(const PoissonSettings& settings, Device* device, std::unique_ptr<Device> own)
      : settings_(settings),
        own_device_(std::move(own)),
        kernels_(device_or_cpu(device, own_device_)) {}

  ChargeSolution solve(const Charges& all, Monitor& monitor) {
    if (members_.size() != all.charges.size()) {
      members_.resize(all.charges.size());
      std::iota(members_.begin(), members_.end(), 0);
      splitting_.reset();
    }
    const PoissonMethod method = method_for(members_.size());
    ChargeSolution solution = method == PoissonMethod::kDirect ? sum_directly(all, monitor)
                                                               : refine(all, method, monitor);
    const double constant = settings_.coulomb_constant;
    solution.energy *= constant;
    parallel_each(std::ssize(members_), [&](Index i) {
      all.potentials[i] *= constant;
      all.fields[i] = constant * all.charges[i] * all.fields[i];
    });
    return solution;
  }

 private:
  PoissonMethod method_for(std::size_t count) const {
    if (count < 2) return PoissonMethod::kDirect;
    if (settings_.method != PoissonMethod::kAuto) return settings_.method;
    if (!is_cpu(&kernels_.device)) return PoissonMethod::kMultigrid;
    return count <= kMaxDirectCharges ? PoissonMethod::kDirect : PoissonMethod::kFft;
  }

  static void clear(const Charges& all) {
    parallel_each(std::ssize(all.charges), [&](Index i) {
      all.potentials[i] = 0;
      all.fields[i] = {};
    });
  }

  ChargeSolution sum_directly(const Charges& all, Monitor& monitor) const {
    clear(all);
    SortedCharges set;
    set.copy(all, members_);
    add_all_pairs(set, kernels_, monitor);
    set.add_to(all);
    return {.energy = totals_of(all).energy};
  }

  ChargeSolution sum_on_meshes(const Charges& all, Monitor& monitor) {
    clear(all);
    LevelWork work{all, *splitting_, kernels_, monitor};
    level_.add_fields(members_, work);
    const Totals totals = totals_of(all);
    if (work.meshes == 0) return {.energy = totals.energy};
    const MeshFrame& frame = *level_.frame();
    return {.energy = totals.energy,
            .estimated_error = sampled_error(all, totals, kernels_, monitor),
            .method = splitting_->method,
            .mesh = {{frame.shape[0], frame.shape[1], frame.shape[2]},
                     frame.spacing * Vector3{1, 1, 1}},
            .cutoff = frame.spacing * splitting_->cutoff,
            .meshes = work.meshes,
            .cycles = work.cycles};
  }

  void aim_at(PoissonMethod method, double error) {
    splitting_.emplace(method, error);
    level_ = {};
  }

  /// Forces that cancel, as in a crystal, need a finer splitting. That stays for later steps.
  ChargeSolution refine(const Charges& all, PoissonMethod method, Monitor& monitor) {
    const double aim = aim_of(settings_);
    if (!splitting_) aim_at(method, aim);
    while (true) {
      const ChargeSolution solution = sum_on_meshes(all, monitor);
      if (solution.estimated_error <= kAllowedShare * settings_.tolerance) return solution;
      const double error = splitting_->error * aim / solution.estimated_error;
      if (error >= kMinError) {
        aim_at(method, error);
        continue;
      }
      splitting_.reset();
      if (members_.size() <= kMaxChargesForFallback) return sum_directly(all, monitor);
      if (solution.estimated_error <= settings_.tolerance) return solution;
      throw ConvergenceError(
          "the forces or the energy cancel so closely that an error of {:.1g} remains. Give a "
          "larger `tolerance`, or `method` direct",
          solution.estimated_error);
    }
  }

  PoissonSettings settings_;
  std::unique_ptr<Device> own_device_;
  ChargeKernels kernels_;
  Array<std::uint32_t> members_;
  std::optional<Splitting> splitting_;
  ChargeLevel level_;
};

ChargeSolver::ChargeSolver(const PoissonSettings& settings, Device* device) {
  settings.validate();
  state_ = std::make_unique<State>(settings, device, nullptr);
}

ChargeSolver::ChargeSolver(const PoissonSettings& settings, DeviceChoice device) {
  settings.validate();
  state_ = std::make_unique<State>(settings, nullptr, open_accelerator(device));
}

ChargeSolver::ChargeSolver(ChargeSolver&&) noexcept = default;
ChargeSolver::~ChargeSolver() = default;

double ChargeSolver::bytes(std::int64_t charges, const PoissonSettings& settings) {
  // The sorted copy of a charge, its sums and its indices take so many bytes.
  constexpr double kSorted = 84;
  if (settings.method == PoissonMethod::kDirect) return charges * kSorted;
  const bool multigrid = settings.method == PoissonMethod::kMultigrid;
  const Splitting splitting(multigrid ? settings.method : PoissonMethod::kFft, aim_of(settings));
  return charges * (kSorted + kNodeBytes * MeshPlan::nodes_each(splitting));
}

ChargeSolution ChargeSolver::solve(std::span<const Vector3> positions,
                                   std::span<const double> charges, std::span<double> potentials,
                                   std::span<Vector3> forces, Monitor* monitor) {
  const std::size_t count = positions.size();
  if (charges.size() != count || potentials.size() != count || forces.size() != count) {
    throw InputError("there are {} positions, but {} charges, {} potentials and {} forces", count,
                     charges.size(), potentials.size(), forces.size());
  }
  if (count > INT32_MAX) throw InputError("there can be at most {} charges", INT32_MAX);
  const Charges all{positions, charges, potentials, forces};
  validate(all);
  Monitor silent;
  return state_->solve(all, monitor != nullptr ? *monitor : silent);
}

}  // namespace voxphys
