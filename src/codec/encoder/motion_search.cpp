#include <cmath>

#include "codec/motion.hpp"

namespace voxphys::physics::codec {
namespace {

/// Planes are halved until no side is longer.
constexpr int kCoarsestSide = 96;

float bits_between(Motion a, Motion b) {
  const auto axis = [](int change) { return 2 * std::bit_width(unsigned(std::abs(change))); };
  return a == b ? 0 : static_cast<float>(2 + axis(a.x - b.x) + axis(a.y - b.y));
}

/// The search for one vector.
class Descent {
 public:
  Descent(const Kernels& kernels, Rows wanted, Rows reference, float lambda,
          const MotionField& field, int x, int y)
      : kernels_(kernels),
        wanted_(wanted),
        reference_(reference),
        lambda_(lambda),
        x_(x),
        y_(y),
        expected_(field.expected(x, y)),
        next_(field.at(x + 1, y)),
        below_(field.at(x, y + 1)) {
    consider(expected_);
  }

  Motion best() const { return best_; }

  void consider(Motion vector) {
    if (std::max(std::abs(vector.x), std::abs(vector.y)) > kMaxMotion) return;
    // Its later neighbours are predicted from it too.
    const float later = bits_between(vector, next_) + bits_between(vector, below_);
    const float price = lambda_ * (bits_between(vector, expected_) + later / 6);
    if (price >= least_ || std::ranges::count(tried_, vector) > 0) return;
    tried_.push_back(vector);
    float error = 0;
    kernels_.mismatch(wanted_, reference_, x_ * kMotionBlock, y_ * kMotionBlock, vector, &error);
    if (error + price >= least_) return;
    least_ = error + price;
    best_ = vector;
  }

  void walk(int step) {
    for (int turn = 0; turn < 8; ++turn) {
      const Motion from = best_;
      for (const int way : {-step, step}) {
        consider({from.x + way, from.y});
        consider({from.x, from.y + way});
      }
      if (best_ == from) return;
    }
  }

 private:
  const Kernels& kernels_;
  Rows wanted_, reference_;
  float lambda_;
  int x_, y_;
  Motion expected_, next_, below_;
  Motion best_{};
  float least_ = INFINITY;
  std::vector<Motion> tried_;
};

/// Improves every vector once. Rows two apart share no neighbour, so they run side by side.
void improve(const Kernels& kernels, Rows wanted, Rows reference, float lambda, MotionField& field,
             const MotionField& hints, std::initializer_list<int> steps) {
  for (const int parity : {0, 1}) {
    parallel_for(parts_of(field.rows - parity, 2), [&](Index i) {
      const int y = 2 * static_cast<int>(i) + parity;
      for (int x = 0; x < field.columns; ++x) {
        Descent descent(kernels, wanted, reference, lambda, field, x, y);
        for (const Motion vector : {field.at(x, y),
                                    field.at(x - 1, y),
                                    field.at(x, y - 1),
                                    field.at(x + 1, y),
                                    field.at(x, y + 1),
                                    hints.at(x, y),
                                    {}}) {
          descent.consider(vector);
        }
        for (const int step : steps) descent.walk(step);
        field.vectors[y * field.columns + x] = descent.best();
      }
    });
  }
}

/// Sets the field to twice the motion between the halved planes.
void guess(const Kernels& kernels, const Plane& wanted, const Plane& reference, float lambda,
           MotionField& field) {
  if (std::max(wanted.width(), wanted.height()) <= kCoarsestSide) return;
  const Plane small = halved(kernels, wanted);
  const Plane earlier = halved(kernels, reference);
  MotionField coarse(small.width(), small.height());
  guess(kernels, small, earlier, lambda / 2, coarse);
  improve(kernels, small.rows(), earlier.rows(), lambda / 2, coarse, coarse, {12, 4, 2});
  for (int y = 0; y < field.rows; ++y) {
    for (int x = 0; x < field.columns; ++x) {
      const Motion vector = coarse.at(x / 2, y / 2);
      field.vectors[y * field.columns + x] = {2 * vector.x, 2 * vector.y};
    }
  }
}

}  // namespace

void search_motion(const Kernels& kernels, const Plane& wanted, const Plane& reference,
                   float lambda, MotionField& field) {
  const MotionField previous = field;
  guess(kernels, wanted, reference, lambda, field);
  improve(kernels, wanted.rows(), reference.rows(), lambda, field, previous, {4, 2, 1});
  improve(kernels, wanted.rows(), reference.rows(), lambda, field, previous, {1});
}

}  // namespace voxphys::physics::codec
