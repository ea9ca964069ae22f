"""Quantities as texts with units."""

import numpy as np
import pytest

import voxphys


def test_options_take_units():
    block = np.ones((2, 2, 2), "uint8")
    result = voxphys.bone(
        block, voxel_size=["50um", "50um", "0.1mm"], modulus="8.748 GPa", poisson=0
    )
    assert result["stiffness_N_per_mm"] == pytest.approx(8748 * 0.1 * 0.1 / 0.2, 1e-5)
    with pytest.raises(voxphys.InputError, match="another quantity"):
        voxphys.bone(block, voxel_size="50 GPa", modulus=1000)
