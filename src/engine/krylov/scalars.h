// The scalars of conjugate gradients, which stay on the device.
#pragma once

enum {
  kOne,
  kAlpha,
  kBeta,
  /// p.Ap
  kCurvature,
  /// By how much the step lowers the squared energy norm of the error.
  kDecrement,
  /// The factor on the last direction in the sum of the last step and this one.
  kBothSteps,
  kScalarCount,
};
