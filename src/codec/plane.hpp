// One channel of a picture in fixed point, and the kernels that work on it.
#pragma once

#include "core/threads.hpp"
#include "engine/kernels/cpu_routine.hpp"

namespace voxphys::physics::codec {

#include "codec/layout.h"

/// Starts as zeros, with the margins and spare rows of layout.h.
class Plane {
 public:
  Plane() = default;
  Plane(int width, int height);
  Plane(Plane&&) = default;
  Plane& operator=(Plane&&) = default;

  /// Zeros that take the memory of one row.
  static Rows zeros(int width, int height);

  static double bytes(int width, int height);

  const Rows& rows() const { return rows_; }
  int width() const { return rows_.width; }
  int height() const { return rows_.height; }
  int* row(int y) const { return rows_.data + y * rows_.stride; }

 private:
  Array<int> values_;
  Rows rows_{};
};

CpuRoutine codec_routine(std::string_view name, const KernelOptions& options);

/// The codec's kernels, for one instruction set. The files of layer.cmake describe them.
struct Kernels {
  explicit Kernels(const KernelOptions& options = {});

  CpuRoutine interpolate, gradient_products, cell_conductances, axis_conductances, sweep;
  CpuRoutine combine, halve, compensate, pack;
  CpuRoutine restrict_to, update_error, list_candidates, respond, correlate, subtract, mismatch;
};

/// Calls `kernel(values..., begin, end)` for bands of the plane's rows, on all threads.
template <class Kernel, class... Values>
void on_rows(const Rows& plane, const Kernel& kernel, Values... values) {
  constexpr int kPixelsPerTask = 16384;
  const int band = std::max(kPixelsPerTask / plane.width, 24);
  parallel_for(parts_of(plane.height, band), [&](Index i) {
    const int begin = static_cast<int>(i) * band;
    kernel(values..., begin, std::min(begin + band, plane.height));
  });
}

/// The mean of each 2 x 2 pixels.
inline Plane halved(const Kernels& kernels, const Plane& plane) {
  Plane half((plane.width() + 1) / 2, (plane.height() + 1) / 2);
  on_rows(half.rows(), kernels.halve, plane.rows(), half.rows());
  return half;
}

/// out = a + sign * b
inline void combine(const Kernels& kernels, Rows a, int sign, Rows b, Rows out) {
  on_rows(out, kernels.combine, a, sign, b, -kLimit, kLimit, out);
}

}  // namespace voxphys::physics::codec
