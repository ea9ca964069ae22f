#include "codec/inpainting/strip_tensor.hpp"

#include <cmath>

namespace voxphys::physics::codec {
namespace {

/// The share of a mixed term's size that moves from the axes to the diagonals (the delta stencil).
constexpr float kDelta = 0.75F;

/// Where the tensor keeps the term of two axes, with a below b.
constexpr int mixed(int a, int b) {
  return 2 + a + b;
}

/// The first of kDirections in the plane of two axes.
constexpr int diagonal_of(int a, int b) {
  return 1 + 2 * (a + b);
}

template <class Body>
void each_lane(const Body& body) {
#pragma omp simd
  for (int i = 0; i < kStrip; ++i) body(i);
}

template <class Body>
void each_pair(const std::vector<int>& axes, const Body& body) {
  for (const int b : axes) {
    for (const int a : axes) {
      if (a < b) body(a, b);
    }
  }
}

}  // namespace

int StripTensor::fields_for(Diffusion diffusion, const Index3& shape) {
  constexpr std::array kFlat{2, 6, 11}, kDeep{3, 8, 20};
  return (shape[2] > 1 ? kDeep : kFlat)[static_cast<int>(diffusion)];
}

StripTensor::StripTensor(const Strips& strips, const Vector3& spacing, Diffusion diffusion)
    : strips_(strips), diffusion_(diffusion) {
  double shortest = INFINITY;
  for (int axis = 0; axis < 3; ++axis) {
    if (strips.shape()[axis] == 1) continue;
    axes_.push_back(axis);
    shortest = std::min(shortest, spacing[axis]);
  }
  for (const int axis : axes_) {
    const float scale = scales_[axis] = static_cast<float>(shortest / spacing[axis]);
    rough_[axis] = strips.field();
    strips.for_each([&](Index strip) {
      const Values keep = wanted(strip, axis);
      each_lane([&](int i) { rough_[axis][strip][i] = keep[i] * scale * scale; });
    });
  }
}

Index StripTensor::next(Index strip, int axis, int sign) const {
  const int found =
      strips_.beside()[strip].strips[axis == 2 ? 1 + sign : 1][axis == 1 ? 1 + sign : 1];
  return found != 0 ? found : strip;
}

StripTensor::Values StripTensor::shifted(const Field& field, Index strip, int axis,
                                         int sign) const {
  Values values;
  std::copy_n(axis == 0 ? field[strip] + sign : field[next(strip, axis, sign)], kStrip,
              values.begin());
  if (axis != 0) return values;
  const int x = strips_.place(strip)[0];
  if (sign < 0 && x == 0) values[0] = field[strip][0];
  if (const Index last = strips_.shape()[0] - 1 - x; sign > 0 && last < kStrip) {
    values[last] = field[strip][last];
  }
  return values;
}

StripTensor::Values StripTensor::wanted(Index strip, int way) const {
  const auto [dx, dy, dz] = kDirections[way];
  Values keep{};
  const int other = strips_.beside()[strip].strips[1 + dz][1 + dy];
  if (other == 0) return keep;
  const float *const here = strips_.unknown()[strip], *const there = strips_.unknown()[other] + dx;
  each_lane([&](int i) { keep[i] = here[i] + there[i] - here[i] * there[i]; });
  // The strip that follows in memory need not be the one that follows in the row.
  const auto [x, y, z] = strips_.place(strip);
  if (dx != 0) {
    const int lane = dx > 0 ? kStrip - 1 : 0;
    const Index beyond = other + dx;
    const std::array<int, 3> place{x + dx * kStrip, y + dy, z + dz};
    if (beyond == 0 || beyond == strips_.count() || strips_.place(beyond) != place) keep[lane] = 0;
  }
  for (Index i = strips_.shape()[0] - x - std::max(dx, 0); i < kStrip; ++i) keep[i] = 0;
  return keep;
}

void StripTensor::smooth(Field& field) {
  for (const int axis : axes_) {
    const float side = scales_[axis] * scales_[axis] / 4;
    strips_.for_each([&](Index strip) {
      const Values before = shifted(field, strip, axis, -1), after = shifted(field, strip, axis, 1);
      const float* const own = field[strip];
      float* const to = spare_[strip];
      each_lane([&](int i) { to[i] = own[i] + side * (before[i] + after[i] - 2 * own[i]); });
    });
    std::swap(field, spare_);
  }
}

void StripTensor::add_products(const Field& smoothed) {
  strips_.for_each([&](Index strip) {
    std::array<Values, 3> gradient{};
    for (int corner = 0; corner < 4; ++corner) {
      Index row = corner % 2 == 1 ? next(strip, 1, 1) : strip;
      if (corner >= 2) row = next(row, 2, 1);
      const float* const own = smoothed[row];
      const Values right = shifted(smoothed, row, 0, 1);
      const float along_y = (corner % 2 == 1 ? 0.25F : -0.25F) * scales_[1];
      const float along_z = (corner >= 2 ? 0.25F : -0.25F) * scales_[2];
      each_lane([&](int i) {
        gradient[0][i] += 0.25F * scales_[0] * (right[i] - own[i]);
        gradient[1][i] += along_y * (right[i] + own[i]);
        gradient[2][i] += along_z * (right[i] + own[i]);
      });
    }
    const auto add = [&](Field& sum, int a, int b) {
      if (sum.empty()) return;
      float* const to = sum[strip];
      each_lane([&](int i) { to[i] += gradient[a][i] * gradient[b][i]; });
    };
    for (const int axis : axes_) add(tensor_[axis], axis, axis);
    each_pair(axes_, [&](int a, int b) { add(tensor_[mixed(a, b)], a, b); });
  });
}

void StripTensor::to_diffusion_tensor(float contrast, float channels) {
  const float softness = 1 / (contrast * contrast * channels);
  strips_.for_each([&](Index strip) {
    Values trace{}, g, drop;
    for (const int axis : axes_) each_lane([&](int i) { trace[i] += tensor_[axis][strip][i]; });
    each_lane([&](int i) {
      g[i] = 1 / std::sqrt(1 + trace[i] * softness);
      drop[i] = (1 - g[i]) / (trace[i] + 1e-30F);
    });
    for (const int axis : axes_) {
      float* const to = tensor_[axis][strip];
      const float scale = scales_[axis] * scales_[axis];
      if (diffusion_ == Diffusion::kIsotropic) {
        each_lane([&](int i) { to[i] = scale * g[i]; });
      } else {
        each_lane([&](int i) { to[i] = scale * (1 - drop[i] * to[i]); });
      }
    }
    each_pair(axes_, [&](int a, int b) {
      if (diffusion_ == Diffusion::kIsotropic) return;
      float* const to = tensor_[mixed(a, b)][strip];
      const float scale = scales_[a] * scales_[b];
      const std::array<int, 3>& place = strips_.place(strip);
      // Cells at the faces count for those outside too, which is stable only without mixed terms.
      const auto is_inner = [&](int axis, int lane) {
        const Index at = place[axis] + (axis == 0 ? lane : 0);
        return at > 0 && at + 1 < strips_.shape()[axis];
      };
      each_lane([&](int i) { to[i] *= -scale * drop[i]; });
      if (is_inner(a, 0) && is_inner(a, kStrip - 1) && is_inner(b, 0)) return;
      for (int i = 0; i < kStrip; ++i) to[i] = is_inner(a, i) && is_inner(b, i) ? to[i] : 0;
    });
  });
}

void StripTensor::to_links(Field& cells, int way) {
  for (const int axis : axes_) {
    const int step = kDirections[way][axis];
    if (step > 0) continue;
    const float own_share = step == 0 ? 0.5F : 0;
    strips_.for_each([&](Index strip) {
      const Values before = shifted(cells, strip, axis, -1);
      const float* const own = cells[strip];
      float* const to = spare_[strip];
      each_lane([&](int i) { to[i] = before[i] + own_share * (own[i] - before[i]); });
    });
    std::swap(cells, spare_);
  }
  strips_.for_each([&](Index strip) {
    const Values keep = wanted(strip, way);
    float* const to = cells[strip];
    each_lane([&](int i) { to[i] *= keep[i]; });
  });
}

/// Takes the diagonals' share from the axes, which must still be by cell.
void StripTensor::find_diagonal_links(int a, int b) {
  const int way = diagonal_of(a, b);
  strips_.for_each([&](Index strip) {
    const float* const term = tensor_[mixed(a, b)][strip];
    float *const first = exact_[a][strip], *const second = exact_[b][strip];
    float *const falling = exact_[way][strip], *const rising = exact_[way + 1][strip];
    each_lane([&](int i) {
      const float delta = kDelta * std::abs(term[i]);
      first[i] -= delta;
      second[i] -= delta;
      falling[i] = (delta + term[i]) / 2;
      rising[i] = (delta - term[i]) / 2;
    });
  });
  to_links(exact_[way], way);
  to_links(exact_[way + 1], way + 1);
}

void StripTensor::follow(std::span<const Field> channels, float contrast) {
  const bool anisotropic = diffusion_ == Diffusion::kAnisotropic;
  const auto prepare = [&](Field& field) {
    if (field.empty()) field = strips_.field();
  };
  const auto clear = [&](Field& field) {
    prepare(field);
    strips_.for_each([&](Index strip) { std::fill_n(field[strip], kStrip, 0); });
  };
  prepare(spare_);
  for (const int axis : axes_) clear(tensor_[axis]);
  if (anisotropic) each_pair(axes_, [&](int a, int b) { clear(tensor_[mixed(a, b)]); });
  for (const Field& channel : channels) {
    smoothed_ = channel;
    smooth(smoothed_);
    add_products(smoothed_);
  }
  for (Field& term : tensor_) {
    if (anisotropic && !term.empty()) smooth(term);
  }
  to_diffusion_tensor(contrast, static_cast<float>(channels.size()));
  if (anisotropic) {
    for (const int axis : axes_) exact_[axis] = tensor_[axis];
    each_pair(axes_, [&](int a, int b) {
      prepare(exact_[diagonal_of(a, b)]);
      prepare(exact_[diagonal_of(a, b) + 1]);
      find_diagonal_links(a, b);
    });
  }
  for (const int axis : axes_) {
    if (anisotropic) to_links(exact_[axis], axis);
    std::swap(rough_[axis], tensor_[axis]);
    to_links(rough_[axis], axis);
  }
}

}  // namespace voxphys::physics::codec
