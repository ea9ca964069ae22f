// A stored sparse matrix on a device, in sliced ELLPACK. slice.h draws the layout.
#pragma once

#include "device/engine.hpp"
#include "engine/sparse/csr_matrix.hpp"
#include "voxphys/export.hpp"

namespace VOXPHYS_INTERNAL voxphys {

/// The kernels of SlicedMatrix, and of conjugate gradients for one value at a node.
const Program& sparse_program();

/// y = base + weights (b + factor A x). An empty `base` or `b` is zero, and empty `weights` are
/// one. y may be any of them, but not x.
struct SlicedUpdate {
  double factor = 1;
  Buffer b = {};
  Buffer weights = {};
  Buffer base = {};
};

/// Nearby rows are sorted by length where that saves padding, and threads get equal shares of the
/// entries. Results do not depend on the number of threads.
class SlicedMatrix {
 public:
  /// The engine runs sparse_program(). The columns of a row may come in any order, and repeat. Very
  /// long rows are cut into pieces. Nothing is kept of the arguments, nor are they checked.
  SlicedMatrix(Engine& engine, const CsrView<double>& matrix);
  SlicedMatrix(Engine& engine, const CsrView<float>& matrix);
  /// For kernels that walk the rows. Each stays whole, with its columns in the order given, and its
  /// padding repeats its last column. Without `values`, a kernel must set all of values().
  SlicedMatrix(Engine& engine, const CsrPattern& pattern, std::span<const double> values = {});

  Engine& engine() const { return *engine_; }
  std::uint32_t row_count() const { return rows_; }
  /// With the padding.
  std::size_t stored_entries() const { return entries_; }
  /// What a product reads of the matrix.
  std::size_t bytes() const;

  /// y = A x
  void multiply(const Buffer& x, const Buffer& y) const { update({}, x, y); }
  void update(const SlicedUpdate& how, const Buffer& x, const Buffer& y) const;

  const Buffer& values() const { return values_; }
  /// The same pattern with other values, for a matrix whose rows are whole.
  SlicedMatrix with_values(Buffer values) const;
  /// Its values in the order of `pattern`, from which it was made with whole rows.
  Array<double> read_values(const CsrPattern& pattern) const;

  /// Runs a kernel that starts with SLICED_PARAMETERS, of any program on this device and in this
  /// precision.
  template <class... Values>
  void run(Engine& program, std::string_view name, const Values&... values) const {
    program.run(name, groups_, 0,
                program.arguments(rows_, group_slices_, slices_, lane_rows_, columns_, values...));
  }

 private:
  struct Layout;
  struct Pieces;

  template <class T>
  void build(const CsrPattern& pattern, std::span<const T> values, std::uint32_t longest);
  template <class T>
  void cut_long_rows(const CsrPattern& pattern, std::span<const T> values);

  Engine* engine_;
  std::uint32_t rows_;
  std::uint32_t height_ = 0;
  std::uint32_t groups_ = 0;
  std::size_t entries_ = 0;
  Buffer group_slices_, slices_, lane_rows_, columns_, values_;
  std::shared_ptr<const Pieces> pieces_;
};

}  // namespace VOXPHYS_INTERNAL voxphys
