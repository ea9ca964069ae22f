#include "report/slices.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/threads.hpp"
#include "report/drawing.hpp"

namespace voxphys {
namespace {

/// With the voxels in its frames, these bound a stack's bytes.
constexpr std::int64_t kMaxFrames = 41;
constexpr double kMaxVoxels = 800e3;

/// The axes that run to the right and upwards.
std::pair<int, int> axes_across(int normal) {
  return {normal == 0 ? 1 : 0, normal == 2 ? 1 : 2};
}

/// Rows run from the top down.
std::vector<std::uint8_t> cut(const Miniature& field, int normal, std::int64_t slice) {
  const auto [right, up] = axes_across(normal);
  const std::int64_t width = field.shape()[right];
  const std::int64_t height = field.shape()[up];
  const std::int64_t stride = field.strides()[right];
  std::vector<std::uint8_t> codes(width * height);
  Index3 start{};
  start[normal] = slice;
  for (std::int64_t row = 0; row < height; ++row) {
    start[up] = height - 1 - row;
    const std::uint8_t* line = field.codes(start);
    for (std::int64_t i = 0; i < width; ++i) codes[row * width + i] = line[i * stride];
  }
  return codes;
}

std::string caption(const Miniature& field, int normal, std::int64_t slice) {
  return fmt::format("Slice {} = {}", "xyz"[normal], field.first_voxel(normal, slice));
}

std::string bearings(const Miniature& field, int normal, std::string_view unit) {
  const auto [right, up] = axes_across(normal);
  return fmt::format("{} → {:.3g} {}, {} ↑ {:.3g} {}", "xyz"[right], field.size()[right], unit,
                     "xyz"[up], field.size()[up], unit);
}

Stack stack_across(const Miniature& field, int normal, std::string_view unit) {
  const auto [right, up] = axes_across(normal);
  const std::int64_t slices = field.shape()[normal];
  const auto affordable = static_cast<std::int64_t>(kMaxVoxels * slices / (field.filled() + 1));
  const std::int64_t count = std::min(slices, std::min(kMaxFrames, affordable) | 1);
  Stack stack{bearings(field, normal, unit), field.size()[right] / field.size()[up],
              field.size()[right], std::vector<Stack::Frame>(count),
              static_cast<std::size_t>(field.middle(normal) * count / slices)};
  parallel_for(count, [&, width = field.shape()[right]](std::int64_t frame) {
    const std::int64_t slice = (2 * frame + 1) * slices / (2 * count);
    stack.frames[frame] = {
        caption(field, normal, slice),
        encode_png(static_cast<int>(width), cut(field, normal, slice), palette())};
  });
  return stack;
}

Picture draw_middle_slice(const Miniature& field, int normal, std::string_view unit) {
  constexpr int kTop = 64;
  const auto [right, up] = axes_across(normal);
  const double scale = std::min((kFigureWidth - 60) / field.size()[right], 900 / field.size()[up]);
  const int width = std::ceil(scale * field.size()[right]);
  const int height = std::ceil(scale * field.size()[up]);
  const int left = (kFigureWidth - width) / 2;
  const std::int64_t slice = field.middle(normal);
  const std::int64_t columns = field.shape()[right];
  const std::vector<std::uint8_t> codes = cut(field, normal, slice);
  const std::vector<Rgb>& colours = palette();
  Picture picture{kFigureWidth, kTop + height + 20 + kColourBarHeight};
  for (int y = 0; y < height; ++y) {
    const std::uint8_t* row = &codes[y * field.shape()[up] / height * columns];
    for (int x = 0; x < width; ++x)
      picture.at(left + x, kTop + y) = colours[row[x * columns / width]];
  }
  draw_text(picture, {kFigureWidth / 2.0, kTop / 2.0},
            caption(field, normal, slice) + "  (" + bearings(field, normal, unit) + ")");
  draw_colour_bar(picture, field.scale());
  return picture;
}

}  // namespace

void add_slices(Page& page, const Miniature& field, std::string_view unit) {
  std::vector<Stack> stacks;
  std::vector<Figure> files;
  for (const int normal : {2, 1, 0}) {
    stacks.push_back(stack_across(field, normal, unit));
    files.push_back({fmt::format("slice_{}.png", "xyz"[normal]), "",
                     [&field, normal, unit] { return draw_middle_slice(field, normal, unit); }});
  }
  Picture legend{kFigureWidth, kColourBarHeight};
  draw_colour_bar(legend, field.scale());
  page.add_stacks(stacks, legend);
  page.add_files(files);
}

}  // namespace voxphys
