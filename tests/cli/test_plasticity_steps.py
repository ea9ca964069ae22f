"""The results of plasticity do not depend on how few steps are asked for."""

import numpy as np
import pytest
import scans
from direct import porous

KEYS = ("yield_load_N", "yield_displacement_mm", "ultimate_load_N")


@pytest.fixture(scope="module")
def run(voxphys, tmp_path_factory):
    scan = scans.save(tmp_path_factory.mktemp("steps") / "scan.mha", porous((7, 5, 5), 1, 0.8))
    material = ["--modulus", 6829, "--yield-strain", 0.007, "--threads", 1]
    return lambda *words: voxphys("plasticity", scan, *material, *words)


@pytest.fixture(scope="module")
def fine(run):
    return run("--strain", 0.05, "--steps", 250, "--tolerance", 1e-5)


@pytest.mark.parametrize("steps", [1, 2, 5])
def test_few_steps_give_the_values_of_many(run, fine, steps):
    result = run("--strain", 0.05, "--steps", steps)
    for key in KEYS:
        assert result[key] == pytest.approx(fine[key], rel=0.01)
    assert result["max_plastic_strain"] == pytest.approx(fine["max_plastic_strain"], rel=0.02)
    assert result["yielded_fraction"] == pytest.approx(fine["yielded_fraction"], abs=0.02)
    assert result["final_slope_ratio"] == pytest.approx(fine["final_slope_ratio"], abs=0.005)
    strains = np.array([point["strain"] for point in result["curve"]])
    for mark in np.linspace(0, 0.05, steps + 1):
        assert np.abs(strains - mark).min() < 1e-12


def test_a_small_offset_is_resolved(run, fine):
    offset = 5e-5
    strain, force = np.array([(p["strain"], p["force_N"]) for p in fine["curve"]]).T
    lasting = strain - force * strain[1] / force[1]
    expected = np.interp(offset, lasting[1:], force[1:])
    result = run("--strain", 0.05, "--yield-offset", offset)
    assert result["yield_load_N"] == pytest.approx(expected, rel=0.01)
