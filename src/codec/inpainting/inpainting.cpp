#include "codec/inpainting/inpainting.hpp"

#include <cmath>
#include <limits>

#include "codec/inpainting/strip_tensor.hpp"

namespace voxphys::physics::codec {
namespace {

// These are relative to the range of the known values.
constexpr float kTolerance = 2e-6F;
/// The homogeneous solution that a nonlinear diffusion starts from may be rougher.
constexpr float kStartTolerance = 1e-3F;
constexpr double kDefaultContrast = 0.004;
/// The conductances have settled once they move the voxels by less, as a root mean square.
constexpr double kSettled = 3e-4;

constexpr int kMaxIterations = 500;
constexpr int kIterationsPerUpdate = 6;
constexpr float kReductionPerUpdate = 0.1F;
constexpr int kMaxUpdates = 60;

/// How far from the mask the diffusion looks. Throws an InputError if it has nothing to work on.
int checked_reach(const Mask& mask, const InpaintSettings& settings) {
  if (settings.contrast && !(*settings.contrast > 0 && std::isfinite(*settings.contrast))) {
    throw InputError("`contrast` must be a positive number");
  }
  if (mask.count() == mask.shape()[0] * mask.shape()[1] * mask.shape()[2]) {
    throw InputError(
        "the mask covers everything, so there is nothing to fill it from. It must be 0 "
        "where the values are good");
  }
  return settings.diffusion == Diffusion::kHomogeneous ? 1 : StripTensor::kReach;
}

double squared_distance(const Strips& strips, const Field& a, const Field& b) {
  double sum = 0;
  for (const int strip : strips.masked()) {
    float part = 0;
#pragma omp simd reduction(+ : part)
    for (int i = 0; i < kStrip; ++i)
      part += (a[strip][i] - b[strip][i]) * (a[strip][i] - b[strip][i]);
    sum += part;
  }
  return sum;
}

}  // namespace

Inpainting::Inpainting(const Mask& mask, const Vector3& spacing, int channels,
                       const InpaintSettings& settings)
    : mask_(mask),
      spacing_(spacing),
      settings_(settings),
      strips_(mask, checked_reach(mask, settings),
              channels + 1 + StripSolver::kFields +
                  StripTensor::fields_for(settings.diffusion, mask.shape())),
      channels_(channels, strips_.field()) {}

void Inpainting::give(int channel, Index z, VoxelType type, const std::byte* slice) {
  const Index width = mask_.shape()[0];
  visit_type(type, [&]<class Voxel>(Voxel /*zero*/) {
    for (int strip = strips_.first_in(z); strip < strips_.first_in(z + 1); ++strip) {
      const std::array<int, 3>& place = strips_.place(strip);
      const Voxel* const row = reinterpret_cast<const Voxel*>(slice) + place[1] * width + place[0];
      for (int i = 0; i < std::min<Index>(kStrip, width - place[0]); ++i) {
        if (strips_.unknown()[strip][i] != 0) continue;
        if (!offset_) offset_ = row[i];
        const double value = row[i] - *offset_;
        if (!(std::abs(value) < 1e37)) {
          throw InputError("voxel {}, {}, {} beside the mask is {}. Add it to the mask",
                           place[0] + i, place[1], z, row[i]);
        }
        channels_[channel][strip][i] = static_cast<float>(value);
      }
    }
  });
}

void Inpainting::normalise() {
  float high = 0;
  for (const Field& field : channels_) {
    const auto [minimum, maximum] =
        std::ranges::minmax(std::span(field.data(), strips_.count() * kStrip));
    low_ = std::min(low_, minimum);
    high = std::max(high, maximum);
  }
  range_ = high - low_;
  if (range_ == 0) return;
  for (Field& field : channels_) {
    strips_.for_each([&](Index strip) {
      for (int i = 0; i < kStrip; ++i) field[strip][i] = (field[strip][i] - low_) / range_;
    });
  }
}

Inpainted Inpainting::solve(const KernelOptions& options) {
  Inpainted result{.voxels = mask_.count()};
  normalise();
  if (range_ == 0) return result;
  const bool is_linear = settings_.diffusion == Diffusion::kHomogeneous;
  StripTensor tensor(strips_, spacing_, settings_.diffusion);
  StripSolver solver(mask_, strips_, options);
  solver.set(tensor.exact(), tensor.rough());
  options.monitor->step("inpainting", 0);
  for (Field& field : channels_) {
    const float tolerance = is_linear ? kTolerance : kStartTolerance;
    const auto outcome = solver.solve(field, tolerance, 0, kMaxIterations);
    if (outcome.largest_error > tolerance) {
      throw ConvergenceError("inpainting did not converge in {} iterations", outcome.iterations);
    }
    result.iterations += outcome.iterations;
  }
  if (is_linear) return result;
  // Lagged diffusivity: each linear problem is solved only roughly, since the next replaces it.
  result.contrast = settings_.contrast.value_or(kDefaultContrast * range_);
  const auto contrast = static_cast<float>(std::clamp(*result.contrast / range_, 1e-5, 1e5));
  const double settled = kSettled * kSettled * result.voxels * channels_.size();
  Field before;
  for (double change = INFINITY; change > settled && result.updates < kMaxUpdates;
       ++result.updates) {
    options.monitor->step("inpainting", 1.0 * result.updates / kMaxUpdates);
    tensor.follow(channels_, contrast);
    solver.set(tensor.exact(), tensor.rough());
    change = 0;
    for (Field& field : channels_) {
      before = field;
      result.iterations +=
          solver.solve(field, kTolerance, kReductionPerUpdate, kIterationsPerUpdate).iterations;
      change += squared_distance(strips_, before, field);
    }
  }
  return result;
}

void Inpainting::take(int channel, Index z, VoxelType type, std::byte* slice) const {
  visit_type(type, [&]<class Voxel>(Voxel /*zero*/) {
    using Limits = std::numeric_limits<Voxel>;
    for (int strip = strips_.first_in(z); strip < strips_.first_in(z + 1); ++strip) {
      const std::array<int, 3>& place = strips_.place(strip);
      Voxel* const row = reinterpret_cast<Voxel*>(slice) + place[1] * mask_.shape()[0] + place[0];
      for (int i = 0; i < kStrip; ++i) {
        if (strips_.unknown()[strip][i] == 0) continue;
        const double share = std::clamp(channels_[channel][strip][i], 0.0F, 1.0F);
        const double value = offset_.value_or(0) + low_ + share * range_;
        row[i] = static_cast<Voxel>(std::clamp<double>(
            Limits::is_integer ? std::round(value) : value, Limits::lowest(), Limits::max()));
      }
    }
  });
}

void read_known_voxels(VolumeSource& scan, Inpainting& work, Monitor& monitor) {
  const VolumeInfo& info = scan.info();
  Array<std::byte> slice(info.slice_bytes());
  for (Index z = 0; z < info.geometry.shape[2]; ++z) {
    if (!work.needs(z)) continue;
    monitor.step("reading", 1.0 * z / info.geometry.shape[2]);
    scan.read(z, slice);
    work.give(0, z, info.type, slice.data());
  }
}

void FilledScan::read(std::int64_t z, std::span<std::byte> slab) {
  scan_.read(z, slab);
  parallel_for(slices_in(slab),
               [&](Index i) { work_.take(0, z + i, info_.type, &slab[i * info_.slice_bytes()]); });
}

Inpainted inpaint_frame(const FrameFormat& format, std::span<std::byte> frame, const Mask& mask,
                        const InpaintSettings& settings, const KernelOptions& options) {
  const VoxelType type = format.depth > 8 ? VoxelType::kUint16 : VoxelType::kUint8;
  const auto plane = [&](int i) { return &frame[format.start_of(i) * format.sample_bytes()]; };
  Inpainting work(mask, {1, 1, 1}, format.planes(), settings);
  for (int i = 0; i < format.planes(); ++i) work.give(i, 0, type, plane(i));
  const Inpainted result = work.solve(options);
  for (int i = 0; i < format.planes(); ++i) work.take(i, 0, type, plane(i));
  return result;
}

}  // namespace voxphys::physics::codec
