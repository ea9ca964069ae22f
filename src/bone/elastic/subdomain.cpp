#include "bone/elastic/subdomain.hpp"

#include <algorithm>
#include <map>

#include "engine/tiles/cell_rows.hpp"

namespace voxphys::physics::bone {
namespace {

/// An unknown is coupled to the three directions of 27 nodes.
constexpr int kCouplings = 81;
/// A piece that hangs by an edge is free to turn. This share on top of the diagonal keeps the
/// matrix definite, and lies far below the stiffness of a sliver.
constexpr double kDiagonalShift = 1e-9;
/// Copying so many nodes in vain costs less than another transfer.
constexpr std::uint32_t kMaxGap = 256;

}  // namespace

NodeMarks with_neighbours(const Level& level, const NodeMarks& marks) {
  NodeMarks grown(marks.size());
  visit_cell_rows(level, 1, [&](const auto& corners, double) {
    if (std::ranges::none_of(corners, [&](auto node) { return marks[node] != 0; })) return;
    for (const auto node : corners) grown[node] = 1;
  });
  return grown;
}

template <class Visitor>
void Subdomain::visit_runs(const Visitor& visit) const {
  for (std::size_t begin = 0, end = 1; begin < nodes_.size(); begin = end++) {
    while (end < nodes_.size() && nodes_[end] - nodes_[end - 1] <= kMaxGap) ++end;
    visit(begin, end);
  }
}

Subdomain::Subdomain(const TileOperator& matrix, const CellMaterials& materials, NodeMarks marks,
                     const Vector& free)
    : engine_(matrix.engine()), marks_(std::move(marks)) {
  const NodeMarks reached = with_neighbours(matrix.level(), marks_);
  for (std::uint32_t node = 0; node < reached.size(); ++node) {
    if (reached[node] != 0) nodes_.push_back(node);
  }
  const Eigen::VectorXd moves = gather(free);
  column_of_.assign(moves.size(), -1);
  for (int value = 0; value < moves.size(); ++value) {
    if (marks_[nodes_[value / 3]] == 0 || moves[value] == 0) continue;
    column_of_[value] = static_cast<int>(unknowns_.size());
    unknowns_.push_back(value);
  }
  if (!unknowns_.empty()) assemble(matrix.level(), materials);
}

void Subdomain::assemble(const Level& level, const CellMaterials& materials) {
  columns_.resize(std::ssize(column_of_), std::ssize(unknowns_));
  columns_.reserve(Eigen::VectorXi::Constant(columns_.cols(), kCouplings));
  std::map<std::size_t, std::vector<double>> entries_of_kind;
  std::size_t next_cell = 0;
  visit_cell_rows(level, 1, [&](const auto& corners, double scale) {
    const std::size_t cell = next_cell++;
    if (std::ranges::none_of(corners, [&](auto node) { return marks_[node] != 0; })) return;
    const std::size_t kind = level.kinds.empty() ? 0 : level.kinds[cell];
    std::vector<double>& entries = entries_of_kind[kind];
    if (entries.empty()) entries = cell_matrix(materials.kinds[kind], materials.sides).entries;
    std::array<std::ptrdiff_t, 24> rows{};
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto found = std::lower_bound(nodes_.begin(), nodes_.end(), corners[i / 3]);
      rows[i] = 3 * (found - nodes_.begin()) + static_cast<std::ptrdiff_t>(i % 3);
    }
    for (std::size_t j = 0; j < rows.size(); ++j) {
      const int column = column_of_[rows[j]];
      for (std::size_t i = 0; column >= 0 && i < rows.size(); ++i) {
        columns_.coeffRef(rows[i], column) += scale * entries[j * rows.size() + i];
      }
    }
  });
  columns_.makeCompressed();
}

bool Subdomain::factorise(double max_work) {
  if (unknowns_.empty()) return false;
  Sparse lower(columns_.cols(), columns_.cols());
  for (int column = 0; column < columns_.cols(); ++column) {
    lower.startVec(column);
    for (Sparse::InnerIterator entry(columns_, column); entry; ++entry) {
      const int row = column_of_[entry.row()];
      if (row >= column) lower.insertBack(row, column) = entry.value();
    }
  }
  lower.finalize();
  factors_.setShift(0, 1 + kDiagonalShift);
  factors_.analyzePattern(lower);
  if (factors_.work() > max_work) return false;
  factors_.factorize(lower);
  return factors_.info() == Eigen::Success;
}

Eigen::VectorXd Subdomain::gather(const Vector& vector) const {
  Eigen::VectorXd values(3 * std::ssize(nodes_));
  visit_runs([&](std::size_t begin, std::size_t end) {
    const std::size_t first = nodes_[begin];
    const Array<double> run = engine_.read(vector, 3 * first, 3 * (nodes_[end - 1] + 1 - first));
    for (std::size_t i = begin; i < end; ++i) {
      std::copy_n(&run[3 * (nodes_[i] - first)], 3, values.data() + 3 * i);
    }
  });
  return values;
}

void Subdomain::correct(const Vector& r, const Vector& z) const {
  Eigen::VectorXd values = gather(z);
  const Eigen::VectorXd unbalanced = gather(r)(unknowns_) - columns_.transpose() * values;
  const Eigen::VectorXd change = factors_.solve(unbalanced);
  values(unknowns_) += change;
  visit_runs([&](std::size_t begin, std::size_t end) {
    const std::size_t first = nodes_[begin];
    Array<double> run = engine_.read(z, 3 * first, 3 * (nodes_[end - 1] + 1 - first));
    for (std::size_t i = begin; i < end; ++i) {
      std::copy_n(values.data() + 3 * i, 3, &run[3 * (nodes_[i] - first)]);
    }
    engine_.write(z, 3 * first, run);
  });
}

}  // namespace voxphys::physics::bone
