// Fits a pyramid's landmarks to a plane, in passes that each end with a whole, valid code.
#pragma once

#include "codec/contexts.hpp"

namespace voxphys::physics::codec {

class PlaneEncoder {
 public:
  explicit PlaneEncoder(Pyramid& pyramid);

  /// Forgets the landmarks. The plane outlives the passes.
  void start(Rows wanted, const Model& model);
  /// The quantiser step for a lambda of coarseness^2.
  int step_for(double coarseness) const;
  /// Improves the landmarks from the coarsest level to the finest, and writes them. `lambda` is the
  /// squared error that a bit is worth. It leaves the pyramid as a decoder will have it.
  void pass(const PlaneSettings& settings, double lambda, std::span<BitWriter> writers,
            std::span<Model> models, Monitor& monitor);

 private:
  struct Work {
    /// The level's solution after the last pass, and the error of the finest as this level sees it.
    Plane before, error;
    Plane current_error, promise;
  };

  void spread_error();

  Pyramid& pyramid_;
  const Kernels& kernels_;
  std::vector<Work> work_;
  Rows wanted_{};
  bool first_ = true;
  /// The model as the last pass left it after each level, to price that level's bits.
  std::vector<Model> prices_;
};

}  // namespace voxphys::physics::codec
