// Sliced ELLPACK against a plain loop over compressed rows.
#include <cmath>
#include <random>

#include "engine/sparse/sliced_operator.hpp"
#include "kernel_fixture.hpp"

namespace voxphys {
namespace {

using Csr = CsrMatrix<double>;

class Sliced : public testing::TestWithParam<Target> {
 protected:
  Sliced()
      : device_(open_device(std::get<0>(GetParam()))),
        engine_(*device_, sparse_program(), std::get<1>(GetParam())) {}

  double tolerance() const { return engine_.precision() == Precision::kSingle ? 2e-4 : 1e-12; }

  Values random_values(std::size_t count) {
    Values values(count);
    for (double& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(random_);
    return values;
  }

  template <class Length>
  Csr random_matrix(std::uint32_t rows, std::uint32_t columns, const Length& length) {
    Csr matrix{rows, columns, {0}};
    for (std::uint32_t row = 0; row < rows; ++row) {
      for (const double value : random_values(length(row))) {
        matrix.indices.push_back(static_cast<std::int32_t>(random_() % columns));
        matrix.values.push_back(value);
      }
      matrix.starts.push_back(matrix.indices.size());
    }
    return matrix;
  }

  static Csr second_differences(std::uint32_t rows) {
    Csr matrix{rows, rows, {0}};
    for (std::uint32_t row = 0; row < rows; ++row) {
      for (std::uint32_t column = std::max(row, 1U) - 1; column < std::min(row + 2, rows);
           ++column) {
        matrix.indices.push_back(column);
        matrix.values.push_back(column == row ? 2.5 : -1);
      }
      matrix.starts.push_back(matrix.indices.size());
    }
    return matrix;
  }

  static Values product(const Csr& matrix, std::span<const double> x) {
    Values y(matrix.rows);
    for (std::size_t row = 0; row < y.size(); ++row) {
      for (auto k = matrix.starts[row]; k < matrix.starts[row + 1]; ++k) {
        y[row] += matrix.values[k] * x[matrix.indices[k]];
      }
    }
    return y;
  }

  SlicedMatrix expect_update(const Csr& plain) {
    const std::uint32_t rows = plain.rows;
    SlicedMatrix matrix(engine_, plain.view());
    const Values x = random_values(plain.columns), b = random_values(rows);
    const Values weights = random_values(rows), base = random_values(rows);
    const Buffer y = engine_.upload(base);
    matrix.update({-0.5, engine_.upload(b), engine_.upload(weights), y}, engine_.upload(x), y);
    const Array<double> found = engine_.read(y, 0, rows);
    const Values expected = product(plain, x);
    for (std::uint32_t i = 0; i < rows; ++i) {
      EXPECT_NEAR(found[i], base[i] + weights[i] * (b[i] - 0.5 * expected[i]), tolerance()) << i;
    }
    return matrix;
  }

  std::unique_ptr<Device> device_;
  Engine engine_;
  std::mt19937 random_{3};
};

TEST_P(Sliced, MultipliesAnyShape) {
  for (const std::uint32_t rows : {1, 7, 33, 2500}) {
    expect_update(random_matrix(rows, 91, [&](std::uint32_t) { return random_() % 20; }));
  }
  expect_update(random_matrix(40, 3, [](std::uint32_t) { return 0; }));
}

TEST_P(Sliced, BandsNeedFewColumns) {
  const SlicedMatrix matrix = expect_update(second_differences(5000));
  EXPECT_LT(matrix.bytes(), 15000 * (engine_.real_bytes() + 2));
}

TEST_P(Sliced, LongRowsPadLittle) {
  const Csr plain =
      random_matrix(3000, 3000, [](std::uint32_t row) { return row % 997 == 5 ? 2000 : 3; });
  EXPECT_LT(expect_update(plain).bytes(), 1.5 * plain.values.size() * (engine_.real_bytes() + 4));
}

TEST_P(Sliced, PaddingIgnoresInfinity) {
  const Csr plain{3, 2, {0, 0, 1, 3}, {1, 0, 1}, {2, 1, 1}};
  const Buffer y = engine_.allocate_reals(3);
  SlicedMatrix(engine_, plain.view()).multiply(engine_.upload(Values{INFINITY, 4}), y);
  EXPECT_EQ(engine_.read(y, 0, 3), (Array<double>{0, 8, INFINITY}));
}

TEST_P(Sliced, ConjugateGradientsSolveForOneValue) {
  constexpr std::uint32_t kRows = 4321;
  const Csr plain = second_differences(kRows);
  Communicator alone;
  SlicedOperator matrix(SlicedMatrix(engine_, plain.view()), alone);
  const Buffer weights = engine_.upload(Values(kRows, 0.4));
  ConjugateGradients solver(matrix, [&](const Vector& r, const Vector& z) {
    engine_.run_each("weigh", kRows, weights, r, z);
  });
  const Values expected = random_values(kRows);
  const Vector x = engine_.upload(random_values(kRows));
  const Vector r = engine_.upload(product(plain, expected));
  solver.start(x, r);
  // The condition number is 9, so each step halves the error.
  for (int step = 0; step < 45; ++step) solver.step(x, r);
  const Array<double> found = engine_.read(x, 0, kRows);
  for (std::uint32_t i = 0; i < kRows; ++i) ASSERT_NEAR(found[i], expected[i], tolerance());
}

INSTANTIATE_TEST_SUITE_P(Devices, Sliced,
                         testing::Combine(testing::ValuesIn(all_devices()),
                                          testing::Values(Precision::kSingle, Precision::kDouble)),
                         target_name);

}  // namespace
}  // namespace voxphys
