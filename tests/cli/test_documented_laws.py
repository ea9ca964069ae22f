"""The published laws, with the options that the manual gives for them."""

import re
from pathlib import Path

import numpy as np
from pytest import approx
from scans import save

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "plasticity.md"


def test_the_femoral_law_takes_the_ash_density(voxphys, tmp_path):
    options = re.search(r"\| Femoral neck.*`(.*)`", MANUAL.read_text()).group(1).split()
    scan = save(tmp_path / "in.nii", np.full((4, 2, 2), 300, np.float32), (1, 1, 1))
    test = ["--test", "uniaxial", "--strain", 0.02, "--density-unit", "mg/cm3", "--threshold", 0]
    modulus = 8768 * (1.06 * 0.3 + 0.0389) ** 1.49
    result = voxphys("plasticity", scan, *options, *test)
    assert result["ultimate_load_N"] == approx(0.0085 * modulus * 4, rel=1e-3)
