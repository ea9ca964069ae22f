"""A yield stress in the wrong unit is refused, and does not give an elastic curve."""

import numpy as np
import pytest
import scans

TEST = ["--test", "uniaxial", "--strain", 0.02, "--voxel-size", 1, "--threads", 1]


@pytest.fixture
def block(tmp_path):
    return scans.save(tmp_path / "block.mha", np.ones((4, 2, 2), "uint8"), (1, 1, 1))


@pytest.mark.parametrize(
    "words",
    [
        "--yield-stress 70e6",
        "--yield-stress 70e3",
        "--yield-power 70e3,10000,1",
        "--yield-power 57e6,3814e6,1.3",
    ],
)
def test_pascals_and_kilopascals_are_refused(voxphys, block, words):
    message = voxphys.fails("plasticity", block, "--modulus", 10000, *TEST, *words.split())
    assert words.split()[0] in message and "not in Pa" in message


def test_a_written_unit_is_applied(voxphys, block):
    result = voxphys("plasticity", block, "--modulus", 10000, *TEST, "--yield-stress", "70e6Pa")
    assert result["ultimate_load_N"] == pytest.approx(70 * 4, rel=1e-4)


def test_a_unit_in_a_power_law_is_refused_by_name(voxphys, block):
    words = ["--modulus", 10000, "--yield-power", "70MPa,10GPa,1"]
    message = voxphys.fails("plasticity", block, *words)
    assert "--yield-power 70MPa" in message and "Could not convert" not in message


def test_soft_voxels_may_be_stronger_than_they_are_stiff(voxphys, tmp_path):
    moduli = np.full((4, 2, 2), 10000, "f4")
    moduli[:, :, 0] = 60
    scan = scans.save(tmp_path / "moduli.mha", moduli, (1, 1, 1))
    result = voxphys(
        "plasticity", scan, "--modulus-image", "--poisson", 0, *TEST, "--yield-stress", 70
    )
    assert result["ultimate_load_N"] == pytest.approx(2 * 70 + 2 * 60 * 0.02, rel=1e-2)
