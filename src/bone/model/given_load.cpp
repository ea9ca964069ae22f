#include "bone/model/given_load.hpp"

#include <map>
#include <numeric>
#include <set>

#include "bone/elastic/rigid_motion.hpp"
#include "engine/grid/morton.hpp"
#include "engine/grid/morton_order.hpp"
#include "image/vector3.hpp"

namespace voxphys::physics::bone {
namespace {

template <class Visitor>
void visit_voxels_at(const Mask& bone, const Index3& node, const Visitor& visit) {
  for (int c = 0; c < 8; ++c) {
    const Index3 voxel{node[0] - (c & 1), node[1] - (c >> 1 & 1), node[2] - (c >> 2)};
    if (bone.has(voxel)) visit(voxel);
  }
}

/// Pieces that share no node.
class Bodies {
 public:
  explicit Bodies(const Model& model) : model_(model), components_(model.bone, Contact::kCorner) {}

  /// The body that has this node, and the node's place in it for rigid_row().
  std::optional<std::pair<std::uint32_t, Vector3>> find(const Index3& node) const {
    std::optional<Index3> voxel;
    visit_voxels_at(model_.bone, node, [&](const Index3& each) { voxel = each; });
    if (!voxel) return std::nullopt;
    const std::uint32_t body = components_.piece_at(*voxel);
    return {{body, body_point(components_.pieces()[body].box, model_.voxel_size,
                              {1.0 * node[0], 1.0 * node[1], 1.0 * node[2]})}};
  }

 private:
  const Model& model_;
  Components components_;
};

/// The normal equations of a rigid motion's fit to displacements, which are the last column.
using Fit = std::array<std::array<double, 7>, 7>;

/// Elimination leaves the squared misfit in the last corner.
bool is_rigid(Fit fit) {
  const Fit start = fit;
  for (int pivot = 0; pivot < 6; ++pivot) {
    if (fit[pivot][pivot] <= 1e-12 * start[pivot][pivot]) continue;
    for (int i = pivot + 1; i < 7; ++i) {
      for (int j = pivot + 1; j < 7; ++j) {
        fit[i][j] -= fit[i][pivot] * fit[pivot][j] / fit[pivot][pivot];
      }
    }
  }
  return fit[6][6] <= 1e-11 * start[6][6];
}

/// A piece that hangs by edges or corners is at best held at those. If a force still moves it, the
/// joint is a hinge.
void refuse_loaded_hinges(Model model, Conditions conditions) {
  const Components pieces(model.bone, Contact::kFace);
  if (pieces.pieces().size() == 1) return;
  const MortonOrder nodes(model.bone, MortonOrder::kCorners);
  nodes.visit(0, nodes.size(), [&](std::int64_t /*number*/, const Index3& node) {
    const int around = model.bone.count_around(node);
    if (around == 1 || around > 6) return;
    std::set<std::uint32_t> met;
    visit_voxels_at(model.bone, node, [&](const Index3& at) { met.insert(pieces.piece_at(at)); });
    for (int axis = 0; axis < 3 && met.size() > 1; ++axis) {
      conditions.displacements.push_back({node, axis, 0});
    }
  });
  keep_supported(model, conditions, Keep::kLargest);
}

/// Whether the two hold the same directions on the faces of the box.
bool hold_alike(const Model& model, const LoadCase& first, const LoadCase& second) {
  const auto& [low, high] = model.box;
  for (int face = 0; face < 6; ++face) {
    const int a = (face + 1) % 3;
    const int b = (face + 2) % 3;
    Index3 node = face < 3 ? low : high;
    for (node[a] = low[a]; node[a] <= high[a]; ++node[a]) {
      for (node[b] = low[b]; node[b] <= high[b]; ++node[b]) {
        if (model.bone.count_around(node) > 0 && first.fixed(node) != second.fixed(node)) {
          return false;
        }
      }
    }
  }
  return true;
}

Test standard_test(const Model& model, const std::vector<NodalValue>& supports,
                   const LoadCase& load, int axis) {
  for (const Test test : {Test::kAxial, Test::kUniaxial, Test::kConfined}) {
    const LoadCase standard = mechanical_test(model, {test, axis}).load;
    const auto is_held = [&](const NodalValue& each) {
      return standard.fixed(each.node)[each.axis] != 0;
    };
    if (std::ranges::all_of(supports, is_held) && hold_alike(model, load, standard)) return test;
  }
  return Test::kCustom;
}

/// The nodes' range along the axis.
struct Reach {
  std::int64_t low = Box::kFar;
  std::int64_t high = -1;
};

}  // namespace

void keep_last(std::vector<NodalValue>& values) {
  const auto key = [](const NodalValue& each) {
    return std::pair(morton_key(each.node), each.axis);
  };
  std::ranges::reverse(values);
  std::ranges::stable_sort(values, {}, key);
  values.erase(std::ranges::unique(values, {}, key).begin(), values.end());
}

void require_load_path(const Model& model, const Conditions& conditions, const LoadCase& load) {
  bool has_force = false;
  conditions.visit_forces([&](const NodalValue& each) {
    has_force = has_force ||
                (load.force(each.node)[each.axis] != 0 && load.fixed(each.node)[each.axis] == 0);
  });
  if (has_force) {
    refuse_loaded_hinges(model, conditions);
    return;
  }
  const Bodies bodies(model);
  std::map<std::uint32_t, Fit> fits;
  conditions.visit_displacements([&](const NodalValue& each) {
    const auto place = bodies.find(each.node);
    if (!place) return;
    std::array<double, 7> row{};
    std::ranges::copy(rigid_row(place->second, each.axis), row.begin());
    row[6] = each.value;
    Fit& fit = fits[place->first];
    for (int i = 0; i < 7; ++i) {
      for (int j = 0; j < 7; ++j) fit[i][j] += row[i] * row[j];
    }
  });
  if (std::ranges::all_of(fits, [](const auto& body) { return is_rigid(body.second); })) {
    throw InputError("there is no load path: no piece of bone joins supports that move apart");
  }
}

std::optional<Compression> find_compression(const Model& model, const Conditions& conditions,
                                            const LoadCase& load) {
  const auto acts = [](const NodalValue& each) { return each.value != 0; };
  if (std::ranges::any_of(conditions.forces, acts)) return std::nullopt;
  std::vector<NodalValue> supports = conditions.displacements;
  std::erase_if(supports,
                [&](const NodalValue& each) { return model.bone.count_around(each.node) == 0; });
  const auto first = std::ranges::find_if(supports, acts);
  if (first == supports.end()) return std::nullopt;
  const int axis = first->axis;
  Reach held;
  Reach moved;
  for (const NodalValue& each : supports) {
    if (acts(each) && (each.axis != axis || each.value != first->value)) return std::nullopt;
    if (each.axis != axis) continue;
    Reach& reach = acts(each) ? moved : held;
    reach = {std::min(reach.low, each.node[axis]), std::max(reach.high, each.node[axis])};
  }
  const bool moves_top = held.high < moved.low;
  if (held.high < 0 || (!moves_top && held.low <= moved.high)) return std::nullopt;

  const Box box = model.box;
  const double height = model.voxel_size[axis] * box.extent(axis);
  Compression found{Test::kCustom, axis, (moves_top ? -1 : 1) * first->value / height};
  const LoadCase unit = scaled(load, 1 / found.strain);
  const std::int64_t base = moves_top ? box.low[axis] : box.high[axis];
  const auto with_first_guess = [=, side = model.voxel_size[axis]](const Index3& node) {
    Vector3 displacement = unit.displacement(node);
    if (unit.fixed(node)[axis] == 0) displacement[axis] = side * (base - node[axis]);
    return displacement;
  };
  found.mechanics = {{unit.fixed, with_first_guess}, nullptr, height};
  if ((moves_top ? held : moved).high == box.low[axis] &&
      (moves_top ? moved : held).low == box.high[axis]) {
    found.mechanics.platens = std::make_shared<const Platens>(model, axis, 0);
    found.test = standard_test(model, supports, load, axis);
  }
  return found;
}

std::vector<NodalValue> pins_for(const Model& model, const LoadCase& load) {
  const Bodies bodies(model);
  const MortonOrder nodes(model.bone, MortonOrder::kCorners);
  std::map<std::uint32_t, Restraint> restraints;
  nodes.visit(0, nodes.size(), [&](std::int64_t /*number*/, const Index3& node) {
    const auto [body, point] = *bodies.find(node);
    const Vector3 fixed = load.fixed(node);
    Restraint& restraint = restraints[body];
    for (int axis = 0; axis < 3; ++axis) {
      if (fixed[axis] != 0) restraint.hold(point, axis);
    }
  });
  // Each round stops one motion of each body, where that motion is largest.
  std::vector<NodalValue> pins;
  for (int round = 0; round < 6; ++round) {
    std::map<std::uint32_t, std::pair<RigidMotion, NodalValue>> loose;
    for (const auto& [body, restraint] : restraints) {
      if (const auto free = restraint.free_motions(); !free.empty()) loose[body].first = free[0];
    }
    if (loose.empty()) break;
    nodes.visit(0, nodes.size(), [&](std::int64_t /*number*/, const Index3& node) {
      const auto [body, point] = *bodies.find(node);
      if (!loose.contains(body)) return;
      auto& [motion, best] = loose[body];
      for (int axis = 0; axis < 3; ++axis) {
        const RigidMotion row = rigid_row(point, axis);
        const double way =
            std::abs(std::inner_product(row.begin(), row.end(), motion.begin(), 0.0));
        if (way > best.value) best = {node, axis, way};
      }
    });
    for (const auto& [body, found] : loose) {
      const NodalValue& pin = pins.emplace_back(found.second.node, found.second.axis, 0.0);
      restraints[body].hold(bodies.find(pin.node)->second, pin.axis);
    }
  }
  return pins;
}

LoadCase scaled(const LoadCase& load, double factor) {
  const auto times = [factor](const auto& value_at) {
    return [=](const Index3& node) { return factor * value_at(node); };
  };
  LoadCase result{load.fixed, times(load.displacement)};
  if (load.force) result.force = times(load.force);
  return result;
}

}  // namespace voxphys::physics::bone
