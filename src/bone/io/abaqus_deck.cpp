#include "bone/io/abaqus_deck.hpp"

#include <fmt/compile.h>

#include <cmath>
#include <numeric>

#include "bone/model/cell_table.hpp"
#include "bone/model/given_load.hpp"
#include "io/file/file.hpp"
#include "voxphys/version.hpp"

namespace voxphys::physics::bone {
namespace {

/// The largest number that Abaqus lets a node have.
constexpr std::int64_t kMaxNodeNumber = 999999999;

/// Numbers have 12 digits, since CalculiX reads only 20 characters of each.
class DeckWriter {
 public:
  DeckWriter(const Path& path, const Model& model, Monitor& monitor)
      : file_(path), model_(model), monitor_(monitor), nodes_(model.bone, MortonOrder::kCorners) {
    if (nodes_.size() > kMaxNodeNumber) {
      refuse(path, "cannot hold {} nodes: Abaqus takes {}", nodes_.size(), kMaxNodeNumber);
    }
  }

  DeckCounts write(const LoadCase& load, const Platens* platens) {
    const CellTable cells = tabulate(model_);
    line("*HEADING\nVoxel model from voxphys {}, in mm, N and MPa", version());
    add_mesh(cells.order);
    const std::int64_t materials = add_materials(cells);
    std::vector<const char*> sets;
    const auto add_set = [&](const char* name, const auto& has) {
      if (add_node_set(name, has)) sets.push_back(name);
    };
    if (platens != nullptr) {
      add_set("BOTTOM", [&](const Index3& n) { return platens->end_of(n) == Platens::kBottom; });
      add_set("TOP", [&](const Index3& n) { return platens->end_of(n) == Platens::kTop; });
    } else {
      add_set("HELD", [&](const Index3& node) { return load.fixed(node) != Vector3{}; });
    }
    line("*STEP\n*STATIC");
    const std::int64_t pins = add_supports(load);
    if (load.force) add_forces(load);
    for (const char* name : sets) line("*NODE PRINT, NSET={}, TOTALS=YES\nRF", name);
    line("*NODE FILE\nU, RF\n*EL FILE\nS, E\n*END STEP");
    flush();
    file_.commit();
    return {nodes_.size(), cells.order.size(), materials, pins};
  }

 private:
  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Values>(values)...);
    end_line();
  }

  void end_line() {
    text_.push_back('\n');
    if (text_.size() > 1 << 20) flush();
  }

  void flush() {
    monitor_.check();
    file_.write_text({text_.data(), text_.size()});
    text_.clear();
  }

  /// On one line. These are nearly all of a deck, so they skip the parsing of a format.
  void add_line(std::span<const std::int64_t> numbers) {
    for (const std::int64_t number : numbers)
      fmt::format_to(fmt::appender(text_), FMT_COMPILE("{}, "), number);
    text_.resize(text_.size() - 2);
    end_line();
  }

  void add_numbers(std::span<const std::int64_t> numbers) {
    constexpr std::size_t kPerLine = 8;
    for (std::size_t at = 0; at < numbers.size(); at += kPerLine) {
      add_line(numbers.subspan(at, std::min(kPerLine, numbers.size() - at)));
    }
  }

  void add_mesh(const MortonOrder& cells) {
    std::array<std::vector<std::string>, 3> places;
    for (int axis = 0; axis < 3; ++axis) {
      for (std::int64_t i = 0; i <= model_.bone.shape()[axis]; ++i) {
        places[axis].push_back(fmt::format(", {:.12g}", i * model_.voxel_size[axis]));
      }
    }
    line("*NODE, NSET=ALL_NODES");
    nodes_.visit(0, nodes_.size(), [&](std::int64_t node, const Index3& at) {
      fmt::format_to(fmt::appender(text_), FMT_COMPILE("{}"), node + 1);
      for (int axis = 0; axis < 3; ++axis) text_.append(places[axis][at[axis]]);
      end_line();
    });
    line("*ELEMENT, TYPE=C3D8, ELSET=ALL_ELEMENTS");
    cells.visit(0, cells.size(), [&](std::int64_t cell, const Index3& voxel) {
      std::array<std::int64_t, 9> numbers{cell};
      std::ranges::copy(corner_numbers(nodes_, voxel), numbers.begin() + 1);
      for (std::int64_t& number : numbers) ++number;
      add_line(numbers);
    });
  }

  /// A set, a material and a section for each pair of a modulus and a kind.
  std::int64_t add_materials(const CellTable& cells) {
    const auto material_of = [&](std::int64_t number) {
      const int kind = cells.materials.empty() ? 0 : cells.materials[number - 1];
      return std::pair(kind, cells.moduli[number - 1]);
    };
    std::vector<std::int64_t> numbers(cells.order.size());
    std::iota(numbers.begin(), numbers.end(), 1);
    std::ranges::stable_sort(numbers, {}, material_of);
    line("*ORIENTATION, NAME=SCAN\n1., 0., 0., 0., 1., 0.");
    std::int64_t count = 0;
    for (auto first = numbers.begin(); first != numbers.end();) {
      const auto material = material_of(*first);
      const auto end = std::ranges::upper_bound(first, numbers.end(), material, {}, material_of);
      line("*ELSET, ELSET=SET_{}", ++count);
      add_numbers({first, end});
      line("*MATERIAL, NAME=MATERIAL_{}", count);
      const bool has_axes = add_elastic(model_.materials[material.first].scaled(material.second));
      line("*SOLID SECTION, ELSET=SET_{0}, MATERIAL=MATERIAL_{0}{1}", count,
           has_axes ? ", ORIENTATION=SCAN" : "");
      first = end;
    }
    return count;
  }

  /// Returns whether the material is orthotropic.
  bool add_elastic(const Elasticity& material) {
    const auto& [normal, shear, modulus] = material;
    const double lambda = normal[0][1];
    const double mu = shear[0];
    double deviation = 0;
    for (int i = 0; i < 3; ++i) {
      deviation += std::abs(normal[i][i] - lambda - 2 * mu) +
                   std::abs(normal[i][(i + 1) % 3] - lambda) + std::abs(shear[i] - mu);
    }
    if (deviation <= 1e-12 * normal[0][0]) {
      line("*ELASTIC\n{:.9g}, {:.12g}", modulus, lambda / (2 * (lambda + mu)));
      return false;
    }
    const std::array first_line{normal[0][0], normal[0][1], normal[1][1], normal[0][2],
                                normal[1][2], normal[2][2], shear[2],     shear[1]};
    line("*ELASTIC, TYPE=ORTHO\n{:.12g}\n{:.12g}", fmt::join(first_line, ", "), shear[0]);
    return true;
  }

  /// Returns false for an empty set, and leaves it out.
  bool add_node_set(const char* name, const std::function<bool(const Index3&)>& has) {
    std::vector<std::int64_t> numbers;
    nodes_.visit(0, nodes_.size(), [&](std::int64_t node, const Index3& position) {
      if (has(position)) numbers.push_back(node + 1);
    });
    if (numbers.empty()) return false;
    line("*NSET, NSET={}", name);
    add_numbers(numbers);
    return true;
  }

  std::int64_t add_supports(const LoadCase& load) {
    line("*BOUNDARY");
    nodes_.visit(0, nodes_.size(), [&](std::int64_t node, const Index3& position) {
      const Vector3 fixed = load.fixed(position);
      for (int axis = 0; axis < 3; ++axis) {
        if (fixed[axis] == 0) continue;
        line("{0}, {1}, {1}, {2:.12g}", node + 1, axis + 1,
             load.displacement(position)[axis] + 0.0);
      }
    });
    const std::vector<NodalValue> pins = pins_for(model_, load);
    if (!pins.empty()) line("** These only stop rigid motion, and take no reaction.");
    for (const NodalValue& pin : pins) line("{0}, {1}, {1}, 0", nodes_[pin.node] + 1, pin.axis + 1);
    return std::ssize(pins);
  }

  void add_forces(const LoadCase& load) {
    line("*CLOAD");
    nodes_.visit(0, nodes_.size(), [&](std::int64_t node, const Index3& position) {
      const Vector3 force = load.force(position);
      for (int axis = 0; axis < 3; ++axis) {
        if (force[axis] != 0) line("{}, {}, {:.12g}", node + 1, axis + 1, force[axis]);
      }
    });
  }

  OutputFile file_;
  const Model& model_;
  Monitor& monitor_;
  MortonOrder nodes_;
  fmt::memory_buffer text_;
};

}  // namespace

DeckCounts write_abaqus_deck(const Path& path, const Model& model, const LoadCase& load,
                             const Platens* platens, Monitor& monitor) {
  return DeckWriter(path, model, monitor).write(load, platens);
}

}  // namespace voxphys::physics::bone
