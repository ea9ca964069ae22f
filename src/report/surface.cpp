#include "report/surface.hpp"

#include <cfloat>

namespace voxphys {
namespace {

/// What a pixel sees.
struct Hit {
  float nearness = -FLT_MAX;
  /// The axis that the face lies across.
  std::uint8_t axis = 0;
  /// The face lies on the part's boundary, where the surface is flat.
  bool is_cut = false;
  const std::uint8_t* block = nullptr;
};

struct Hits {
  int width, height;
  std::vector<Hit> pixels = std::vector<Hit>(std::size_t{1} * width * height);
};

/// The face across one axis that the viewer sees. It has one shape for all blocks.
class Face {
 public:
  Face(const Camera& camera, const Vector3& sides, int axis)
      : axis_(axis), sense_(camera.toward[axis] > 0 ? 1 : -1) {
    const auto edge = [&](int along) {
      const double pixels = camera.scale * sides[along];
      return Vector3{pixels * camera.right[along], -pixels * camera.upward[along],
                     pixels * camera.toward[along]};
    };
    step_ = edge(axis);
    if (sense_ > 0) corner_ = step_;
    const Vector3 u = edge((axis + 1) % 3);
    const Vector3 v = edge((axis + 2) % 3);
    const double area = u[0] * v[1] - u[1] * v[0];
    to_u_ = {v[1] / area, -v[0] / area};
    to_v_ = {-u[1] / area, u[0] / area};
    rise_ = {u[2], v[2]};
    // With the half pixel that makes truncation find the first centre past each bound.
    const auto bound = [&](int i, int sense) {
      return 0.5 + (u[i] + v[i] + sense * (std::abs(u[i]) + std::abs(v[i]))) / 2;
    };
    low_ = {bound(0, -1), bound(1, -1)};
    high_ = {bound(0, 1), bound(1, 1)};
  }

  int sense() const { return sense_; }
  /// From one block to the next along the axis: pixels to the right, down and nearer.
  const Vector3& step() const { return step_; }

  /// `at` is the block's lowest corner in such pixels. The face lies inside the picture.
  void draw(Hits& hits, Vector3 at, const std::uint8_t* block, bool is_cut) const {
    constexpr double kOverlap = 0.5 + 1e-6;
    at = at + corner_;
    const int left = static_cast<int>(at[0] + low_.x);
    const int right = static_cast<int>(at[0] + high_.x);
    const int bottom = static_cast<int>(at[1] + high_.y);
    for (int y = static_cast<int>(at[1] + low_.y); y < bottom; ++y) {
      for (int x = left; x < right; ++x) {
        const Spot way{x + 0.5 - at[0], y + 0.5 - at[1]};
        const double u = to_u_.x * way.x + to_u_.y * way.y;
        const double v = to_v_.x * way.x + to_v_.y * way.y;
        const auto nearness = static_cast<float>(at[2] + u * rise_.x + v * rise_.y);
        Hit& hit = hits.pixels[y * hits.width + x];
        if (nearness <= hit.nearness) continue;
        if (std::max(std::abs(u - 0.5), std::abs(v - 0.5)) > kOverlap) continue;
        hit = {nearness, axis_, is_cut, block};
      }
    }
  }

 private:
  std::uint8_t axis_;
  int sense_;
  Vector3 step_{}, corner_{};
  Spot to_u_{}, to_v_{}, rise_{}, low_{}, high_{};
};

void find_hits(Hits& hits, const Miniature& field, const Box& part, const Camera& camera,
               const Vector3& sides) {
  const std::array faces{Face(camera, sides, 0), Face(camera, sides, 1), Face(camera, sides, 2)};
  Index3 outer{};
  Index3 neighbour{};
  for (int axis = 0; axis < 3; ++axis) {
    outer[axis] = faces[axis].sense() > 0 ? part.high[axis] - 1 : part.low[axis];
    neighbour[axis] = faces[axis].sense() * field.strides()[axis];
  }
  for (std::int64_t z = part.high[2] - 1; z >= part.low[2]; --z) {
    for (std::int64_t y = part.low[1]; y < part.high[1]; ++y) {
      const std::uint8_t* row = field.codes({0, y, z});
      const Vector3 start = Vector3{camera.origin.x, camera.origin.y, 0} +
                            (1.0 * y) * faces[1].step() + (1.0 * z) * faces[2].step();
      for (std::int64_t x = part.low[0]; x < part.high[0]; ++x) {
        if (row[x] == 0) continue;
        const Index3 block{x, y, z};
        for (int axis = 0; axis < 3; ++axis) {
          const bool is_cut = block[axis] == outer[axis];
          if (!is_cut && row[x + neighbour[axis]] != 0) continue;
          faces[axis].draw(hits, start + (1.0 * x) * faces[0].step(), row + x, is_cut);
        }
      }
    }
  }
}

/// The way to the empty blocks around a block, which is smoother than the normals of its faces.
class Slope {
 public:
  Slope(const Miniature& field, const Vector3& sides) {
    for (int i = 0; i < 125; ++i) {
      const Index3 way{i % 5 - 2, i / 5 % 5 - 2, i / 25 - 2};
      const std::int64_t square = way[0] * way[0] + way[1] * way[1] + way[2] * way[2];
      const std::int64_t offset =
          way[0] + way[1] * field.strides()[1] + way[2] * field.strides()[2];
      if (offset <= 0 || square > 5) continue;
      taps_.emplace_back(offset, Vector3{way[0] / sides[0], way[1] / sides[1], way[2] / sides[2]});
    }
  }

  /// Returns a unit vector, or zero.
  const Vector3& at(const std::uint8_t* block) {
    if (std::exchange(last_, block) == block) return slope_;
    slope_ = {};
    for (const auto& [offset, way] : taps_) {
      slope_ = slope_ + ((block[offset] == 0) - (block[-offset] == 0)) * way;
    }
    if (const double norm = length(slope_); norm > 0) slope_ = (1 / norm) * slope_;
    return slope_;
  }

 private:
  std::vector<std::pair<std::int64_t, Vector3>> taps_;
  const std::uint8_t* last_ = nullptr;
  Vector3 slope_{};
};

/// The share of the sky that nearer parts hide from a pixel, judged from opposite pairs of pixels
/// so that a plane hides nothing from itself.
double hidden_share(const Hits& hits, int x, int y) {
  constexpr auto kPairs = std::to_array<std::array<int, 2>>(
      {{3, 1}, {-1, 3}, {5, 5}, {-6, 6}, {14, 2}, {-2, 14}, {18, 16}, {-17, 19}});
  const float own = hits.pixels[y * hits.width + x].nearness;
  double hidden = 0;
  for (const auto& [dx, dy] : kPairs) {
    const float reach = std::abs(dx) + dy;
    const auto rise = [&](int column, int row) {
      column = std::clamp(column, 0, hits.width - 1);
      row = std::clamp(row, 0, hits.height - 1);
      const float slope = (hits.pixels[row * hits.width + column].nearness - own) / reach;
      return std::clamp(slope, -2.0F, 3.0F);
    };
    hidden += std::clamp(rise(x + dx, y + dy) + rise(x - dx, y - dy), 0.0F, 3.0F) / 3;
  }
  return hidden / kPairs.size();
}

}  // namespace

void draw_surface(Picture& picture, const Miniature& field, const Box& part, const Camera& camera,
                  std::span<const Rgb> colours) {
  Vector3 sides{};
  for (int axis = 0; axis < 3; ++axis) sides[axis] = field.size()[axis] / field.shape()[axis];
  Hits hits{picture.width, picture.height};
  find_hits(hits, field, part, camera, sides);
  Slope slope(field, sides);
  // Voxels that are large on the page are shown as the cubes that they are.
  const double smoothing = std::clamp(20 / (camera.scale * std::ranges::max(sides)) - 1, 0.0, 5.0);
  const Vector3 light = normalised(camera.toward + 0.75 * camera.upward - 0.45 * camera.right);
  for (int y = 0; y < hits.height; ++y) {
    for (int x = 0; x < hits.width; ++x) {
      const Hit& hit = hits.pixels[y * hits.width + x];
      if (hit.block == nullptr) continue;
      Vector3 normal = hit.is_cut ? Vector3{} : smoothing * slope.at(hit.block);
      normal[hit.axis] += camera.toward[hit.axis] > 0 ? 1 : -1;
      const double lit = std::max(0.0, dot(normal, light)) / (length(normal) + 1e-9);
      const double brightness = (0.5 + 0.58 * lit) * (1 - 0.7 * hidden_share(hits, x, y));
      picture.at(x, y) = mixed({12, 14, 22}, colours[*hit.block], std::min(brightness, 1.0));
    }
  }
}

}  // namespace voxphys
