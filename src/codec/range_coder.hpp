// Binary arithmetic coding, with probabilities from a sum of weights that learn as they are used.
//
// The writer and the reader have one interface, so that each syntax element is coded by one
// function: `code(bit, ...)` takes the bit to write, which a reader ignores, and returns the bit.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string>

namespace voxphys::physics::codec {

/// The interval [low, high], which each bit narrows.
class Interval {
 protected:
  /// The last point that stands for a 1, whose chance is in 1/65536.
  std::uint32_t split(int chance) const {
    return low_ + static_cast<std::uint32_t>(std::uint64_t{high_ - low_} * chance >> 16);
  }

  /// Calls `settled(byte)` for each leading byte that can change no more.
  template <class Settled>
  void narrow(bool bit, std::uint32_t middle, const Settled& settled) {
    low_ = bit ? low_ : middle + 1;
    high_ = bit ? middle : high_;
    for (; (low_ ^ high_) >> 24 == 0; low_ <<= 8, high_ = high_ << 8 | 255) settled(low_ >> 24);
  }

  std::uint32_t low_ = 0;
  std::uint32_t high_ = UINT32_MAX;
};

class BitWriter : Interval {
 public:
  static constexpr bool kReads = false;

  bool code(bool bit, int chance) {
    narrow(bit, split(chance), [&](unsigned byte) { bytes_ += static_cast<char>(byte); });
    return bit;
  }

  std::size_t size() const { return bytes_.size(); }
  std::string finish() { return bytes_ + static_cast<char>((low_ >> 24) + 1); }

 private:
  std::string bytes_;
};

class BitReader : Interval {
 public:
  static constexpr bool kReads = true;

  explicit BitReader(std::string_view bytes) : bytes_(bytes) {
    for (int i = 0; i < 4; ++i) take();
  }

  bool code(bool /*ignored*/, int chance) {
    const std::uint32_t middle = split(chance);
    const bool bit = point_ <= middle;
    narrow(bit, middle, [&](unsigned /*byte*/) { take(); });
    return bit;
  }

  /// Whether it has read further than any writer's bytes would have made it.
  bool overran() const { return taken_ > bytes_.size() + 3; }
  bool ended() const { return taken_ == bytes_.size() + 3; }

 private:
  void take() {
    point_ = point_ << 8 | (taken_ < bytes_.size() ? static_cast<std::uint8_t>(bytes_[taken_]) : 0);
    ++taken_;
  }

  std::string_view bytes_;
  std::size_t taken_ = 0;
  std::uint32_t point_ = 0;
};

/// One context's vote for a 1.
struct Weight {
  /// In 1/65536 of a doubling of the odds. It wraps around, which only a made-up stream can see.
  std::uint32_t log_odds = 0;
  /// An estimate of the sum of p (1 - p) over its uses, in 1/64, and that number's length in bits.
  /// The weight learns more slowly as they grow.
  std::uint16_t evidence = 256;
  std::uint16_t evidence_bits = 9;
};

template <std::size_t kCount>
int log_odds_of(const Weight* weights, const std::array<int, kCount>& contexts) {
  std::uint32_t sum = 0;
#pragma GCC unroll 8
  for (const int context : contexts) sum += weights[context].log_odds;
  return static_cast<int>(sum);
}

/// Odds of up to 2^12 either way, in steps of 2^(1/32).
constexpr int kOddsSteps = 12 * 32;

/// The chance of a 1 in 1/65536, for each step of the odds.
constexpr auto kChances = [] {
  std::array<std::uint16_t, 2 * kOddsSteps + 1> chances{};
  std::uint64_t against = std::uint64_t{1} << 30;
  for (int i = 0; i <= kOddsSteps; ++i, against = against * 64132 >> 16) {
    chances[kOddsSteps + i] = (std::uint64_t{1} << 46) / ((1 << 30) + against);
    chances[kOddsSteps - i] = 65536 - chances[kOddsSteps + i];
  }
  return chances;
}();

/// The place of these odds in kChances.
inline int odds_step(int log_odds) {
  return std::clamp(log_odds >> 11, -kOddsSteps, kOddsSteps) + kOddsSteps;
}

/// Codes a bit with the sum of the weights at `contexts`, and moves each by a step of Newton's
/// method for logistic regression. Only the less likely bit adds evidence, which spares most calls
/// that work.
template <class Coder, std::size_t kCount>
[[gnu::always_inline]] inline bool code_bit(Coder& coder, bool bit, Weight* weights,
                                            const std::array<int, kCount>& contexts) {
  constexpr int kMaxEvidence = 1 << 14;
  const int chance = kChances[odds_step(log_odds_of(weights, contexts))];
  bit = coder.code(bit, chance);
  const int miss = (bit ? 65536 : 0) - chance;
  if (std::abs(miss) > 32768) {
#pragma GCC unroll 8
    for (const int context : contexts) {
      Weight& weight = weights[context];
      weight.evidence = std::min(weight.evidence + (std::abs(miss) >> 10), kMaxEvidence);
      weight.evidence_bits += weight.evidence >> weight.evidence_bits;
    }
  }
#pragma GCC unroll 8
  for (const int context : contexts) {
    weights[context].log_odds += miss * 128 >> weights[context].evidence_bits;
  }
  return bit;
}

/// `count` bits as they are, the highest first.
template <class Coder>
int code_plain(Coder& coder, int value, int count) {
  int result = 0;
  while (count-- > 0) result = 2 * result + coder.code((value >> count & 1) != 0, 32768);
  return result;
}

constexpr int kGolombClasses = 21;

/// A number below 2^21 - 1 in Exp-Golomb's code, with a weight for each bit of the prefix.
template <class Coder>
int code_golomb(Coder& coder, int value, Weight* weights) {
  int bits = 0;
  while (bits + 1 < kGolombClasses &&
         code_bit(coder, (value + 1) >> (bits + 1) != 0, weights, std::array{bits})) {
    ++bits;
  }
  return (1 << bits) + code_plain(coder, value + 1, bits) - 1;
}

}  // namespace voxphys::physics::codec
