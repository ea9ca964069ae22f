#include "codec/landmark_code.hpp"

namespace voxphys::codec {
namespace {

constexpr int kStepBits = 7;

/// Returns 1 for each leaf that has landmarks.
template <class Coder>
NodeMap code_tree(Coder& coder, Model& model, const Contexts& contexts, const Tree& counts) {
  NodeMap larger;
  for (int size = kTreeDepth - 1; size >= 0; --size) {
    NodeMap split(counts[size].columns(), counts[size].rows());
    for (int y = 0; y < split.rows(); ++y) {
      for (int x = 0; x < split.columns(); ++x) {
        if (size + 1 < kTreeDepth && larger.at(x / 2, y / 2) == 0) {
          ++x;
          continue;
        }
        split.at(x, y) = code_bit(coder, counts[size].at(x, y) != 0, model.data(),
                                  contexts.node(size, x, y, split));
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
void code_landmarks(Coder& coder, Model& model, Pyramid& pyramid, int level) {
  Level& here = pyramid.levels()[level];
  Landmarks& landmarks = here.landmarks;
  if constexpr (Coder::kReads) landmarks.clear();
  const Contexts contexts(pyramid, level);
  const NodeMap split = code_tree(coder, model, contexts, landmarks.counts());
  struct Leaf {
    int x;
    bool occupied;
  };
  std::vector<Leaf> leaves;
  for (int y = 0; y < here.height(); ++y) {
    if (y % 4 == 0) {
      leaves.clear();
      for (int x = 0; x < split.columns(); ++x) {
        if (split.at(x, y / 4) != 0) leaves.push_back({4 * x, false});
      }
    }
    for (Leaf& leaf : leaves) {
      for (int x = leaf.x; x < std::min(leaf.x + 4, here.width()); ++x) {
        const int* const at = landmarks.values().row(y) + x;
        const Site site = contexts.site(x, y);
        const int place = leaf.occupied ? 16 + y % 4 : 4 * (y % 4) + x % 4;
        if (!code_bit(coder, *at != 0, model.data(), contexts.presence(site, at, place))) continue;
        leaf.occupied = true;
        const int value = code_value(coder, model, contexts, site, at);
        if constexpr (Coder::kReads) {
          if (std::abs(value) > here.largest_value())
            throw InputError("a landmark is out of range");
          landmarks.set(x, y, value);
        }
      }
    }
  }
  if constexpr (Coder::kReads) landmarks.index();
}

template void code_landmarks(BitWriter&, Model&, Pyramid&, int);
template void code_landmarks(BitReader&, Model&, Pyramid&, int);

}  // namespace voxphys::codec
