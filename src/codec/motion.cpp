#include "codec/motion.hpp"

namespace voxphys::physics::codec {
namespace {

int median(int a, int b, int c) {
  return std::clamp(a, std::min(b, c), std::max(b, c));
}

template <class Coder>
int code_nonzero(Coder& coder, int value, Weight* weights) {
  const int size = 1 + code_golomb(coder, std::abs(value) - 1, weights);
  return code_plain(coder, value < 0 ? 1 : 0, 1) == 1 ? -size : size;
}

}  // namespace

Motion MotionField::expected(int x, int y) const {
  if (y == 0) return x == 0 ? Motion{} : at(x - 1, 0);
  const Motion above = at(x, y - 1);
  const Motion left = x == 0 ? above : at(x - 1, y);
  const Motion ahead = at(x + 1, y - 1);
  return {median(left.x, above.x, ahead.x), median(left.y, above.y, ahead.y)};
}

template <class Coder>
void code_motion(Coder& coder, MotionModel& model, MotionField& field) {
  // Whether the last vector coded in each column, from -1 on, was not the expected one.
  std::vector<int> surprised(field.columns + 1);
  for (int y = 0; y < field.rows; ++y) {
    for (int x = 0; x < field.columns; ++x) {
      Motion& vector = field.vectors[y * field.columns + x];
      const Motion expected = field.expected(x, y);
      const int spread = x > 0 && y > 0 && field.at(x - 1, y) != field.at(x, y - 1) ? 1 : 0;
      const int context = 3 * spread + surprised[x] + surprised[x + 1];
      Motion change{};
      surprised[x + 1] = code_bit(coder, vector != expected, model.data(), std::array{context});
      if (surprised[x + 1] != 0) {
        Weight* const sizes = &model[12 + spread * kGolombClasses];
        const auto differs = [&](bool bit, int axis) {
          return code_bit(coder, bit, model.data(), std::array{6 + 3 * axis + context % 3});
        };
        if (differs(vector.x != expected.x, 0)) {
          change.x = code_nonzero(coder, vector.x - expected.x, sizes);
        }
        if (change.x == 0 || differs(vector.y != expected.y, 1)) {
          change.y = code_nonzero(coder, vector.y - expected.y, sizes);
        }
      }
      vector = {expected.x + change.x, expected.y + change.y};
      if (std::max(std::abs(vector.x), std::abs(vector.y)) > kMaxMotion) {
        throw InputError("a motion vector is out of range");
      }
    }
  }
}

template void code_motion(BitWriter&, MotionModel&, MotionField&);
template void code_motion(BitReader&, MotionModel&, MotionField&);

void compensate(const Kernels& kernels, const MotionField& field, const Plane& reference,
                int shift_x, int shift_y, const Plane& prediction) {
  parallel_for(field.rows - 1, [&](Index row) {
    kernels.compensate(reference.rows(), field.vectors.data(), field.columns, shift_x, shift_y,
                       prediction.rows(), static_cast<int>(row), static_cast<int>(row) + 1);
  });
}

}  // namespace voxphys::physics::codec
