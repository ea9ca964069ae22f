#include "engine/kernels/lane_fft.hpp"

#include "engine/kernels/fft_plan.hpp"

namespace voxphys {

template <class Real>
struct LaneFft<Real>::Tables {
  /// The passes for the line's length, or for that of Bluestein's convolution.
  FftPasses<Real> passes;
  /// Empty without Bluestein's method. The filter is held as its transform.
  std::vector<std::complex<Real>> chirp, filter;
};

template <class Real>
LaneFft<Real>::LaneFft(Index length, const KernelOptions& options)
    : length_(length),
      passes_(fft_program(), kPrecisionOf<Real>, "fft_points", options),
      multiply_(fft_program(), kPrecisionOf<Real>, "fft_multiply_points", options),
      to_lanes_(fft_program(), kPrecisionOf<Real>, "fft_to_lanes", options),
      from_lanes_(fft_program(), kPrecisionOf<Real>, "fft_from_lanes", options) {
  if (length < 1) throw InputError("a Fourier transform needs a point or more, not {}", length);
  const bool direct = !fft_radices(length).empty();
  const Index padded = direct ? length : bluestein_length(length);
  scratch_size_ = (direct ? 1 : 2) * padded * kPoint;
  const auto tables = std::make_shared<Tables>(Tables{FftPasses<Real>(padded)});
  tables_ = tables;
  if (direct) return;

  tables->chirp.resize(length);
  tables->filter.resize(padded);
  fill_chirp(length, tables->chirp.data(), padded, tables->filter.data());
  Workspace space(scratch_size_ * sizeof(Real));
  Real* points = space.as<Real>();
  Real* filter = pairs(tables->filter.data());
  to_lanes(filter, 0, 1, 2 * padded, points, kLanes);
  run_passes(false, {points, padded}, {points, padded}, points + padded * kPoint);
  from_lanes(points, kLanes, 1, 2 * padded, filter, 0);
}

template <class Real>
void LaneFft<Real>::run_passes(bool backward, Points<const Real> in, Points<Real> out,
                               Real* scratch) const {
  passes_(tables_->passes.data(), backward, in.data, in.count, in.stride, out.data, out.count,
          out.stride, scratch);
}

template <class Real>
void LaneFft<Real>::transform(FftDirection direction, Points<const Real> in, Points<Real> out,
                              Real* scratch) const {
  const bool backward = direction == FftDirection::kBackward;
  if (tables_->chirp.empty()) return run_passes(backward, in, out, scratch);

  const Index padded = std::ssize(tables_->filter);
  const Real* chirp = pairs(tables_->chirp.data());
  Real* line = scratch + padded * kPoint;
  multiply_(backward, in.count, chirp, nullptr, in.data, in.stride, line, kPoint);
  run_passes(backward, {line, in.count}, {line, padded}, scratch);
  multiply_(backward, padded, pairs(tables_->filter.data()), nullptr, line, kPoint, line, kPoint);
  run_passes(!backward, {line, padded}, {line, out.count}, scratch);
  multiply_(backward, out.count, chirp, nullptr, line, kPoint, out.data, out.stride);
}

template class LaneFft<float>;
template class LaneFft<double>;

}  // namespace voxphys
