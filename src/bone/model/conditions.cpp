#include "bone/model/conditions.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

#include "bone/elastic/rigid_motion.hpp"
#include "engine/grid/morton.hpp"
#include "image/vector3.hpp"

namespace voxphys::physics::bone {
namespace {

/// Two displacements that differ by less than this share are one value, written in two units.
constexpr double kSameDisplacement = 1e-12;

struct Body {
  Restraint restraint;
  /// The work of the forces in each rigid motion, and the sum of their magnitudes.
  RigidMotion work{};
  double load = 0;
};

std::string place_of(const Piece& piece) {
  const auto& [low, high] = piece.box;
  return fmt::format("{} voxels at x {}-{}, y {}-{}, z {}-{}", piece.voxels, low[0], high[0] - 1,
                     low[1], high[1] - 1, low[2], high[2] - 1);
}

/// The pieces that have a support or a force.
std::map<std::uint32_t, Body> find_bodies(const Model& model, const Components& components,
                                          const Conditions& conditions) {
  std::map<std::uint32_t, Body> bodies;
  const auto visit_pieces = [&](const Index3& node, const auto& visit) {
    bool found = false;
    // Eight voxels around a node are of one piece.
    const int corners = model.bone.count_around(node) == 8 ? 1 : 8;
    for (int c = 0; c < corners; ++c) {
      const Index3 voxel{node[0] - (c & 1), node[1] - (c >> 1 & 1), node[2] - (c >> 2)};
      if (!model.bone.has(voxel)) continue;
      const std::uint32_t piece = components.piece_at(voxel);
      const Vector3 position{1.0 * node[0], 1.0 * node[1], 1.0 * node[2]};
      found = true;
      visit(piece, body_point(components.pieces()[piece].box, model.voxel_size, position));
    }
    return found;
  };
  conditions.visit_displacements([&](const NodalValue& each) {
    visit_pieces(each.node, [&](std::uint32_t piece, const Vector3& point) {
      bodies[piece].restraint.hold(point, each.axis);
    });
  });
  conditions.visit_forces([&](const NodalValue& each) {
    if (each.value == 0) return;
    // Where pieces meet at the node, the largest takes the force.
    std::uint32_t largest = 0;
    std::int64_t voxels = 0;
    RigidMotion row{};
    const bool on_bone = visit_pieces(each.node, [&](std::uint32_t piece, const Vector3& point) {
      if (components.pieces()[piece].voxels > voxels) {
        voxels = components.pieces()[largest = piece].voxels;
        row = rigid_row(point, each.axis);
      }
    });
    if (!on_bone) {
      throw InputError("a force acts at the node {}, {}, {}, where there is no bone", each.node[0],
                       each.node[1], each.node[2]);
    }
    Body& body = bodies[largest];
    for (int i = 0; i < 6; ++i) body.work[i] += each.value * row[i];
    body.load += std::abs(each.value);
  });
  return bodies;
}

void visit_values(const std::vector<NodalValue>& listed, const std::vector<Support>& regions,
                  const std::function<void(const NodalValue&)>& visit) {
  for (const NodalValue& each : listed) visit(each);
  for (const Support& region : regions) {
    region.nodes->visit([&](const Index3& node) {
      const double share = region.nodes->share(node);
      for (int axis = 0; axis < 3; ++axis) {
        if (const auto value = region.values[axis]) visit({node, axis, share * *value});
      }
    });
  }
}

/// Answers what the conditions do to any node.
class NodeTable {
 public:
  /// `fixed` is not zero in the directions that are held.
  struct Hold {
    Vector3 fixed, displacement;
  };

  explicit NodeTable(const Conditions& conditions)
      : supports_(conditions.supports), loads_(conditions.loads) {
    Index3 shape{1, 1, 1};
    const auto lists = {&conditions.displacements, &conditions.forces};
    for (const auto* list : lists) {
      for (const NodalValue& each : *list) {
        for (int axis = 0; axis < 3; ++axis)
          shape[axis] = std::max(shape[axis], each.node[axis] + 1);
      }
    }
    is_listed_ = Mask(shape);
    const auto entry = [&](const Index3& node) -> Entry& {
      is_listed_.set(node[0], node[1], node[2]);
      return listed_[morton_key(node)];
    };
    for (const auto& [node, axis, value] : conditions.displacements) {
      Hold& hold = entry(node).hold;
      hold.fixed[axis] = 1;
      hold.displacement[axis] = value;
    }
    for (const auto& [node, axis, value] : conditions.forces) entry(node).force[axis] += value;
  }

  /// Where supports disagree, the last counts.
  Hold hold(const Index3& node) const {
    Hold hold = listed(node).hold;
    supports_.visit_at(node, [&](std::uint32_t /*number*/, const Support& support) {
      for (int axis = 0; axis < 3; ++axis) {
        if (const auto value = support.values[axis]) {
          hold.fixed[axis] = 1;
          hold.displacement[axis] = *value;
        }
      }
    });
    return hold;
  }

  Vector3 force(const Index3& node) const {
    Vector3 force = listed(node).force;
    loads_.visit_at(node, [&](std::uint32_t /*number*/, const Support& load) {
      const auto& [x, y, z] = load.values;
      force =
          force + load.nodes->share(node) * Vector3{x.value_or(0), y.value_or(0), z.value_or(0)};
    });
    return force;
  }

 private:
  struct Entry {
    Hold hold;
    Vector3 force;
  };

  Entry listed(const Index3& node) const {
    return is_listed_.has(node) ? listed_.at(morton_key(node)) : Entry{};
  }

  SupportIndex supports_, loads_;
  /// Most nodes are not listed. One bit tells them so, where the map would miss the cache.
  Mask is_listed_;
  std::unordered_map<std::uint64_t, Entry> listed_;
};

}  // namespace

void Conditions::visit_displacements(const std::function<void(const NodalValue&)>& visit) const {
  visit_values(displacements, supports, visit);
}

void Conditions::visit_forces(const std::function<void(const NodalValue&)>& visit) const {
  visit_values(forces, loads, visit);
}

Specimen keep_supported(Model& model, const Conditions& conditions, Keep keep, Contact contact) {
  const Components components(model.bone, contact);
  const std::vector<Piece>& pieces = components.pieces();
  if (pieces.empty()) throw InputError("the scan holds no bone");
  std::vector<bool> kept(pieces.size());
  Specimen specimen;
  for (const auto& [piece, body] : find_bodies(model, components, conditions)) {
    for (const RigidMotion& motion : body.restraint.free_motions()) {
      const double work = std::inner_product(motion.begin(), motion.end(), body.work.begin(), 0.0);
      if (std::abs(work) <= 1e-6 * body.load) continue;
      throw InputError("the supports leave a loaded piece ({}) free to move. Add supports.",
                       place_of(pieces[piece]));
    }
    kept[piece] = true;
    specimen.box.include(pieces[piece].box);
    specimen.voxels += pieces[piece].voxels;
    ++specimen.pieces;
  }
  if (specimen.pieces == 0) throw InputError("no support or load touches the bone");
  const std::int64_t total = model.bone.count();
  for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
    if (kept[piece] || keep == Keep::kLargest ||
        pieces[piece].voxels <= kLargestDroppedShare * total)
      continue;
    throw InputError("a piece of {} has no support or load. Give `keep` largest to drop it.",
                     place_of(pieces[piece]));
  }
  components.keep(kept, model.bone);
  specimen.dropped_voxels = total - specimen.voxels;
  specimen.dropped_pieces = std::ssize(pieces) - specimen.pieces;
  model.box = specimen.box;
  return specimen;
}

LoadCase load_case(const Conditions& conditions) {
  const auto table = std::make_shared<const NodeTable>(conditions);
  bool loaded = false;
  conditions.visit_displacements([&](const NodalValue& each) {
    const double last = table->hold(each.node).displacement[each.axis];
    if (std::abs(last - each.value) > kSameDisplacement * std::abs(last)) {
      throw InputError("supports move the node {}, {}, {} by both {} and {} mm along {}",
                       each.node[0], each.node[1], each.node[2], each.value, last,
                       "xyz"[each.axis]);
    }
    loaded = loaded || each.value != 0;
  });
  conditions.visit_forces([&](const NodalValue& each) { loaded = loaded || each.value != 0; });
  if (!loaded) throw InputError("there is no load: all displacements and forces are zero");
  LoadCase load{[table](const Index3& node) { return table->hold(node).fixed; },
                [table](const Index3& node) { return table->hold(node).displacement; }};
  if (!conditions.forces.empty() || !conditions.loads.empty()) {
    load.force = [table](const Index3& node) { return table->force(node); };
  }
  return load;
}

}  // namespace voxphys::physics::bone
