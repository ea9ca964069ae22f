#include "codec/encoder/landmark_search.hpp"

#include <cmath>

#include "codec/landmark_code.hpp"

namespace voxphys::physics::codec {
namespace {

/// A task is one square of the picture. Those of one colour of four touch no common pixel or node.
constexpr int kTile = 64;

constexpr int kRounds = 2;
/// A pixel is looked at if a landmark there would be worth this many bits.
constexpr float kPromisingBits = 3;
constexpr float kLeastBits = 0.25F;
/// A landmark's share of the bits of a leaf or a node that it opens, which others may come to use.
constexpr float kLeafPrice = 1.5F;
constexpr float kNodePrice = 1;
constexpr float kMutualShare = 0.7F;

/// The bits of a 1 at these log odds. Those of a 0 are the bits of a 1 at their negative.
float bits_of(int log_odds) {
  static const auto kBits = [] {
    std::array<float, kChances.size()> bits{};
    for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = 16 - std::log2(float(kChances[i]));
    return bits;
  }();
  return kBits[odds_step(log_odds)];
}

/// Estimates what a landmark adds to the stream.
class Prices {
 public:
  Prices(Pyramid& pyramid, int level, const Model& model)
      : contexts_(pyramid, level), landmarks_(pyramid.levels()[level].landmarks), model_(model) {}

  Site site(int x, int y) const { return contexts_.site(x, y); }

  /// For a landmark of size 1 at a pixel that has none.
  float first(const Site& site, int x, int y, int sign) const {
    const int* const at = landmarks_.values().row(y) + x;
    const auto own = contexts_.presence(site, at, 17);
    const auto later = contexts_.presence(site, at, 17, -1);
    // A landmark makes its later neighbours likelier by as much as its earlier ones make it.
    const int mutual = weight(later[1]) - weight(table::kNear) + weight(later[2]) -
                       weight(table::kFar) + weight(later[3]) -
                       weight(later[3] - (later[3] - table::kAlong) % 4);
    const float odds = static_cast<float>(sum(own)) + kMutualShare * static_cast<float>(mutual);
    float bits = bits_of(sign * sum(contexts_.sign(site, at))) - odds / 65536;
    for (int size = 0; size < kTreeDepth; ++size) {
      const NodeMap& counts = landmarks_.counts()[size];
      const int column = x >> (kLeafBits + size), row = y >> (kLeafBits + size);
      if (counts.at(column, row) != 0) break;
      bits += size == 0 ? kLeafPrice : kNodePrice;
    }
    return std::max(bits, kLeastBits);
  }

  /// For its size.
  float size(const Site& site, int x, int y, int sign, int size) const {
    const int* const at = landmarks_.values().row(y) + x;
    float bits = 0;
    for (int i = 1; i <= std::min(size, kUnarySizes); ++i) {
      const int odds = sum(contexts_.larger(site, at, sign, i));
      bits += bits_of(i < size ? odds : -odds);
    }
    return size > kUnarySizes ? bits + 1.5F * std::bit_width(unsigned(size - kUnarySizes)) : bits;
  }

 private:
  int weight(int context) const { return static_cast<int>(model_[context].log_odds); }
  int sum(const auto& contexts) const { return log_odds_of(model_.data(), contexts); }

  Contexts contexts_;
  const Landmarks& landmarks_;
  const Model& model_;
};

/// A landmark, and by how much it lowers error + lambda * bits.
struct Choice {
  int x = 0;
  int y = 0;
  int value = 0;
  float gain = 0;
};

/// The search within one tile.
class TileSearch {
 public:
  TileSearch(Pyramid& pyramid, int level, const SearchGoal& goal, const Plane& error)
      : pyramid_(pyramid),
        kernels_(pyramid.kernels()),
        level_(pyramid.levels()[level]),
        links_(level_.links()),
        prices_(pyramid, level, goal.model),
        lambda_(static_cast<float>(goal.lambda / level_.step / level_.step)),
        side_(goal.side),
        error_(error) {}

  void run(int left, int top, const Plane& promise) {
    left_ = left;
    top_ = top;
    right_ = std::min(left + kTile, level_.width());
    bottom_ = std::min(top + kTile, level_.height());
    responses_.clear();
    slots_.fill(-1);
    const auto candidates = list_candidates(promise);
    for (int round = 0; round < kRounds; ++round) {
      for (const Choice& at : candidates) improve(at.x, at.y);
    }
  }

 private:
  std::vector<Choice> list_candidates(const Plane& promise) {
    const float least = kPromisingBits * lambda_ * response(left_, top_).energy;
    const int threshold = static_cast<int>(std::min<float>(std::sqrt(least) * level_.step, kLimit));
    const auto window = [&](Rows rows) {
      return Rows{rows.data + left_, rows.stride, right_ - left_, 0};
    };
    std::vector<Choice> candidates;
    std::array<int, kTile + 1> columns{};
    for (int y = top_, count = 0; y < bottom_; ++y) {
      kernels_.list_candidates(window(promise.rows()), window(level_.landmarks.values().rows()), y,
                               threshold, columns.data(), &count);
      for (int i = 0; i < count; ++i) {
        const int x = left_ + columns[i];
        candidates.push_back({x, y, 0, std::abs(static_cast<float>(promise.row(y)[x]))});
      }
    }
    std::ranges::sort(candidates, std::greater{}, &Choice::gain);
    return candidates;
  }

  const Response& response(int x, int y) {
    std::int16_t& slot = slots_[(y - top_) * kTile + x - left_];
    if (slot < 0) {
      slot = static_cast<std::int16_t>(responses_.size());
      responses_.resize(slot + 1);
      kernels_.respond(&links_, pyramid_.diffusion() == Diffusion::kAnisotropic, pyramid_.sweeps(),
                       side_, x, y, &responses_.back());
    }
    return responses_[slot];
  }

  int value_at(int x, int y) const { return level_.landmarks.values().row(y)[x]; }

  void set(int x, int y, int value) {
    const auto change = static_cast<float>((value - value_at(x, y)) * level_.step);
    kernels_.subtract(&response(x, y), change, error_.row(y) + x, error_.rows().stride);
    level_.landmarks.set(x, y, value);
  }

  /// Replaces `best` if a landmark at this empty pixel gains more.
  [[gnu::flatten]] void consider(int x, int y, Choice& best) {
    const Response& shape = response(x, y);
    float sum = 0;
    kernels_.correlate(&shape, error_.row(y) + x, error_.rows().stride, &sum);
    const float pull = std::abs(sum) / static_cast<float>(level_.step);
    const int nearest =
        static_cast<int>(std::clamp<float>(pull / shape.energy + 0.5F, 1, level_.largest_value()));
    const auto saved = [&](float size) { return size * (2 * pull - size * shape.energy); };
    if (saved(nearest) - kLeastBits * lambda_ <= best.gain) return;
    const int sign = sum > 0 ? 1 : -1;
    const Site site = prices_.site(x, y);
    const float first = prices_.first(site, x, y, sign);
    for (int size = nearest; size >= std::max(nearest - 1, 1); --size) {
      if (saved(size) - lambda_ * first <= best.gain) break;
      const float gain = saved(size) - lambda_ * (first + prices_.size(site, x, y, sign, size));
      if (gain > best.gain) best = {x, y, sign * size, gain};
    }
  }

  void improve(int x, int y) {
    const bool occupied = value_at(x, y) != 0;
    if (occupied) set(x, y, 0);
    Choice best;
    consider(x, y, best);
    if (occupied || best.value != 0) {
      for (int j = std::max(y - 1, top_); j < std::min(y + 2, bottom_); ++j) {
        for (int i = std::max(x - 1, left_); i < std::min(x + 2, right_); ++i) {
          if ((i != x || j != y) && value_at(i, j) == 0) consider(i, j, best);
        }
      }
    }
    if (best.value != 0) set(best.x, best.y, best.value);
  }

  Pyramid& pyramid_;
  const Kernels& kernels_;
  Level& level_;
  Links links_;
  Prices prices_;
  /// In squared steps.
  float lambda_;
  int side_;
  const Plane& error_;
  int left_ = 0, top_ = 0, right_ = 0, bottom_ = 0;
  /// Those found so far in this tile, and where each pixel's lies among them.
  Array<Response> responses_;
  std::array<std::int16_t, kTile * kTile> slots_{};
};

}  // namespace

void search_landmarks(Pyramid& pyramid, int level, const SearchGoal& goal, const Plane& error,
                      const Plane& promise) {
  std::vector<TileSearch> searches(thread_count(), {pyramid, level, goal, error});
  for (int colour = 0; colour < 4; ++colour) {
    const int left = colour % 2 * kTile;
    const int top = colour / 2 * kTile;
    const Index columns = parts_of(error.width() - left, 2 * kTile);
    const Index rows = parts_of(error.height() - top, 2 * kTile);
    parallel_for_thread(columns * rows, [&](int thread, Index i) {
      searches[thread].run(left + static_cast<int>(i % columns) * 2 * kTile,
                           top + static_cast<int>(i / columns) * 2 * kTile, promise);
    });
  }
  pyramid.levels()[level].landmarks.index();
}

}  // namespace voxphys::physics::codec
