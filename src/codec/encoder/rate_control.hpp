// Shares a clip's bytes among its frames.
#pragma once

#include <deque>

#include "codec/encoder/frame_encoder.hpp"

namespace voxphys::physics::codec {

/// This is about right for a photograph at 0.2 bits per pixel.
constexpr double kFirstCoarseness = 50000;

/// Keeps the coarseness nearly constant, at the value with which the frames in sight would use just
/// what is left for them. A quick trial tells what the first ones need, and the recent past what
/// later ones will.
class RateControl {
 public:
  RateControl(FrameEncoder& encoder, int passes, std::int64_t key_interval)
      : encoder_(encoder), passes_(passes), key_interval_(key_interval) {}

  /// Tries out the clip's first frames, which may take this many bytes. A key frame must follow.
  void rehearse(const std::deque<Array<std::byte>>& frames, double bytes);
  /// Codes the frame that the encoder has started. `left` bytes remain for `count` frames from it
  /// on.
  CodedFrame fit(bool is_key, double left, std::size_t count);

 private:
  /// What the first `count` frames need, each as bytes * coarseness^kExponent.
  std::deque<double> needs_of(const std::deque<Array<std::byte>>& frames, std::size_t count);
  /// Key frames are finer, since other frames lean on them.
  double fineness(bool is_key) const;

  FrameEncoder& encoder_;
  int passes_;
  std::int64_t key_interval_;
  double coarseness_ = kFirstCoarseness;
  /// The needs of the rehearsed frames that are still to come.
  std::deque<double> rehearsed_;
  /// Fading sums of what frames needed, and of what their rehearsal said.
  double needed_ = 1;
  double foreseen_ = 1;
  /// The recent mean need, key frames aside.
  double usual_ = 0;
};

}  // namespace voxphys::physics::codec
