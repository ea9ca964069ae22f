// Rebuilds one plane from its landmarks, by cascadic multigrid in integers: from the coarsest level
// on, interpolate the last one's solution and relax -div(D grad u) = sources a fixed number of
// times.
#pragma once

#include "codec/landmarks.hpp"
#include "voxphys/codec.hpp"

namespace voxphys::physics::codec {

/// What a frame says of each of its planes.
struct PlaneSettings {
  /// The source that a landmark of value 1 stands for on the finest level.
  int step = 1;
  /// Diffusion across an edge is halved at a gradient of about 2^(contrast / 4 - 4) steps.
  /// Below 64.
  int contrast = 16;
};

struct Level {
  Level(int width, int height);

  int width() const { return start.width(); }
  int height() const { return start.height(); }
  Links links() const { return {east.rows(), south.rows(), falling.rows(), rising.rows()}; }
  /// No landmark's source passes kLimit.
  int largest_value() const { return kLimit / step; }

  Landmarks landmarks;
  int step = 1;
  /// The coarser level's solution, interpolated.
  Plane start;
  Plane solution;
  /// What is known of the picture beforehand. Edges are those of guide + start.
  Rows guide{};
  Plane own_guide;
  Plane east, south, falling, rising;
};

class Pyramid {
 public:
  /// Only an encoder gets the finest level's solution, and homogeneous diffusion's conductances.
  Pyramid(int width, int height, Diffusion diffusion, const Kernels& kernels, bool for_encoder);

  static double memory_bytes(int width, int height, Diffusion diffusion);

  /// The finest is first.
  std::vector<Level>& levels() { return levels_; }
  const Kernels& kernels() const { return kernels_; }
  Diffusion diffusion() const { return diffusion_; }
  int sweeps() const;
  const int* taps() const;

  void set(const PlaneSettings& settings);
  /// The guide has the plane's size, and outlives its use. Without data there is none.
  void set_guide(Rows guide);
  /// Finds the level's start and conductances, once the coarser level is solved.
  void prepare(int level);
  void solve(int level);
  /// In place of solve(0): picture = prediction + the solution, within the samples' range.
  void solve_finest(Rows prediction, const Plane& picture);
  /// Runs the level's sweeps on any plane of its size. `backwards` takes black before red.
  void relax(int level, Rows from, const Sources& sources, const Plane& to, bool backwards = false);

 private:
  void find_links(Level& level);
  /// Calls `finish(result, begin, end)`. Without data in `to`, the result is kept no longer.
  template <class Finish>
  void relax_rows(const Level& level, Rows from, const Sources& sources, Rows to, bool backwards,
                  std::pair<int, int> band, const Finish& finish) const;
  int rate() const;

  Diffusion diffusion_;
  const Kernels& kernels_;
  PlaneSettings settings_;
  std::vector<Level> levels_;
};

}  // namespace voxphys::physics::codec
