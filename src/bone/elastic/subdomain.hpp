// The stiffness matrix of a few nodes, factorised on the host, with all other nodes held.
#pragma once

#include <Eigen/SparseCholesky>

#include "bone/elastic/solver.hpp"

namespace voxphys::physics::bone {

/// Not zero for some of a level's nodes.
using NodeMarks = std::vector<std::uint8_t>;

/// The marked nodes and all that share a cell with one.
NodeMarks with_neighbours(const Level& level, const NodeMarks& marks);

class Subdomain {
 public:
  /// No other rank may have a marked node. `free` is zero in the directions that are held.
  Subdomain(const TileOperator& matrix, const CellMaterials& materials, NodeMarks marks,
            const Vector& free);

  /// It fails if it would take more than so many multiplications.
  bool factorise(double max_work);
  /// Changes z at the marked nodes, so that K z equals r there.
  void correct(const Vector& r, const Vector& z) const;
  const NodeMarks& marks() const { return marks_; }

 private:
  using Sparse = Eigen::SparseMatrix<double>;
  struct Factors : Eigen::SimplicialLLT<Sparse> {
    /// The multiplications of factorize(), which analyzePattern() has found.
    double work() const { return m_nonZerosPerCol.cast<double>().squaredNorm(); }
  };

  void assemble(const Level& level, const CellMaterials& materials);
  /// The three values of each of `nodes_`.
  Eigen::VectorXd gather(const Vector& vector) const;
  /// Calls `visit(begin, end)` for stretches of `nodes_` that lie close together in a vector.
  template <class Visitor>
  void visit_runs(const Visitor& visit) const;

  const Engine& engine_;
  NodeMarks marks_;
  /// The marked nodes and their neighbours, in rising order.
  std::vector<std::uint32_t> nodes_;
  /// The column of each gathered value, or -1 if it is no unknown.
  std::vector<int> column_of_;
  /// The gathered value of each column.
  std::vector<int> unknowns_;
  /// The unknowns' columns of the stiffness matrix, with a row for each gathered value.
  Sparse columns_;
  Factors factors_;
};

}  // namespace voxphys::physics::bone
