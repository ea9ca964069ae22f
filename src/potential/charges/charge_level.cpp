#include "potential/charges/charge_level.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/threads.hpp"

namespace voxphys::physics::potential {
namespace {

/// Whether a mesh's nodes would lie so close that their positions could not be told apart.
bool is_speck(const Bounds& bounds) {
  double size = 1e-20;
  for (int axis = 0; axis < 3; ++axis) size = std::max(size, std::abs(bounds.low[axis]));
  return std::ranges::max(bounds.sides()) < 1e-11 * size;
}

}  // namespace

void add_all_pairs(const SortedCharges& set, const ChargeKernels& kernels, Monitor& monitor) {
  constexpr Index kTargets = 64;
  const Index count = set.size();
  std::atomic<bool> touching = false;
  run_tasks(parts_of(count, kTargets), true, &monitor, [&](Index i) {
    const Index end = std::min(count, (i + 1) * kTargets);
    if (touching) return;
    kernels.all_pairs(set.arrays(), i * kTargets, end, set.arrays(), count);
    const double* potentials = set.arrays()->potential;
    if (std::any_of(potentials + i * kTargets, potentials + end,
                    [](double p) { return std::isnan(p); })) {
      touching = true;
    }
  });
}

MeshPlan ChargeLevel::plan_for(Members members, const Bounds& bounds, LevelWork& work) {
  if (mesh_ && mesh_->holds(bounds)) {
    MeshPlan plan(work.all, members, bounds, mesh_->frame().spacing, work.splitting);
    const double change = plan.cost() / members.size() / planned_cost_;
    if (change < 1.5 && change > 0.67) return plan;
  }
  mesh_.reset();
  MeshPlan plan = MeshPlan::best(work.all, members, bounds, work.splitting);
  planned_cost_ = plan.cost() / members.size();
  mesh_ =
      std::make_unique<ChargeMesh>(frame_around(bounds, plan.spacing(), kMeshSlack, work.splitting),
                                   work.splitting, work.kernels, work.monitor);
  return plan;
}

void ChargeLevel::sort(Members members, const MeshPlan& plan, const Charges& all) {
  crowds_.resize(plan.crowds());
  if (crowds_.empty()) {
    loose_.sort(all, members, mesh_->frame());
    crowded_.copy(all, {});
    return;
  }
  for (Crowd& crowd : crowds_) crowd.members.clear();
  std::vector<std::uint32_t> loose;
  std::vector<std::uint32_t> crowded;
  for (const std::uint32_t member : members) {
    const int crowd = plan.crowd_at(all.positions[member]);
    (crowd < 0 ? loose : crowded).push_back(member);
    if (crowd >= 0) crowds_[crowd].members.push_back(member);
  }
  loose_.sort(all, loose, mesh_->frame());
  crowded_.sort(all, crowded, mesh_->frame());
}

void ChargeLevel::add_near_pairs(const SortedCharges& targets, const SortedCharges& sources,
                                 LevelWork& work) const {
  constexpr Index kTargets = 256;
  if (sources.size() == 0) return;
  const Screen screen = work.splitting.screen(mesh_->frame().spacing);
  run_tasks(parts_of(targets.size(), kTargets), true, &work.monitor, [&](Index i) {
    work.kernels.near_pairs(&screen, &mesh_->frame(), targets.arrays(), i * kTargets,
                            std::min(targets.size(), (i + 1) * kTargets), sources.arrays(),
                            sources.starts());
  });
}

void ChargeLevel::add_crowd(Crowd& crowd, LevelWork& work) const {
  const double spacing = mesh_->frame().spacing;
  const Bounds bounds = bounds_of(work.all, crowd.members);
  auto& coarse = crowd.coarse_mesh;
  if (!coarse || coarse->frame().spacing != spacing || !coarse->holds(bounds)) {
    coarse = std::make_unique<ChargeMesh>(frame_around(bounds, spacing, kMeshSlack, work.splitting),
                                          work.splitting, work.kernels, work.monitor);
  }
  SortedCharges& set = crowd.level.loose_;
  set.sort(work.all, crowd.members, coarse->frame());
  work.cycles += coarse->solve({&set}, work.monitor);
  coarse->gather(set, -1, work.monitor);
  set.add_to(work.all);
  crowd.level.add_fields(crowd.members, work);
}

void ChargeLevel::add_fields(Members members, LevelWork& work) {
  const Bounds bounds = bounds_of(work.all, members);
  if (is_speck(bounds) || (work.meshes > 0 && members.size() <= kMaxDirectCharges)) {
    loose_.copy(work.all, members);
    add_all_pairs(loose_, work.kernels, work.monitor);
    loose_.add_to(work.all);
    return;
  }
  sort(members, plan_for(members, bounds, work), work.all);
  ++work.meshes;
  work.cycles += mesh_->solve({&loose_, &crowded_}, work.monitor);
  add_near_pairs(loose_, loose_, work);
  add_near_pairs(loose_, crowded_, work);
  add_near_pairs(crowded_, loose_, work);
  const double own = mesh_->own_potential();
  const ChargeArrays& arrays = *loose_.arrays();
  parallel_each(loose_.size(), [&](Index i) { arrays.potential[i] -= own * arrays.charge[i]; });
  for (const SortedCharges* set : {&loose_, &crowded_}) {
    mesh_->gather(*set, 1, work.monitor);
    set->add_to(work.all);
  }
  for (Crowd& crowd : crowds_) add_crowd(crowd, work);
}

}  // namespace voxphys::physics::potential
