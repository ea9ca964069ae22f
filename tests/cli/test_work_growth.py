"""A job of ten times the size takes no more iterations, each of which visits every voxel once."""

import numpy as np
from scans import save
from scipy import ndimage

SIDES = (32, 69)
# Counts vary by a few from one scan to the next. An unpreconditioned solver's would double.
ALLOWANCE = 1.3


def test_bone_iterations_do_not_grow(voxphys, tmp_path):
    def iterations(side):
        z, y, x = 0.4 * np.indices((side,) * 3)
        gyroid = np.sin(x) * np.cos(y) + np.sin(y) * np.cos(z) + np.sin(z) * np.cos(x) > 0.6
        scan = save(tmp_path / f"{side}.nii", gyroid.astype("uint8"), (0.03,) * 3)
        return voxphys("bone", scan, "--modulus", 7000, "--threads", 1)["iterations"]

    small, large = map(iterations, SIDES)
    assert large <= ALLOWANCE * small


def test_inpainting_iterations_do_not_grow(voxphys, tmp_path):
    def counts(side):
        grey = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(side,) * 3), 2)
        dead = np.zeros(grey.shape, "uint8")
        dead[5::20] = 1
        scan = save(tmp_path / f"grey{side}.nii", grey.astype("float32"), (0.03,) * 3)
        mask = save(tmp_path / f"dead{side}.nii", dead, (0.03,) * 3)
        result = voxphys("inpaint", scan, mask, tmp_path / f"whole{side}.nii", "--threads", 1)
        return np.array([result["iterations"], result["conductance_updates"]])

    small, large = map(counts, SIDES)
    assert np.all(large <= np.ceil(ALLOWANCE * small))
