// What evaluate_cells can give. Tensors run xx, yy, zz, yz, zx, xy, with engineering shear strain.
#pragma once

enum {
  kDisplacement = 0,
  kStrain = 3,
  kStress = 9,
  kVonMises = 15,
  kEnergyDensity = 16,
  /// sqrt(2 SED / E)
  kEffectiveStrain = 17,
};
