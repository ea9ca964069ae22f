#include "codec/plane.hpp"

namespace voxphys {

const Program& codec_program();

namespace physics::codec {
namespace {

/// Whole registers, and the margins beyond them.
constexpr long stride_for(int width) {
  return parts_of(width, 16) * 16 + 2 * kMargin + 16;
}

}  // namespace

CpuRoutine codec_routine(std::string_view name, const KernelOptions& options) {
  return {codec_program(), Precision::kSingle, name, options};
}

Plane::Plane(int width, int height)
    : values_(stride_for(width) * (height + 2 * kSpareRows), 0),
      rows_{values_.data() + kSpareRows * stride_for(width) + kMargin, stride_for(width), width,
            height} {}

Rows Plane::zeros(int width, int height) {
  static Array<int> line(stride_for(kLongestSide), 0);
  return {line.data() + kMargin, 0, width, height};
}

double Plane::bytes(int width, int height) {
  return static_cast<double>(sizeof(int) * stride_for(width) * (height + 2 * kSpareRows));
}

Kernels::Kernels(const KernelOptions& options)
    : interpolate(codec_routine("interpolate", options)),
      gradient_products(codec_routine("gradient_products", options)),
      cell_conductances(codec_routine("cell_conductances", options)),
      axis_conductances(codec_routine("axis_conductances", options)),
      sweep(codec_routine("sweep", options)),
      combine(codec_routine("combine", options)),
      halve(codec_routine("halve", options)),
      compensate(codec_routine("compensate", options)),
      pack(codec_routine("pack", options)),
      restrict_to(codec_routine("restrict_to", options)),
      update_error(codec_routine("update_error", options)),
      list_candidates(codec_routine("list_candidates", options)),
      respond(codec_routine("respond", options)),
      correlate(codec_routine("correlate", options)),
      subtract(codec_routine("subtract", options)),
      mismatch(codec_routine("mismatch", options)) {}

}  // namespace physics::codec
}  // namespace voxphys
