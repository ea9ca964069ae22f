// What inpainting's kernel and its callers share.
#pragma once

/// Voxels in a strip, which runs along x.
constexpr int kStrip = 16;

/// The strips that lie one step along y and z from a strip, at [dz + 1][dy + 1]. Strip 0 holds
/// zeros, and stands for those that are not kept.
struct Beside {
  int strips[3][3];
};

/// One direction of links, and for each voxel the conductance to the voxel that lies that way.
struct Direction {
  int dx, dy, dz;
  const float* conductances;
};

/// (A x)[i] = leak[i] x[i] + the sum over the links of i of conductance * (x[i] - x[other]).
struct StripMatrix {
  const Beside* beside;
  const Direction* directions;
  int direction_count;
  /// It may be null.
  const float* leak;
  /// The inverse of the diagonal, and 0 at known voxels.
  const float* inverse;
  /// 1 for each strip whose y + z is odd.
  const unsigned char* odd;
};
