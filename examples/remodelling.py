"""Tissue that stiffens where it is strained most: one model, solved again after each change."""

import numpy as np

import voxphys

z, y, x = np.mgrid[:32, :24, :24]
bone = (np.sin(x / 2) + np.sin(y / 2) + np.sin(z / 2 + 1) > -0.8).astype("uint8")
moduli = 6829.0 * bone
model = voxphys.BoneModel(moduli, modulus_image=True, voxel_size=0.082)
for step in range(5):
    solution = model.solve(test="axial")
    print(f"Step {step}: {solution.stiffness_N_per_mm:.1f} N/mm, {solution.iterations} iterations")
    sed = solution.fields["sed"]
    moduli *= 1 + 0.01 * np.tanh(sed / sed[sed > 0].mean() - 1)
    model.set_moduli(moduli)
