#include "perf/io/matrix_pattern.hpp"

#include <algorithm>
#include <memory>

#include "voxphys/kernels.hpp"

namespace voxphys::perf {

SparsePattern read_pattern(const std::string& path, Monitor& monitor) {
  const auto matrix =
      std::make_shared<const CsrMatrix<double>>(MatrixMarketFile(path, &monitor).csr<double>());
  if (matrix->values.empty()) throw InputError("{} has no entries", path);
  return {matrix->rows, matrix->columns, std::ssize(matrix->values),
          [matrix, sorted = std::vector<std::int32_t>()](std::int64_t row) mutable {
            sorted.assign(matrix->indices.begin() + matrix->starts[row],
                          matrix->indices.begin() + matrix->starts[row + 1]);
            std::ranges::sort(sorted);
            return std::span<const std::int32_t>(sorted);
          }};
}

}  // namespace voxphys::perf
