#include "codec/pyramid.hpp"

#include <bit>
#include <cmath>

namespace voxphys::physics::codec {
namespace {

/// Levels halve until no side is longer.
constexpr int kCoarsestSide = 8;

struct Schedule {
  int sweeps;
  /// The conductance of a link where nothing slows diffusion, in 1/256: 64 times omega.
  int rate;
  std::array<int, 6> taps;
};

/// The interpolation sharpens about as much as the sweeps will blur.
const Schedule& schedule_of(Diffusion diffusion) {
  static constexpr std::array<Schedule, 3> kSchedules{{{1, 40, {1, -5, 17, 59, -10, 2}},
                                                       {2, 64, {1, -5, 17, 59, -10, 2}},
                                                       {3, 60, {2, -7, 18, 60, -12, 3}}}};
  return kSchedules[static_cast<int>(diffusion)];
}

/// The next coarser level's step, in 1/256 of this one's. Its landmarks cover four times the area.
int step_ratio(const std::ptrdiff_t level) {
  return level == 0 ? 140 : level == 1 ? 148 : 128;
}

/// Uninitialised rows [top, bottom) of some planes, which stay in the core's cache.
class BandScratch {
 public:
  BandScratch(Rows like, int top, int bottom, int planes)
      : like_(like), size_((bottom - top) * like.stride), memory_(planes * size_ * sizeof(int)) {
    like_.top = top;
  }

  Rows operator[](int plane) {
    Rows rows = like_;
    rows.data = memory_.as<int>() + plane * size_ + kMargin;
    return rows;
  }

 private:
  Rows like_;
  long size_;
  Workspace memory_;
};

void fill_uniform_links(Level& level, int rate) {
  for (int y = 0; y < level.height(); ++y) {
    std::fill_n(level.east.row(y), level.width() - 1, rate);
    if (y > 0) std::fill_n(level.south.row(y - 1), level.width(), rate);
  }
}

}  // namespace

Level::Level(int width, int height) : landmarks(width, height), start(width, height) {}

Pyramid::Pyramid(int width, int height, Diffusion diffusion, const Kernels& kernels,
                 bool for_encoder)
    : diffusion_(diffusion), kernels_(kernels) {
  const bool nonlinear = diffusion != Diffusion::kHomogeneous;
  for (;; width = (width + 1) / 2, height = (height + 1) / 2) {
    Level& level = levels_.emplace_back(width, height);
    const auto allocate = [&](auto&... planes) { ((planes = Plane(width, height)), ...); };
    if (levels_.size() > 1 || for_encoder) allocate(level.solution);
    if (nonlinear || for_encoder) allocate(level.east, level.south);
    if (diffusion == Diffusion::kAnisotropic) allocate(level.falling, level.rising);
    if (std::max(width, height) <= kCoarsestSide) break;
  }
  set_guide({});
}

double Pyramid::memory_bytes(int width, int height, Diffusion diffusion) {
  constexpr std::array kPlanes{3, 5, 7};
  return kPlanes[static_cast<int>(diffusion)] * Plane::bytes(width, height) * 1.4;
}

int Pyramid::sweeps() const {
  return schedule_of(diffusion_).sweeps;
}

const int* Pyramid::taps() const {
  return schedule_of(diffusion_).taps.data();
}

int Pyramid::rate() const {
  return schedule_of(diffusion_).rate;
}

void Pyramid::set(const PlaneSettings& settings) {
  settings_ = settings;
  int step = settings.step;
  for (Level& level : levels_) {
    level.step = step;
    step = (step * step_ratio(&level - levels_.data()) + 128) >> 8;
    if (diffusion_ == Diffusion::kHomogeneous && level.east.width() > 0) {
      fill_uniform_links(level, rate());
    }
  }
}

void Pyramid::set_guide(Rows guide) {
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    Level& level = levels_[i];
    if (guide.data == nullptr) {
      level.guide = Plane::zeros(level.width(), level.height());
    } else if (i == 0) {
      level.guide = guide;
    } else {
      if (level.own_guide.width() == 0) level.own_guide = Plane(level.width(), level.height());
      level.guide = level.own_guide.rows();
      on_rows(level.guide, kernels_.halve, levels_[i - 1].guide, level.guide);
    }
  }
}

void Pyramid::find_links(Level& level) {
  const std::int64_t scaled = std::int64_t{level.step} * (4 + settings_.contrast % 4)
                              << settings_.contrast / 4;
  const auto contrast = static_cast<unsigned>(std::clamp<std::int64_t>(scaled >> 6, 1, kLimit));
  const int shift = static_cast<int>(std::bit_width(contrast)) + 3;
  const int factor = static_cast<int>((8U << shift) / contrast);
  const Rows start = level.start.rows();
  // A link needs the cells above it, and a cell the products around it.
  on_rows(start, [&](int begin, int end) {
    const int top = std::max(begin - 2, 0);
    const int bottom = std::min(end + 1, start.height);
    BandScratch scratch(start, top, bottom, 5);
    const Rows xx = scratch[0], xy = scratch[1], yy = scratch[2];
    const Links cells{scratch[3], scratch[4], level.falling.rows(), level.rising.rows()};
    kernels_.gradient_products(start, level.guide, factor, shift, xx, xy, yy, top, bottom);
    kernels_.cell_conductances(xx, xy, yy, diffusion_ == Diffusion::kAnisotropic, rate(), cells,
                               begin, std::max(begin - 1, 0), end);
    kernels_.axis_conductances(cells, level.links(), begin, end);
  });
}

void Pyramid::prepare(int level) {
  Level& fine = levels_[level];
  if (level + 1 < std::ssize(levels_)) {
    on_rows(fine.start.rows(), kernels_.interpolate, levels_[level + 1].solution.rows(),
            fine.start.rows(), taps());
  }
  if (diffusion_ != Diffusion::kHomogeneous) find_links(fine);
}

void Pyramid::solve(int level) {
  const Level& at = levels_[level];
  relax(level, at.start.rows(), at.landmarks.sources(at.step), at.solution);
}

void Pyramid::solve_finest(Rows prediction, const Plane& picture) {
  const Level& at = levels_[0];
  const auto finish = [&](Rows residual, int begin, int end) {
    kernels_.combine(prediction, 1, residual, -kHalfRange, kHalfRange, picture.rows(), begin, end);
  };
  on_rows(picture.rows(), [&](int begin, int end) {
    relax_rows(at, at.start.rows(), at.landmarks.sources(at.step), {}, false, {begin, end}, finish);
  });
}

void Pyramid::relax(int level, Rows from, const Sources& sources, const Plane& to, bool backwards) {
  on_rows(to.rows(), [&](int begin, int end) {
    relax_rows(levels_[level], from, sources, to.rows(), backwards, {begin, end},
               [](Rows, int, int) {});
  });
}

// All sweeps of a band run while it is in the core's cache. Each needs one more row on either side
// than the next, which the neighbouring bands compute too.
template <class Finish>
void Pyramid::relax_rows(const Level& level, Rows from, const Sources& sources, Rows to,
                         bool backwards, std::pair<int, int> band, const Finish& finish) const {
  const auto [begin, end] = band;
  const int link_count = 4 * static_cast<int>(diffusion_);
  const int passes = diffusion_ == Diffusion::kAnisotropic ? sweeps() : 2 * sweeps();
  BandScratch scratch(level.start.rows(), begin - passes + 1, end + passes - 1, 2);
  Rows out{};
  for (int pass = 0; pass < passes; ++pass, from = out) {
    const int rim = passes - 1 - pass;
    out = rim == 0 && to.data != nullptr ? to : scratch[pass % 2];
    kernels_.sweep(from, out, link_count, level.links(), rate(), (pass + (backwards ? 1 : 0)) % 2,
                   sources, std::max(begin - rim, 0), std::min(end + rim, out.height));
  }
  finish(out, begin, end);
}

}  // namespace voxphys::physics::codec
