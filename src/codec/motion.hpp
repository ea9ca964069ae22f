// Prediction from the previous frame: a vector at each corner of 16 x 16 blocks.
#pragma once

#include "codec/plane.hpp"
#include "codec/range_coder.hpp"

namespace voxphys::physics::codec {

inline bool operator==(Motion a, Motion b) {
  return a.x == b.x && a.y == b.y;
}

/// The longest motion vector along each axis, in quarters of a pixel.
constexpr int kMaxMotion = 4095;

struct MotionField {
  /// The size is that of the luma plane.
  MotionField(int width, int height)
      : columns(static_cast<int>(parts_of(width, kMotionBlock)) + 1),
        rows(static_cast<int>(parts_of(height, kMotionBlock)) + 1),
        vectors(std::size_t{1} * columns * rows) {}

  /// Returns the nearest vector that exists.
  Motion at(int x, int y) const {
    return vectors[std::clamp(y, 0, rows - 1) * columns + std::clamp(x, 0, columns - 1)];
  }
  /// The median of the earlier neighbours, from which a vector's difference is coded.
  Motion expected(int x, int y) const;

  int columns;
  int rows;
  std::vector<Motion> vectors;
};

using MotionModel = std::array<Weight, 12 + 2 * kGolombClasses>;

/// A reader throws an InputError for a vector that is too long.
template <class Coder>
void code_motion(Coder& coder, MotionModel& model, MotionField& field);

/// The plane has 2^shift times fewer pixels than luma along each axis.
void compensate(const Kernels& kernels, const MotionField& field, const Plane& reference,
                int shift_x, int shift_y, const Plane& prediction);

/// Finds the vectors with the least absolute error + `lambda` * bits, from coarse copies of the
/// planes to the planes themselves. The field's old vectors are candidates.
void search_motion(const Kernels& kernels, const Plane& wanted, const Plane& reference,
                   float lambda, MotionField& field);

}  // namespace voxphys::physics::codec
