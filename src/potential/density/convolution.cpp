#include "potential/density/convolution.hpp"

#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "core/threads.hpp"

namespace voxphys {

const Program& poisson_convolution_program();

namespace physics::potential {
namespace {

template <class Real>
CpuRoutine routine(std::string_view name, const KernelOptions& options) {
  return {poisson_convolution_program(), kPrecisionOf<Real>, name, options};
}

/// An odd number of points keeps a column out of a single set of the cache.
template <class Real>
Index row_reals(Index width) {
  return (parts_of(width, LaneFft<Real>::kLanes) | 1) * LaneFft<Real>::kPoint;
}

/// Each term's factor along an axis at the frequencies (k + 1/4) / length, in rows of `row` values.
std::vector<double> spectra_along(const std::vector<SeparableTerm>& kernel, int axis, Index length,
                                  Index row, const KernelOptions& options) {
  using Fft = LaneFft<double>;
  const Fft fft(4 * length, options);
  const Index terms = std::ssize(kernel);
  std::vector<double> spectra(terms * row);
  Array<double> points;
  Array<double> scratch(fft.scratch_size());
  for (Index first = 0; first < terms; first += Fft::kLanes) {
    const Index lanes = std::min(Fft::kLanes, terms - first);
    points.assign(fft.length() * Fft::kPoint, 0);
    for (Index lane = 0; lane < lanes; ++lane) {
      const Taps& taps = kernel[first + lane].taps[axis];
      for (Index j = 0; j < std::min(length, std::ssize(taps)); ++j) {
        points[j * Fft::kPoint + lane] = (j == 0 ? 1 : 2) * taps[j] / length;
      }
    }
    fft.transform(FftDirection::kForward, {points.data(), length}, {points.data(), fft.length()},
                  scratch.data());
    for (Index i = 0; i < lanes * length; ++i) {
      spectra[(first + i / length) * row + i % length] =
          points[(i % length * 4 + 1) * Fft::kPoint + i / length];
    }
  }
  return spectra;
}

}  // namespace

template <class Real>
Convolution<Real>::Axis::Axis(Index points, const KernelOptions& options)
    : fft(fast_fft_size(points), options) {
  for (Index j = 0; j < points; ++j) {
    const double angle = -std::numbers::pi / 2 * j / fft.length();
    twist.push_back(std::cos(angle));
    twist.push_back(std::sin(angle));
  }
}

template <class Real>
Convolution<Real>::Convolution(const Index3& shape, const std::vector<SeparableTerm>& kernel,
                               const KernelOptions& options)
    : shape_(shape),
      axes_{Axis(shape[0], options), Axis(shape[1], options), Axis(shape[2], options)},
      runs_(parts_of(shape[0], kLanes)),
      row_(row_reals<Real>(shape[0])),
      twist_(routine<Real>("twist_rows", options)),
      untwist_(routine<Real>("untwist_rows", options)),
      twist_density_(routine<Real>("twist_density", options)),
      untwist_potential_(routine<Real>("untwist_potential", options)),
      filter_points_(routine<Real>("filter_points", options)),
      spectrum_(shape[1] * (axes_[2].fft.length() | 1) * row_) {
  fill_table(kernel, options);
}

template <class Real>
double Convolution<Real>::bytes(const Index3& shape) {
  const double x = fast_fft_size(shape[0]);
  const double y = fast_fft_size(shape[1]);
  const double z = fast_fft_size(shape[2]);
  const double rows = shape[1] * (z + 1) + thread_count() * y;
  return sizeof(Real) * (rows * row_reals<Real>(shape[0]) + x * (y + kLanes) * z);
}

template <class Real>
void Convolution<Real>::fill_table(const std::vector<SeparableTerm>& kernel,
                                   const KernelOptions& options) {
  const Index terms = std::ssize(kernel);
  const Index nx = axes_[0].fft.length();
  const Index nz = axes_[2].fft.length();
  const Index blocks = parts_of(axes_[1].fft.length(), kLanes);
  const auto along_x = spectra_along(kernel, 0, nx, parts_of(nx, 8) * 8, options);
  const auto along_y = spectra_along(kernel, 1, axes_[1].fft.length(), blocks * kLanes, options);
  const auto along_z = spectra_along(kernel, 2, nz, nz, options);
  // The kernel's middle value over the number of frequencies, which is the table's mean.
  for (const auto& [weight, taps] : kernel) {
    table_scale_ += std::abs(weight * taps[0][0] * taps[1][0] * taps[2][0]);
  }
  table_scale_ /= static_cast<double>(nx) * axes_[1].fft.length() * nz;
  const CpuRoutine sum_terms = routine<Real>("sum_terms", options);
  table_.resize(nz * blocks * nx * kLanes);
  std::vector<double> squares(nz);
  run_tasks(nz, true, options.monitor, [&](Index kz) {
    std::vector<double> across(terms * kLanes);
    for (Index block = 0; block < blocks; ++block) {
      for (Index term = 0; term < terms; ++term) {
        const double factor = kernel[term].weight / table_scale_ * along_z[term * nz + kz];
        for (Index lane = 0; lane < kLanes; ++lane) {
          across[term * kLanes + lane] = factor * along_y[(term * blocks + block) * kLanes + lane];
        }
      }
      sum_terms(terms, nx, across.data(), along_x.data(),
                &table_[(kz * blocks + block) * nx * kLanes], &squares[kz]);
    }
  });
  table_size_ = std::sqrt(std::reduce(squares.begin(), squares.end()) / table_.size());
}

template <class Real>
void Convolution<Real>::each_task(Index count, Monitor* monitor,
                                  const std::function<void(Index, Scratch&)>& task) {
  scratch_.resize(thread_count());
  parallel_for_thread(count, [&](int thread, Index i) {
    if (thread == 0 && monitor != nullptr) monitor->check();
    Scratch& scratch = scratch_[thread];
    if (scratch.fft.empty()) {
      scratch.plane.resize(axes_[1].fft.length() * row_);
      scratch.line.resize(std::max(runs_ * kLanes, axes_[0].fft.length()) * kPoint);
      scratch.fft.resize(std::max(
          {axes_[0].fft.scratch_size(), axes_[1].fft.scratch_size(), axes_[2].fft.scratch_size()}));
    }
    task(i, scratch);
  });
}

template <class Real>
void Convolution<Real>::transform_columns(int axis, FftDirection direction, Real* rows,
                                          Scratch& scratch) const {
  const Fft& fft = axes_[axis].fft;
  const bool forward = direction == FftDirection::kForward;
  for (Real* column = rows; column < rows + runs_ * kPoint; column += kPoint) {
    fft.transform(direction, {column, forward ? shape_[axis] : fft.length(), row_},
                  {column, forward ? fft.length() : shape_[axis], row_}, scratch.fft.data());
  }
}

template <class Real>
void Convolution<Real>::filter_rows(Real* rows, Index lines, const Real* factors,
                                    Scratch& scratch) const {
  const auto& [fft, twist] = axes_[0];
  const Index width = shape_[0];
  Real* line = scratch.line.data();
  for (Index run = 0; run < runs_; ++run) {
    fft.to_lanes(rows + run * kPoint, row_, lines, kLanes, line + run * kLanes * kPoint, kPoint);
  }
  twist_(width, Index{1}, twist.data(), line, kPoint, line, kPoint);
  fft.transform(FftDirection::kForward, {line, width}, {line, fft.length()}, scratch.fft.data());
  filter_points_(fft.length(), factors, line);
  fft.transform(FftDirection::kBackward, {line, fft.length()}, {line, width}, scratch.fft.data());
  untwist_(width, Index{1}, twist.data(), line, kPoint, line, kPoint, nullptr);
  for (Index run = 0; run < runs_; ++run) {
    fft.from_lanes(line + run * kLanes * kPoint, kPoint, lines,
                   std::min(kLanes, width - run * kLanes), rows + run * kPoint, row_);
  }
}

template <class Real>
double Convolution<Real>::filter(std::span<const double> values, double largest, Monitor& monitor) {
  const Index nx = axes_[0].fft.length();
  const Index ny = axes_[1].fft.length();
  const Index nz = axes_[2].fft.length();
  const Index sheet = std::ssize(spectrum_) / shape_[1];
  largest_ = std::isnormal(largest) ? largest : 1;
  std::vector<double> before(shape_[1]);
  each_task(shape_[1], &monitor, [&](Index y, Scratch& scratch) {
    twist_density_(shape_[2], shape_[0], axes_[2].twist.data(), 1 / largest_,
                   &values[y * shape_[0]], shape_[0] * shape_[1], &spectrum_[y * sheet], row_,
                   &before[y]);
    transform_columns(2, FftDirection::kForward, &spectrum_[y * sheet], scratch);
  });
  std::vector<double> after(nz);
  each_task(nz, &monitor, [&](Index kz, Scratch& scratch) {
    Real* plane = scratch.plane.data();
    for (Real* rows : {&spectrum_[kz * row_], &spectrum_[kz * row_ + kLanes]}) {
      twist_(shape_[1], runs_, axes_[1].twist.data(), rows, sheet, plane, row_);
      transform_columns(1, FftDirection::kForward, plane, scratch);
      for (Index ky = 0; ky < ny; ky += kLanes) {
        const Real* factors = &table_[(kz * parts_of(ny, kLanes) * kLanes + ky) * nx];
        for (const Index part : {Index{0}, kLanes}) {
          filter_rows(plane + ky * row_ + part, std::min(kLanes, ny - ky), factors, scratch);
        }
      }
      transform_columns(1, FftDirection::kBackward, plane, scratch);
      untwist_(shape_[1], runs_, axes_[1].twist.data(), plane, row_, rows, sheet, &after[kz]);
    }
  });
  // Rounding adds white noise to the values, which the kernel passes at its mean gain.
  const double noise = 2 * std::numeric_limits<Real>::epsilon() * table_size_ * nx * ny *
                       std::sqrt(nz * std::reduce(before.begin(), before.end()));
  return noise == 0 ? 0 : noise / std::sqrt(std::reduce(after.begin(), after.end()));
}

template <class Real>
double Convolution<Real>::finish(std::span<const double> values, std::span<double> result) {
  const Index sheet = std::ssize(spectrum_) / shape_[1];
  std::vector<double> products(shape_[1]);
  each_task(shape_[1], nullptr, [&](Index y, Scratch& scratch) {
    transform_columns(2, FftDirection::kBackward, &spectrum_[y * sheet], scratch);
    untwist_potential_(shape_[2], shape_[0], axes_[2].twist.data(), largest_ * table_scale_,
                       &spectrum_[y * sheet], row_, &values[y * shape_[0]], &result[y * shape_[0]],
                       shape_[0] * shape_[1], &products[y]);
  });
  return std::reduce(products.begin(), products.end());
}

template class Convolution<float>;
template class Convolution<double>;

}  // namespace physics::potential
}  // namespace voxphys
