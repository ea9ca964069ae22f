#include "heat/mesh/loads.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace voxphys::physics::heat::fem {
namespace {

using List = std::vector<std::uint32_t>;

/// What tells one load on one target from another.
using Key = std::array<std::uint32_t, 3>;

Key key_of(const Load& load, std::uint32_t target) {
  return {static_cast<std::uint32_t>(load.keyword) * 4 + load.site, load.surface, target};
}

ActiveLoad on_targets(ActiveLoad active, List targets) {
  active.load.targets = std::make_shared<const List>(std::move(targets));
  return active;
}

/// Adds a new load, in parts by the sink temperature that each target had before.
void add_ramped(const Load& load, const std::map<Key, double>& old_sinks,
                std::vector<ActiveLoad>& loads) {
  // Only a flux ramps in strength.
  const RampedMagnitude strength{load.law == Load::kFlux ? 0 : load.strength.value, load.strength};
  ActiveLoad active{load, strength, {load.sink.value, load.sink}};
  if (old_sinks.empty() || load.law == Load::kFlux) return loads.push_back(active);
  std::map<double, List> parts;
  for (const std::uint32_t target : *load.targets) {
    const auto old = old_sinks.find(key_of(load, target));
    parts[old == old_sinks.end() ? load.sink.value : old->second].push_back(target);
  }
  for (auto& [from, targets] : parts) {
    active.sink.from = from;
    loads.push_back(on_targets(active, std::move(targets)));
  }
}

/// Collects the points of one load after another.
class PointList {
 public:
  explicit PointList(const MeshModel& model) : model_(model), shares_(model.mesh.node_count(), 0) {
    points_.point_starts.push_back(0);
  }

  void add(const Load& load, std::uint32_t term, bool nodal) {
    for (const std::uint32_t target : *load.targets) {
      if (load.site == Load::kNodes) {
        add_share(target, 1);
      } else {
        add_cell(load, target, term, nodal);
      }
    }
    const double whole = 1;
    for (const std::int32_t node : touched_) {
      if (shares_[node] != 0) add_point(term, std::exchange(shares_[node], 0), {&node, 1}, &whole);
    }
    touched_.clear();
  }

  ExchangePoints finish() && {
    if (areas_.empty()) return {};
    Array<std::uint32_t>& starts = points_.row_starts;
    starts.assign(shares_.size() + 2, 0);
    for (const std::uint32_t node : points_.point_nodes) ++starts[node + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    points_.row_points.resize(starts.back());
    points_.row_shares.resize(starts.back());
    for (std::uint32_t point = 0; point < areas_.size(); ++point) {
      for (auto i = points_.point_starts[point]; i < points_.point_starts[point + 1]; ++i) {
        const std::uint32_t place = starts[points_.point_nodes[i] + 1]++;
        points_.row_points[place] = point;
        points_.row_shares[place] = areas_[point] * points_.point_shapes[i];
      }
    }
    return std::move(points_);
  }

 private:
  void add_cell(const Load& load, std::uint32_t target, std::uint32_t term, bool nodal) {
    const Mesh& mesh = model_.mesh;
    const bool on_face = load.site == Load::kFaces;
    const std::uint32_t element = on_face ? target / kFaceSlots : target;
    const ElementType& type = mesh.block_of(element).type;
    const Cell cell = on_face ? face_cell(mesh, target) : element_cell(mesh, element);
    const double thickness = model_.sections[mesh.sections[element]].thickness;
    // A flux does not depend on temperature, so its nodal shares are exact for any element.
    const bool at_nodes =
        load.law == Load::kFlux || (nodal && !type.shape.quadratic && !type.calculix);
    const Rule& rule = on_face ? type.face_rule(cell.shape) : type.share_rule(mesh.space);
    for (const ShapePoint& point : rule) {
      const double measure = thickness * point_measure(mesh, cell, point);
      if (at_nodes) {
        for (int a = 0; a < cell.count; ++a) add_share(cell.nodes[a], measure * point.values[a]);
      } else {
        add_point(term, measure, std::span(cell.nodes.data(), cell.count), point.values.data());
      }
    }
  }

  void add_share(std::int32_t node, double share) {
    if (shares_[node] == 0) touched_.push_back(node);
    shares_[node] += share;
  }

  void add_point(std::uint32_t term, double area, std::span<const std::int32_t> nodes,
                 const double* shapes) {
    for (const std::int32_t node : nodes) {
      points_.point_nodes.push_back(node);
      points_.point_shapes.push_back(*shapes++);
    }
    points_.point_starts.push_back(points_.point_nodes.size());
    points_.point_terms.push_back(term);
    areas_.push_back(area);
  }

  const MeshModel& model_;
  Array<double> shares_, areas_;
  std::vector<std::int32_t> touched_;
  ExchangePoints points_;
};

}  // namespace

double RampedMagnitude::at(const Moment& moment) const {
  const Amplitude* amplitude = to.amplitude.get();
  if (amplitude == nullptr) return std::lerp(from, to.value, moment.ramp);
  return (amplitude->absolute ? 1 : to.value) *
         amplitude->at(amplitude->total_time ? moment.total_time : moment.step_time);
}

void RampedMagnitude::settle(const Moment& end) {
  from = at(end);
  if (!to.amplitude || !to.amplitude->total_time) to = {from};
}

ActiveLoads::ActiveLoads(const MeshModel& model)
    : model_(model), condition_of_(model.mesh.node_count(), kFree) {}

void ActiveLoads::take_prescribed(const Step& step) {
  if (step.releases_prescribed) {
    prescribed_.clear();
    std::ranges::fill(condition_of_, kFree);
  }
  for (const PrescribedTemperature& condition : step.prescribed) {
    for (const std::uint32_t node : *condition.nodes) condition_of_[node] = prescribed_.size();
    prescribed_.push_back({0, condition.temperature});
  }
}

bool ActiveLoads::begin(const Step& step) {
  take_prescribed(step);
  const bool faded = std::erase_if(loads_, [](const ActiveLoad& each) { return each.fading; }) > 0;
  if (step.loads.empty() && step.cleared_keywords.empty()) return faded;

  std::vector<Key> given, scripted;
  for (const Load& load : step.loads) {
    if (loads_.empty()) break;
    for (const std::uint32_t target : *load.targets) {
      given.push_back(key_of(load, target));
      if (load.strength.amplitude) scripted.push_back(given.back());
    }
  }
  std::ranges::sort(given);
  std::ranges::sort(scripted);
  std::vector<ActiveLoad> next;
  std::map<Key, double> old_sinks;
  for (ActiveLoad& old : loads_) {
    const bool cleared = std::ranges::count(step.cleared_keywords, old.load.keyword) > 0;
    List kept, gone;
    for (const std::uint32_t target : *old.load.targets) {
      (cleared || std::ranges::binary_search(given, key_of(old.load, target)) ? gone : kept)
          .push_back(target);
    }
    if (!kept.empty()) next.push_back(on_targets(old, std::move(kept)));
    if (gone.empty() || !step.ramp) continue;
    if (old.load.law == Load::kFlux) {
      // Its fall and the new flux's rise add up to the ramp between them. An amplitude has no ramp.
      std::erase_if(gone, [&](std::uint32_t target) {
        return std::ranges::binary_search(scripted, key_of(old.load, target));
      });
      next.push_back(on_targets({old.load, {old.strength.from, {}}, {}, true}, std::move(gone)));
    } else {
      for (const std::uint32_t target : gone) old_sinks[key_of(old.load, target)] = old.sink.from;
    }
  }
  for (const Load& load : step.loads) add_ramped(load, old_sinks, next);
  loads_ = std::move(next);
  return true;
}

void ActiveLoads::end(const Moment& end) {
  for (ActiveLoad& each : loads_) {
    each.strength.settle(end);
    each.sink.settle(end);
  }
  for (RampedMagnitude& condition : prescribed_)
    condition.settle({end.step_time, end.total_time, 1});
}

ExchangePoints ActiveLoads::exchange_points(bool nodal) const {
  if (loads_.empty()) return {};
  PointList points(model_);
  for (std::uint32_t term = 0; term < loads_.size(); ++term)
    points.add(loads_[term].load, term, nodal);
  return std::move(points).finish();
}

}  // namespace voxphys::physics::heat::fem
