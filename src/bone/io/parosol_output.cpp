#include "bone/io/parosol_output.hpp"

#include <cmath>
#include <numbers>

#include "bone/elastic/invariants.hpp"

namespace voxphys::physics::bone {
namespace {

using Rows = Hdf5Update::Rows;

/// The weight of the trace in parosol-py's Drucker-Prager measures.
constexpr double kPressureWeight = 0.02673;

double drucker_prager(const SymmetricTensor& t) {
  return root_j2(t) + kPressureWeight * first_invariant(t);
}

/// Brings a value for each of the ranks' cells or nodes to the first rank, in the file's order.
class Collector {
 public:
  /// `numbers` has the file's number for each of this rank's items, or -1.
  Collector(std::vector<std::int64_t> numbers, std::int64_t total, Communicator& ranks)
      : ranks_(ranks), total_(total), numbers_(to_root(std::move(numbers))) {}

  template <class T>
  std::shared_ptr<Array<T>> collect(const Array<T>& values, std::int64_t width) const {
    const auto parts =
        to_root(ranks_.is_root() ? std::vector<T>{} : std::vector<T>(values.begin(), values.end()));
    auto all = std::make_shared<Array<T>>(ranks_.is_root() ? width * total_ : 0, T{});
    for (std::size_t rank = 0; rank < parts.size(); ++rank) {
      const T* part = rank == 0 ? values.data() : parts[rank].data();
      parallel_each(std::ssize(numbers_[rank]), [&](std::int64_t i) {
        const std::int64_t number = numbers_[rank][i];
        if (number >= 0) std::copy_n(part + width * i, width, all->data() + width * number);
      });
    }
    return all;
  }

 private:
  template <class T>
  std::vector<std::vector<T>> to_root(std::vector<T> values) const {
    std::vector<std::vector<T>> outgoing(ranks_.size());
    outgoing[0] = std::move(values);
    return ranks_.all_to_all(std::move(outgoing));
  }

  Communicator& ranks_;
  std::int64_t total_;
  std::vector<std::vector<std::int64_t>> numbers_;
};

Collector collector_of(Analysis& analysis, const MortonOrder& order, bool of_nodes) {
  const VoxelGrid& grid = analysis.grid();
  std::vector<std::int64_t> numbers(of_nodes ? grid.level.node_count() : grid.level.cell_count(),
                                    -1);
  const auto number = [&](std::uint32_t item, const Index3& place) {
    numbers[item] = order[place];
  };
  parallel_for(grid.level.tile_count(), [&](std::uint32_t tile) {
    of_nodes ? grid.visit_owned_nodes(tile, number) : grid.visit_cells(tile, number);
  });
  return {std::move(numbers), order.size(), analysis.ranks()};
}

/// The tables of a file. Each is computed when its turn to be written comes.
class ParosolTables {
 public:
  ParosolTables(const CellTable& cells, const MortonOrder& nodes, Analysis& analysis)
      : cells_(cells),
        nodes_(nodes),
        analysis_(analysis),
        cell_values_(collector_of(analysis, cells.order, false)),
        node_values_(collector_of(analysis, nodes, true)) {}

  void add_mesh(Hdf5Type real, Hdf5Type index, std::int64_t first_node, const char* moduli,
                Hdf5Type moduli_type) {
    add_by_place("Coordinates", real, nodes_, 3, [this](const Index3& node, double* row) {
      for (int i = 0; i < 3; ++i) row[i] = node[i] * analysis_.model().voxel_size[i];
    });
    add_by_place("Elements", index, cells_.order, 8, [=, this](const Index3& voxel, double* row) {
      for (const std::int64_t node : corner_numbers(nodes_, voxel)) *row++ = first_node + node;
    });
    const double ceiling = moduli_type == Hdf5Type::kInt32 ? INT32_MAX : HUGE_VAL;
    add_by_place(moduli, moduli_type, cells_.order, 1, [=, this](const Index3& voxel, double* row) {
      *row = std::min<double>(ceiling, cells_.moduli[cells_.order[voxel]]);
    });
  }

  void add_nodal(const char* name, Array<double> (Analysis::*values)()) {
    add(name, nodes_, 3, [=, this]() -> Rows {
      return [all = node_values_.collect((analysis_.*values)(), 3)](std::int64_t first,
                                                                    std::span<double> rows) {
        std::copy_n(all->begin() + 3 * first, rows.size(), rows.begin());
      };
    });
  }

  /// A column for each of these quantities of bone/elastic/quantity.h.
  void add_quantities(const std::string& name, const std::vector<std::uint32_t>& quantities) {
    add(name, cells_.order, std::ssize(quantities), [=, this]() -> Rows {
      return [columns = collect(quantities)](std::int64_t first, std::span<double> rows) {
        for (auto value = rows.begin(); value != rows.end(); ++first) {
          for (const auto& column : columns) *value++ = (*column)[first];
        }
      };
    });
  }

  /// `tensor` is kStrain or kStress.
  void add_invariant(const std::string& name, std::uint32_t tensor,
                     const std::function<double(const SymmetricTensor&)>& invariant) {
    add(name, cells_.order, 1, [=, this]() -> Rows {
      const auto columns =
          collect({tensor, tensor + 1, tensor + 2, tensor + 3, tensor + 4, tensor + 5});
      return [=](std::int64_t cell, std::span<double> rows) {
        for (double& value : rows) {
          SymmetricTensor t{};
          for (int i = 0; i < 6; ++i) t[i] = (*columns[i])[cell];
          for (int i = 3; i < 6 && tensor == kStrain; ++i) t[i] /= 2;
          value = invariant(t);
          ++cell;
        }
      };
    });
  }

  void write(Hdf5Update* file, Monitor& monitor) {
    if (file != nullptr) file->start(tables_);
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      monitor.step("writing", 1.0 * table / tables_.size());
      const Rows rows = makers_[table]();
      if (file != nullptr) file->write(table, rows);
    }
    if (file != nullptr) file->commit();
  }

 private:
  using Columns = std::vector<std::shared_ptr<Array<float>>>;

  void add(const std::string& name, const MortonOrder& order, std::int64_t columns,
           std::function<Rows()> maker) {
    tables_.push_back({"Solution", name, Hdf5Type::kFloat64, order.size(), columns});
    makers_.push_back(std::move(maker));
  }

  void add_by_place(const char* name, Hdf5Type type, const MortonOrder& order, std::int64_t columns,
                    const std::function<void(const Index3&, double*)>& fill) {
    tables_.push_back({"Mesh", name, type, order.size(), columns});
    const Rows rows = [=, &order](std::int64_t first, std::span<double> values) {
      order.visit(first, first + std::ssize(values) / columns,
                  [&](std::int64_t number, const Index3& place) {
                    fill(place, &values[columns * (number - first)]);
                  });
    };
    makers_.emplace_back([rows] { return Rows(rows); });
  }

  /// Keeps the last columns, since one tensor's invariants follow each other.
  Columns collect(const std::vector<std::uint32_t>& quantities) {
    if (quantities == last_quantities_) return last_columns_;
    last_quantities_ = quantities;
    last_columns_.clear();
    for (const std::uint32_t quantity : quantities) {
      last_columns_.push_back(cell_values_.collect(analysis_.field(quantity), 1));
    }
    return last_columns_;
  }

  const CellTable& cells_;
  const MortonOrder& nodes_;
  Analysis& analysis_;
  Collector cell_values_, node_values_;
  std::vector<Hdf5Table> tables_;
  std::vector<std::function<Rows()>> makers_;
  std::vector<std::uint32_t> last_quantities_;
  Columns last_columns_;
};

/// ParOSol's order of a tensor's components.
constexpr std::array kComponentNames{"xx", "yy", "zz", "xy", "yz", "xz"};

std::vector<std::uint32_t> components_of(std::uint32_t tensor) {
  return {tensor, tensor + 1, tensor + 2, tensor + 5, tensor + 3, tensor + 4};
}

void add_scalars(ParosolTables& output, const ParosolFields& fields) {
  const bool all = fields == ParosolFields{};
  if (all || fields.energy_density) output.add_quantities("SED", {kEnergyDensity});
  if (all || fields.effective_strain) output.add_quantities("EFF", {kEffectiveStrain});
  if (all || fields.von_mises) output.add_quantities("VonMises", {kVonMises});
}

void add_tu_wien(ParosolTables& output, std::int64_t nodes) {
  const Hdf5Type index = nodes <= INT32_MAX ? Hdf5Type::kInt32 : Hdf5Type::kInt64;
  output.add_mesh(Hdf5Type::kFloat64, index, 1, "Material IDs", Hdf5Type::kInt32);
  output.add_nodal("Nodal displacements", &Analysis::nodal_displacements);
  output.add_nodal("Nodal forces", &Analysis::nodal_forces);
  add_scalars(output, {});
  output.add_quantities("Element strain", components_of(kStrain));
  output.add_quantities("Element stress", components_of(kStress));
}

void add_parosol_py(ParosolTables& output, const ParosolFields& fields) {
  output.add_mesh(Hdf5Type::kFloat32, Hdf5Type::kInt64, 0, "Emoduli", Hdf5Type::kFloat32);
  output.add_nodal("disp", &Analysis::nodal_displacements);
  output.add_nodal("force", &Analysis::nodal_forces);
  add_scalars(output, fields);
  const auto add_tensor = [&](char letter, std::uint32_t tensor, bool components, bool measure) {
    if (measure) output.add_invariant(fmt::format("DP_{}", letter), tensor, drucker_prager);
    for (int rank = 0; rank < 3 && (fields.strain || fields.stress); ++rank) {
      output.add_invariant(fmt::format("{}{}", letter, rank + 1), tensor,
                           [rank](const SymmetricTensor& t) { return principal_value(t, rank); });
    }
    for (int i = 0; i < 6 && components; ++i) {
      output.add_quantities(fmt::format("{}_{}", letter, kComponentNames[i]),
                            {components_of(tensor)[i]});
    }
  };
  if (fields.volumetric_strain) output.add_invariant("e_vol", kStrain, first_invariant);
  if (fields.deviatoric_strain) {
    output.add_invariant("e_dev", kStrain,
                         [](const SymmetricTensor& t) { return std::numbers::sqrt3 * root_j2(t); });
  }
  add_tensor('e', kStrain, fields.strain, fields.drucker_prager_strain);
  add_tensor('s', kStress, fields.stress, fields.drucker_prager_stress);
}

}  // namespace

void write_parosol_output(ParosolDialect dialect, const ParosolFields& fields,
                          const CellTable& cells, const MortonOrder& nodes, Analysis& analysis,
                          Hdf5Update* file, Monitor& monitor) {
  ParosolTables output(cells, nodes, analysis);
  if (dialect == ParosolDialect::kTuWien) {
    add_tu_wien(output, nodes.size());
  } else {
    add_parosol_py(output, fields);
  }
  output.write(file, monitor);
}

std::vector<std::string> parosol_output_notes(ParosolDialect dialect, const ParosolFields& fields) {
  const bool has_shear =
      fields.strain || fields.stress || fields.deviatoric_strain || fields.drucker_prager_strain;
  if (dialect == ParosolDialect::kTuWien || !has_shear) return {};
  return {
      "e_yz, e_xz, e1 to e3, e_dev and DP_e are those of the strain tensor. parosol-py's "
      "build swaps the first two, and takes twice the shear for the others."};
}

std::string parosol_timing_lines(const ParosolResult& result) {
  return fmt::format(
      "### Timing, averages [s]\n#  Nr of It: {}\n#  Relative residuum: {:.7g}\n"
      "#  Absolute residuum: {:.7g}\n#  MPI Size: {}\n#  Overall:  {:.7g}\n",
      result.iterations, result.residual.relative, result.residual.absolute, result.record.ranks,
      result.record.seconds);
}

}  // namespace voxphys::physics::bone
