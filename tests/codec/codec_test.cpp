#include "codec/codec.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "codec/inpainting/inpainting.hpp"
#include "codec/pyramid.hpp"
#include "targets.hpp"

namespace voxphys::physics::codec {
namespace {

/// Rings that drift.
class Rings final : public FrameSource {
 public:
  explicit Rings(FrameFormat format) : format_(std::move(format)) {}

  const FrameFormat& format() const override { return format_; }
  bool read(std::span<std::byte> frame) override {
    for (int i = 0; i < std::ssize(frame); ++i) {
      const int row = i / format_.width;
      const double radius = std::hypot(i % format_.width - 1.5 * time_, row + time_);
      frame[i] = static_cast<std::byte>(128 + 100 * std::tanh(4 * std::sin(radius / 19)));
    }
    return ++time_ <= 2;
  }

 private:
  FrameFormat format_;
  int time_ = 0;
};

std::string encode_rings(const FrameFormat& format, const EncodeSettings& settings,
                         const KernelOptions& options, std::uint32_t& checksum) {
  Rings source(format);
  std::string stream;
  const auto keep = [&](std::string_view bytes) { stream += bytes; };
  checksum = encode_stream(source, settings, keep, options).stream.checksum;
  return stream;
}

void fill_randomly(const Kernels& kernels, const Plane& plane, int size, unsigned seed) {
  std::minstd_rand random(seed);
  for (int y = 0; y < plane.height(); ++y) {
    for (int x = 0; x < plane.width(); ++x) plane.row(y)[x] = static_cast<int>(random() % size);
  }
  combine(kernels, plane.rows(), 0, plane.rows(), plane.rows());
}

TEST(Codec, ThreadsChangeNeitherTheStreamNorThePictures) {
  Monitor silent;
  const FrameFormat format{1001, 603, Channels::kGrey, 8, true};  // Two bands
  const EncodeSettings settings{.psnr = 25, .effort = 1};
  std::uint32_t checksum = 0;
  const ThreadScope one(1);
  const std::string stream = encode_rings(format, settings, {.monitor = &silent}, checksum);
  const ThreadScope three(3);
  EXPECT_EQ(stream, encode_rings(format, settings, {.monitor = &silent}, checksum));
  on_every_instruction_set([&](const KernelOptions& options) {
    EXPECT_EQ(decode_all(stream, options).checksum, checksum);
  });
}

TEST(Codec, EveryInstructionSetEncodesAsWell) {
  std::vector<double> sizes;
  on_every_instruction_set([&](const KernelOptions& options) {
    std::uint32_t checksum = 0;
    const std::string stream =
        encode_rings({123, 77, Channels::kGrey, 8, true}, {.psnr = 38}, options, checksum);
    EXPECT_EQ(decode_all(stream).checksum, checksum);
    sizes.push_back(static_cast<double>(stream.size()));
    EXPECT_NEAR(sizes.back(), sizes.front(), 0.1 * sizes.front());
  });
}

void check_response(Diffusion diffusion, const Kernels& kernels, int x, int y) {
  constexpr int kStep = 20000;
  Pyramid pyramid(21, 18, diffusion, kernels, true);
  pyramid.set({kStep, 12});
  fill_randomly(kernels, pyramid.levels()[1].solution, 3 * kStep, x + 1);
  pyramid.prepare(0);
  Level& level = pyramid.levels()[0];
  level.landmarks.set(x, y, 1);
  level.landmarks.index();
  pyramid.relax(0, Plane::zeros(21, 18), level.landmarks.sources(kStep), level.solution);
  const Links links = level.links();
  Response response{};
  kernels.respond(&links, diffusion == Diffusion::kAnisotropic, pyramid.sweeps(), 0, x, y,
                  &response);
  float overlap = 0;
  int* const centre = level.solution.row(y) + x;
  kernels.correlate(&response, centre, level.solution.rows().stride, &overlap);
  EXPECT_NEAR(overlap / kStep, response.energy, 1e-3 * response.energy);
  kernels.subtract(&response, float{kStep}, centre, level.solution.rows().stride);
  for (int row = 0; row < 18; ++row) {
    for (int i = 0; i < 21; ++i) ASSERT_NEAR(level.solution.row(row)[i], 0, 2) << i << ", " << row;
  }
}

TEST(Codec, TheEncodersResponseIsWhatTheDecoderDoes) {
  on_every_instruction_set([](const KernelOptions& options) {
    for (const Diffusion diffusion : kDiffusions) {
      for (const auto& [x, y] : {std::pair{0, 0}, {9, 7}, {10, 7}, {20, 16}}) {
        check_response(diffusion, Kernels(options), x, y);
      }
    }
  });
}

TEST(Codec, RestrictionIsTheTransposeOfInterpolation) {
  on_every_instruction_set([](const KernelOptions& options) {
    const Kernels kernels(options);
    constexpr std::array kTaps{2, -7, 18, 60, -12, 3};
    const Plane fine(70, 30), hat(70, 30), coarse(35, 15), unit(35, 15);
    fill_randomly(kernels, fine, 100000, 1);
    on_rows(coarse.rows(), kernels.restrict_to, fine.rows(), coarse.rows(), kTaps.data());
    for (int x = 3; x < 32; ++x) {
      unit.row(7)[x] = 4096;
      on_rows(hat.rows(), kernels.interpolate, unit.rows(), hat.rows(), kTaps.data());
      unit.row(7)[x] = 0;
      double sum = 0;
      for (int row = 0; row < 30; ++row) {
        for (int i = 0; i < 70; ++i) sum += 1.0 * hat.row(row)[i] * fine.row(row)[i];
      }
      EXPECT_NEAR(coarse.row(7)[x], sum / 4096 / 4, 2);
    }
  });
}

TEST(Codec, TheMismatchOfAVectorIsItsWeightedError) {
  on_every_instruction_set([](const KernelOptions& options) {
    const Kernels kernels(options);
    const Plane wanted(40, 40), reference(40, 40);
    fill_randomly(kernels, wanted, 1000, 1);
    fill_randomly(kernels, reference, 1000, 2);
    double expected = 0;
    for (int y = 0; y <= 12; ++y) {
      for (int x = 17; x < 40; ++x) {
        const int error = std::abs(wanted.row(y)[x] - reference.row(y + 1)[x - 2]);
        expected += error * (16 - std::abs(x - 32)) * (16 - y) / 256.0;
      }
    }
    float found = 0;
    kernels.mismatch(wanted.rows(), reference.rows(), 32, 0, Motion{-8, 4}, &found);
    EXPECT_NEAR(found, expected, 1e-5 * expected);
  });
}

/// Fills all but the rim of a square with x^2 - y^2, which the five-point Laplacian keeps exactly.
std::int64_t iterations_on_a_saddle(int side, const KernelOptions& options) {
  Mask mask({side, side, 1});
  for (int y = 1; y + 1 < side; ++y) mask.set_run(1, side - 1, y, 0);
  const auto saddle = [&](int i) { return (i % side - i / side) * (i % side + i / side); };
  std::vector<int> values(std::size_t{1} * side * side);
  for (int i = 0; i < side * side; ++i)
    values[i] = mask.test(i % side, i / side, 0) ? 0 : saddle(i);
  auto* const bytes = reinterpret_cast<std::byte*>(values.data());
  Inpainting work(mask, {1, 1, 1}, 1, {Diffusion::kHomogeneous});
  work.give(0, 0, VoxelType::kInt32, bytes);
  const Inpainted result = work.solve(options);
  work.take(0, 0, VoxelType::kInt32, bytes);
  int worst = 0;
  for (int i = 0; i < side * side; ++i) worst = std::max(worst, std::abs(values[i] - saddle(i)));
  EXPECT_LE(worst, 1e-4 * side * side);
  return result.iterations;
}

TEST(Inpainting, IterationsHardlyGrowWithTheHole) {
  on_every_instruction_set([](const KernelOptions& options) {
    EXPECT_LE(iterations_on_a_saddle(50, options), 15);
    EXPECT_LE(iterations_on_a_saddle(400, options), 25);
  });
}

}  // namespace
}  // namespace voxphys::physics::codec
