// The stiffness matrix of a box-shaped trilinear element of orthotropic material, as a product.
//
// Sums and differences take the corner values to the modes 1, x, y, xy, z, zx, yz, xyz, where the
// matrix is nearly diagonal: about 200 operations in place of 576 multiply-adds. Translation
// cancels before anything is multiplied, which is what makes single precision accurate enough.
#pragma once

/// For one axis i, with j and k the next two. "u_xy" is the mode xy of the displacement u.
typedef struct {
  /// The force on ui_i from ui_i, uj_j and uk_k: Hooke's law.
  Real normal[3];
  /// A symmetric 2 x 2 matrix on uj_k and uk_j.
  Real shear[3];
  /// A symmetric 2 x 2 matrix on uj_ij and uk_ik: bending along i.
  Real bending[3];
  /// The force on ui_jk from ui_jk, uj_ki and uk_ij.
  Real twist[3];
  /// The force on ui_xyz from itself.
  Real hourglass;
} AxisConstants;

typedef struct {
  AxisConstants axes[3];
} Element;

/// To the modes, or with `back` the transpose. Mode 0 carries no force.
INLINE void butterflies(Number u[8][3], bool back) {
  UNROLL for (uint pass = 0; pass < 3; ++pass) {
    const uint bit = back ? 4 >> pass : 1 << pass;
    UNROLL for (uint c = 0; c < 8; ++c) {
      if (c & bit) continue;
      UNROLL for (uint i = 0; i < 3; ++i) {
        const Number low = u[c][i];
        const Number high = u[c + bit][i];
        if (back && pass == 0 && c == 0) {
          u[c][i] = -high;
        } else {
          u[c][i] = back ? low - high : low + high;
          u[c + bit][i] = back ? low + high : high - low;
        }
      }
    }
  }
}

INLINE void multiply_pair(const Real matrix[3], Number scale, Number* a, Number* b) {
  const Number first = matrix[0] * *a + matrix[1] * *b;
  *b = scale * (matrix[1] * *a + matrix[2] * *b);
  *a = scale * first;
}

/// Turns the displacements of the 8 corners into their forces.
INLINE void multiply_cell(const Element* element, Number scale, Number u[8][3]) {
  butterflies(u, false);
  const Number normal[3] = {u[1][0], u[2][1], u[4][2]};
  const Number twist[3] = {u[6][0], u[5][1], u[3][2]};
  UNROLL for (uint i = 0; i < 3; ++i) {
    const AxisConstants* a = &element->axes[i];
    const uint j = (i + 1) % 3;
    const uint k = (i + 2) % 3;
    u[1 << i][i] =
        scale * (a->normal[0] * normal[i] + a->normal[1] * normal[j] + a->normal[2] * normal[k]);
    u[7 - (1 << i)][i] =
        scale * (a->twist[0] * twist[i] + a->twist[1] * twist[j] + a->twist[2] * twist[k]);
    multiply_pair(a->shear, scale, &u[1 << k][j], &u[1 << j][k]);
    multiply_pair(a->bending, scale, &u[7 - (1 << k)][j], &u[7 - (1 << j)][k]);
    u[7][i] = scale * a->hourglass * u[7][i];
  }
  butterflies(u, true);
}
