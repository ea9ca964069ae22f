// The FFT's common step: strips of an array's columns go through the lanes of blocks in the cache.
#pragma once

#include <algorithm>

#include "core/threads.hpp"
#include "engine/kernels/fft_plan.hpp"
#include "engine/kernels/lane_fft.hpp"

namespace voxphys::fft_detail {

/// The shape of an array [outer][length][inner] that is transformed along its middle axis.
struct Extents {
  Index outer, length, inner;

  Index size() const { return outer * length * inner; }

  /// Shares out `count` equal parts of the array in few long runs. Cores that work side by side
  /// would prefetch each other's cache lines.
  void in_runs(Index count, Monitor* monitor, const std::function<void(Index, Index)>& run) const {
    // Below this, handing work to another core costs more than it gains.
    const Index threads = std::clamp<Index>(size() / 8192, 1, thread_count());
    const Index runs = std::min(count, threads * parts_of(size(), threads << 20));
    run_tasks(runs, threads > 1, monitor,
              [&](Index i) { run(count * i / runs, count * (i + 1) / runs); });
  }
};

/// An array of this size, its transform and the scratch stay in a second-level cache.
constexpr Index kCachedBytes = Index{256} << 10;

/// Transforms the columns of [length][inner] arrays, in strips of a few blocks side by side.
template <class Real>
class Strips {
 public:
  static constexpr Index kLanes = LaneFft<Real>::kLanes;
  static constexpr Index kPoint = LaneFft<Real>::kPoint;

  struct Strip {
    /// The offset of its first value in the whole array.
    Index offset;
    Index first_column, width;
    Real* blocks;
  };

  Strips(const Extents& extents, const KernelOptions& options)
      : extents_(extents),
        monitor_(options.monitor),
        fft_(extents.length, options),
        split_(fft_program(), kPrecisionOf<Real>, "fft_split_columns", options),
        join_(fft_program(), kPrecisionOf<Real>, "fft_join_columns", options),
        width_(kLanes * blocks_in_strip(extents)),
        ahead_(extents.size() * sizeof(Real) > kCachedBytes
                   ? std::max<Index>(24 * kLanes / width_, 8)
                   : 0) {}

  const LaneFft<Real>& fft() const { return fft_; }
  /// The extra point keeps the blocks out of each other's cache sets.
  Index block_size() const { return (extents_.length + 1) * kPoint; }

  /// Calls `finish(strip)` with each strip transformed.
  template <class Finish>
  void transform(FftDirection direction, const std::complex<Real>* in, const Finish& finish) const {
    const auto [outer, length, inner] = extents_;
    const Index across = parts_of(inner, width_);
    extents_.in_runs(outer * across, monitor_, [&](Index begin, Index end) {
      const Index blocks_size = width_ / kLanes * block_size();
      Workspace space((blocks_size + fft_.scratch_size()) * sizeof(Real));
      Real* blocks = space.as<Real>();
      for (Index i = begin; i < end; ++i) {
        const Index first = i % across * width_;
        const Strip strip{i / across * extents_.length * extents_.inner + first, first,
                          std::min(width_, extents_.inner - first), blocks};
        split_(pairs(in + strip.offset), 2 * extents_.inner, extents_.length, strip.width, ahead_,
               blocks, block_size());
        for (Index block = 0; block * kLanes < strip.width; ++block) {
          Real* points = blocks + block * block_size();
          fft_.transform(direction, {points, extents_.length}, {points, extents_.length},
                         blocks + blocks_size);
        }
        finish(strip);
      }
    });
  }

  void put_back(const Strip& strip, Real scale, std::complex<Real>* out) const {
    join_(strip.blocks, block_size(), extents_.length, strip.width, ahead_, scale,
          pairs(out + strip.offset), 2 * extents_.inner);
  }

 private:
  /// One block stays in the first-level cache. Wider strips read longer runs, which pays from
  /// memory, and where the rows fall into few of a cache's sets.
  static Index blocks_in_strip(const Extents& extents) {
    const Index row_bytes = extents.inner * 2 * sizeof(Real);
    const Index bytes = extents.outer * extents.length * row_bytes;
    if (bytes > 32 << 20) return extents.length <= 4096 ? 4 : 2;
    if (bytes <= 2 * kCachedBytes || row_bytes % 1024 != 0) return 1;
    return std::clamp<Index>(3072 / extents.length, 1, 4);
  }

  Extents extents_;
  Monitor* monitor_;
  LaneFft<Real> fft_;
  CpuRoutine split_, join_;
  Index width_, ahead_;
};

}  // namespace voxphys::fft_detail
