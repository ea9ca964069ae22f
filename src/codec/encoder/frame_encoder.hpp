// From a frame's samples to a payload of a given quality, size or error.
#pragma once

#include "codec/encoder/plane_encoder.hpp"
#include "codec/frame_decoder.hpp"

namespace voxphys::physics::codec {

struct FrameGoal {
  enum class Kind { kCoarseness, kBytes, kError };

  /// The square root of the rate-distortion multiplier lambda, in the planes' units. It is only a
  /// first guess, unless it is the goal.
  double coarseness;
  Kind kind = Kind::kCoarseness;
  /// The maximum size of the payload in bytes, or the maximum squared error in the measured planes.
  double limit = 0;
};

struct CodedFrame {
  std::string payload;
  double coarseness = 0;
  /// The squared error in the measured planes.
  double error = 0;
  std::int64_t landmarks = 0;
};

class FrameEncoder {
 public:
  /// The options must have a monitor.
  FrameEncoder(const StreamHeader& header, const KernelOptions& options);

  static double memory_bytes(const StreamHeader& header);

  /// Takes the next frame, which must last until it is accepted, and finds its motion. Returns
  /// whether it becomes a key frame, as it also does where prediction fails.
  bool start(std::span<const std::byte> frame, bool is_key, double coarseness);
  /// The best that meets the goal, or else the nearest. It may be called again with another.
  CodedFrame fit(const FrameGoal& goal, int passes);
  /// Decodes the payload, so that the next frame is predicted from just what a decoder will have.
  std::span<const std::byte> accept(const CodedFrame& coded);

 private:
  void forget_landmarks();
  /// `step_coarseness` sets the steps, and `coarseness` the price of a bit.
  CodedFrame pass(double step_coarseness, double coarseness);
  /// Finds a coarseness at which passes from scratch will end near the limit.
  CodedFrame probe(const FrameGoal& goal);
  /// Goes on from the last pass, and steers the coarseness to the limit.
  CodedFrame approach(const FrameGoal& goal, CodedFrame last, int passes);
  /// Raises the contrast while that pays, as it does for smooth fields.
  void choose_contrast(double coarseness);
  double finest() const;

  FrameFormat format_;
  /// One contrast serves the whole stream. Homogeneous diffusion has no use for it.
  bool has_contrast_;
  int contrast_ = 10;
  Monitor& monitor_;
  FrameDecoder decoder_;
  const Kernels& kernels_;
  FramePictures pictures_;
  MotionField motion_;
  std::vector<Pyramid> pyramids_;
  std::vector<PlaneEncoder> encoders_;
  bool is_key_ = true;
  std::span<const std::byte> frame_;
  /// The frame's planes, less their prediction.
  Planes wanted_;
  Array<std::byte> decoded_;
};

}  // namespace voxphys::physics::codec
