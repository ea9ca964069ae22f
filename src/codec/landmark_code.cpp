#include "codec/landmark_code.hpp"

namespace voxphys::physics::codec {
namespace {

constexpr int kStepBits = 7;

/// Rows [top, bottom) of a level. `top` is a multiple of the largest node's side.
struct Band {
  int top;
  int bottom;
};

/// Returns 1 for each of the band's leaves that has landmarks.
template <class Coder>
NodeMap code_tree(Coder& coder, Model& model, const Contexts& contexts, const Tree& counts,
                  Band band) {
  NodeMap larger;
  for (int size = kTreeDepth - 1; size >= 0; --size) {
    const int side = 1 << (kLeafBits + size);
    const int top = band.top / side;
    NodeMap split(counts[size].columns(), (band.bottom + side - 1) / side - top);
    for (int y = 0; y < split.rows(); ++y) {
      for (int x = 0; x < split.columns(); ++x) {
        if (size + 1 < kTreeDepth && larger.at(x / 2, y / 2) == 0) {
          ++x;
          continue;
        }
        split.at(x, y) = code_bit(coder, counts[size].at(x, top + y) != 0, model.data(),
                                  contexts.node(size, x, top + y, split, top));
      }
    }
    larger = std::move(split);
  }
  return larger;
}

template <class Coder>
int code_value(Coder& coder, Model& model, const Contexts& contexts, const Site& site,
               const int* at) {
  const int sign = code_bit(coder, *at > 0, model.data(), contexts.sign(site, at)) ? 1 : -1;
  const int wanted = std::abs(*at);
  int size = 1;
  while (size <= kUnarySizes &&
         code_bit(coder, wanted > size, model.data(), contexts.larger(site, at, sign, size))) {
    ++size;
  }
  if (size > kUnarySizes) size += code_golomb(coder, wanted - size, &model[table::kSizeRest]);
  return sign * size;
}

struct Leaf {
  int x;
  bool occupied;
};

/// `values` is the row as the contexts see it.
template <class Coder>
void code_row(Coder& coder, Model& model, const Contexts& contexts, Level& level,
              std::span<Leaf> leaves, int y, int* values) {
  for (Leaf& leaf : leaves) {
    contexts.prefetch(leaf.x, y + 2);
    const int end = std::min(leaf.x + 4, level.width());
    for (int x = leaf.x; x < end; ++x) {
      const Site site = contexts.site(x, y);
      const int place = leaf.occupied ? 16 + (y & 3) : 4 * (y & 3) + (x & 3);
      int* const at = values + x;
      if (!code_bit(coder, *at != 0, model.data(), contexts.presence(site, at, place))) continue;
      leaf.occupied = true;
      const int value = code_value(coder, model, contexts, site, at);
      if constexpr (Coder::kReads) {
        if (std::abs(value) > level.largest_value()) throw InputError("a landmark is out of range");
        level.landmarks.set(x, y, value);
        *at = value;
      }
    }
  }
}

template <class Coder>
[[gnu::flatten]] void code_band(Coder& shared, Model& model, Pyramid& pyramid, int level,
                                Band band) {
  Coder coder = std::move(shared);  // Away from other threads' cache lines
  Level& here = pyramid.levels()[level];
  const Contexts contexts(pyramid, level);
  const NodeMap split = code_tree(coder, model, contexts, here.landmarks.counts(), band);
  // A copy of the first rows has zeros above it, in place of the band before.
  const Plane first_rows = band.top > 0 ? Plane(here.width(), 4) : Plane();
  std::vector<Leaf> leaves;
  for (int y = band.top; y < band.bottom; ++y) {
    if (y % 4 == 0) {
      leaves.clear();
      for (int x = 0; x < split.columns(); ++x) {
        if (split.at(x, (y - band.top) / 4) != 0) leaves.push_back({4 * x, false});
      }
    }
    int* values = here.landmarks.values().row(y);
    if (y - band.top < first_rows.height()) {
      values = std::copy_n(values, here.width(), first_rows.row(y - band.top)) - here.width();
    }
    code_row(coder, model, contexts, here, leaves, y, values);
    if constexpr (Coder::kReads) {
      if (coder.overran()) throw InputError("a frame ends too early");
    }
  }
  shared = std::move(coder);
}

}  // namespace

int coded_step(double step) {
  const auto whole = static_cast<unsigned>(std::clamp(step + 0.5, 1.0, kLimit / 2.0));
  const int shift = std::max(static_cast<int>(std::bit_width(whole)) - kStepBits, 0);
  return static_cast<int>(whole >> shift << shift);
}

template <class Coder>
PlaneSettings code_settings(Coder& coder, const PlaneSettings& settings) {
  const int bits = static_cast<int>(std::bit_width(static_cast<unsigned>(settings.step)));
  const int shift = code_plain(coder, std::max(bits - kStepBits, 0), 4);
  const int step = code_plain(coder, settings.step >> shift, kStepBits) << shift;
  if (step < 1 || step > kLimit / 2) throw InputError("a step is out of range");
  return {step, code_plain(coder, settings.contrast, 6)};
}

template PlaneSettings code_settings(BitWriter&, const PlaneSettings&);
template PlaneSettings code_settings(BitReader&, const PlaneSettings&);

template <class Coder>
void code_landmarks(std::span<Coder> coders, std::span<Model> models, Pyramid& pyramid, int level) {
  Level& here = pyramid.levels()[level];
  if constexpr (Coder::kReads) here.landmarks.clear();
  const auto start_of = [&](Index band) {
    const Index nodes = here.landmarks.counts().back().rows() * band / std::ssize(coders);
    return std::min(static_cast<int>(nodes) << (kLeafBits + kTreeDepth - 1), here.height());
  };
  parallel_for(std::ssize(coders), [&](Index i) {
    if (start_of(i) == start_of(i + 1)) return;
    code_band(coders[i], models[i], pyramid, level, {start_of(i), start_of(i + 1)});
  });
  if constexpr (Coder::kReads) here.landmarks.index();
}

template void code_landmarks(std::span<BitWriter>, std::span<Model>, Pyramid&, int);
template void code_landmarks(std::span<BitReader>, std::span<Model>, Pyramid&, int);

}  // namespace voxphys::physics::codec
