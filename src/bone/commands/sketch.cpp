#include "bone/commands/sketch.hpp"

#include <set>

#include "image/vector3.hpp"

namespace voxphys::physics::bone {
namespace {

class Sketcher {
 public:
  Sketcher(const Model& model, double factor) : model_(model), factor_(factor) {}

  /// A patch on each face that the test holds, with arrows on a ring of its nodes.
  void add_test(const Loading& loading) {
    const bool holds_sides =
        loading.test == Test::kConfined || loading.test == Test::kSymmetricShear;
    const LoadCase& load = loading.mechanics.load;
    for (int axis = 0; axis < 3; ++axis) {
      if (axis != loading.axis && !holds_sides) continue;
      const bool may_move = (axis == loading.axis) != (loading.test == Test::kSymmetricShear);
      for (const std::int64_t level : {model_.box.low[axis], model_.box.high[axis]}) {
        Box face = model_.box;
        face.low[axis] = face.high[axis] = level;
        const std::size_t arrows = sketch_.arrows.size();
        if (may_move) add_ring(face, axis, load);
        add_patch(face, sketch_.arrows.size() > arrows ? kRed : kBlue);
        if (!holds_sides) widen(sketch_.patches.back());
      }
    }
  }

  /// A patch around the nodes, with an arrow for the mean of their values.
  void add_nodes(const std::vector<NodalValue>& values, bool are_forces) {
    Box nodes;
    Vector3 way{};
    for (const NodalValue& each : values) {
      nodes.include({each.node, each.node});
      way[each.axis] += each.value;
    }
    if (values.empty()) return;
    const bool moves = std::ranges::any_of(values, [](auto& each) { return each.value != 0; });
    const Rgb colour = are_forces ? kForce : moves ? kRed : kBlue;
    add_patch(nodes, colour);
    if (way == Vector3{}) return;
    sketch_.arrows.push_back(
        {0.5 * (point(nodes.low) + point(nodes.high)), normalised(way), colour});
  }

  void add_support(const Support& support, bool is_load) {
    const auto& [low, high] = support.nodes->bounds();
    std::vector<NodalValue> corners;
    for (int axis = 0; axis < 3; ++axis) {
      if (const auto value = support.values[axis]) {
        corners.insert(corners.end(), {{low, axis, *value}, {high, axis, *value}});
      }
    }
    add_nodes(corners, is_load);
  }

  /// A file's supports come in one list. They are shown as the nodes that move, and the rest.
  void add_conditions(const Conditions& conditions) {
    std::set<Index3> moving;
    for (const NodalValue& each : conditions.displacements) {
      if (each.value != 0) moving.insert(each.node);
    }
    std::array<std::vector<NodalValue>, 2> parts;
    for (const NodalValue& each : conditions.displacements) {
      parts[moving.count(each.node)].push_back(each);
    }
    for (const auto& part : parts) add_nodes(part, false);
    add_nodes(conditions.forces, true);
  }

  Sketch finish() {
    double longest = 0;
    for (const Sketch::Arrow& arrow : sketch_.arrows)
      longest = std::max(longest, length(arrow.way));
    for (Sketch::Arrow& arrow : sketch_.arrows) arrow.way = (1 / longest) * arrow.way;
    std::erase_if(sketch_.arrows,
                  [](const auto& arrow) { return length(arrow.way) < kShortestArrow; });
    for (const auto& entry : {std::pair(kBlue, "held"), {kRed, "moved"}, {kForce, "force"}}) {
      if (std::ranges::count(sketch_.patches, entry.first, &Sketch::Patch::colour) == 0) continue;
      sketch_.legend.emplace_back(entry);
    }
    return sketch_;
  }

 private:
  static constexpr double kShortestArrow = 0.15;
  static constexpr Rgb kForce{120, 52, 160};

  Vector3 point(const Index3& node) const {
    Vector3 point{};
    for (int axis = 0; axis < 3; ++axis) {
      const Box& box = model_.box;
      point[axis] = model_.voxel_size[axis] *
                    (std::clamp(node[axis], box.low[axis], box.high[axis]) - box.low[axis]);
    }
    return point;
  }

  void add_patch(const Box& nodes, const Rgb& colour) {
    sketch_.patches.push_back({point(nodes.low), point(nodes.high), colour});
  }

  /// So that a platen shows under a bone that fills its box.
  static void widen(Sketch::Patch& patch) {
    const Vector3 overhang = 0.035 * (patch.high - patch.low);
    patch.low = patch.low - overhang;
    patch.high = patch.high + overhang;
  }

  void add_ring(const Box& face, int axis, const LoadCase& load) {
    for (int i = 0; i < 9; ++i) {
      Index3 node = face.low;
      for (const auto& [along, third] :
           {std::pair((axis + 1) % 3, i % 3), {(axis + 2) % 3, i / 3}}) {
        node[along] += std::llround(face.extent(along) * (0.15 + 0.35 * third));
      }
      const Vector3 way = factor_ * load.displacement(node);
      if (i != 4 && way != Vector3{}) sketch_.arrows.push_back({point(node), way, kRed});
    }
  }

  const Model& model_;
  double factor_;
  Sketch sketch_;
};

}  // namespace

Sketch sketch_of(const Loading& loading, const ScanModel& scan, double factor) {
  Sketcher sketcher(scan.model, factor);
  if (loading.test != Test::kCustom) {
    sketcher.add_test(loading);
  } else if (scan.conditions) {
    sketcher.add_conditions(*scan.conditions);
  }
  for (const Support& support : loading.supports) sketcher.add_support(support, false);
  for (const Support& load : loading.loads) sketcher.add_support(load, true);
  return sketcher.finish();
}

std::string conditions_of(Test test) {
  switch (test) {
    case Test::kAxial:
      return "The bottom is fixed, and the top moves along the axis. Neither end slides.";
    case Test::kUniaxial:
      return "The top moves along the axis. Both ends slide freely on their platens.";
    case Test::kConfined:
      return "The top moves along the axis. Neither end slides, and the sides cannot bulge.";
    case Test::kShear:
      return "The bottom is fixed, and the top moves sideways at a constant height.";
    case Test::kSymmetricShear:
      return "The four sides are sheared, and no face moves along the axis.";
    case Test::kBending:
      return "The ends tilt in opposite senses, each by half the angle, and do not slide.";
    case Test::kTorsion:
      return "The bottom is fixed, and the top turns about the axis at a constant height.";
    case Test::kFreeTop:
      return "The bottom is fixed. The top moves along the axis, and slides freely.";
    case Test::kSidewaysFall:
      return "The top moves along the axis, and both ends slide freely. The cut end of the shaft "
             "is held across the axis.";
    case Test::kCustom:
      break;
  }
  return "The supports and loads are the user's own. A box encloses the nodes of each.";
}

}  // namespace voxphys::physics::bone
