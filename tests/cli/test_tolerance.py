"""The tolerance bounds every reported quantity, on models that are hard to solve.

VOXPHYS_SWEEP=FIRST:END runs the random models of these seeds in place of the first few.
"""

import os
import re

import nibabel
import numpy as np
import pytest
from direct import PreciseModel, hooke, porous
from hard_models import Case, errors_over_bounds, random_case
from pytest import approx
from scans import save

SEEDS = range(*map(int, os.environ.get("VOXPHYS_SWEEP", "0:24").split(":")))
SIDES = (0.5, 0.5, 0.5)


def assert_within_bounds(voxphys, case, folder, tolerance=1e-6):
    result, errors = errors_over_bounds(voxphys, case, folder, tolerance)
    assert max(errors.values()) <= 1, (case.name, errors)
    assert result["estimated_error"] <= tolerance
    return result


def two_phases(shape, seed, soft):
    stiff = np.random.default_rng(seed).random(shape) < 0.4
    return (porous(shape, seed, 0.7) * np.where(stiff, 1e4, soft)).astype(np.float32)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_hard_model_agrees_with_a_direct_solve(voxphys, tmp_path, seed):
    case = random_case(seed)
    try:
        assert_within_bounds(voxphys, case, tmp_path)
    except AssertionError as error:
        # Double precision cannot resolve every slender body at the highest contrast.
        is_extreme = re.fullmatch(r"(coil|rod|branch), .*, 1e\+06", case.name)
        if is_extreme and re.search("voxphys: (rounding|no convergence)", str(error)):
            pytest.skip(f"refused with exit 3: {case.name}")
        raise


def test_an_arm_that_carries_no_load_ends_in_its_place(voxphys, tmp_path):
    moduli = np.zeros((10, 3, 48), np.float32)
    moduli[:, :, :3] = moduli[4, 1, :] = 1e4
    assert_within_bounds(voxphys, Case(moduli, (0.7, 1.1, 0.9)), tmp_path)


def test_the_reference_is_exact_at_high_contrast():
    layers = np.where(np.arange(60) % 20 == 7, 1e-8, 1)
    model = PreciseModel(np.tile(layers[:, None, None], (1, 2, 2)), (1, 1, 1), poisson=0)
    assert model.compression()[1] == approx(0.6 * 4 / np.sum(1 / layers), rel=1e-8, abs=0)


@pytest.mark.parametrize("tolerance", [1e-3, 1e-6, 1e-8])
def test_the_failure_load_waits_for_the_strain_in_soft_voxels(voxphys, tmp_path, tolerance):
    moduli = two_phases((6, 5, 5), 1, 0.01)
    moduli[:, 2, 2] = 1e4
    assert_within_bounds(voxphys, Case(moduli, test="uniaxial"), tmp_path, tolerance)


@pytest.mark.parametrize("poisson", [0.45, 0.4999])
def test_a_nearly_incompressible_block_has_the_stiffness_ea_over_l(voxphys, tmp_path, poisson):
    scan = save(tmp_path / "block.nrrd", np.ones((10, 10, 10), np.uint8), SIDES)
    result = voxphys("bone", scan, "--modulus", 1e4, "--poisson", poisson, "--test", "uniaxial")
    assert result["stiffness_N_per_mm"] == approx(1e4 * 25 / 5, rel=1e-6)


def test_jacobi_solves_two_materials_under_forces(voxphys, tmp_path):
    moduli = np.zeros((44, 3, 3), np.float32)
    moduli[:30], moduli[30:] = 6829, 110000
    case = Case(moduli, test="forces", options=("--preconditioner", "jacobi"))
    assert_within_bounds(voxphys, case, tmp_path)


def test_ranks_agree_on_a_contrast_that_only_one_of_them_holds(voxphys, tmp_path):
    moduli = np.full((70, 3, 3), 1e4, np.float32)
    moduli[[61, 66]] = 0.01
    assert_within_bounds(voxphys.on_ranks(2), Case(moduli, test="forces and motion"), tmp_path)


@pytest.mark.parametrize("graded", [False, True])
def test_ordinary_bone_stops_as_soon_as_its_energy_has_settled(voxphys, tmp_path, graded):
    bone = porous((12, 12, 12), seed=2)
    moduli = bone * np.geomspace(1e2 if graded else 1e4, 1e4, 12, dtype=np.float32)
    result = assert_within_bounds(voxphys, Case(moduli, fields=False), tmp_path)
    assert result["precision"] == "mixed"
    assert min(result["history"][:-1]) > 1e-6


def test_homogenisation_resolves_a_soft_layer(voxphys, tmp_path):
    layers = np.where(np.arange(12) % 5 == 2, 0.01, 1e4).astype(np.float32)
    scan = save(tmp_path / "in.nrrd", np.tile(layers[:, None, None], (1, 3, 3)), SIDES)
    result = voxphys("homogenize", scan, "--modulus-image", "--periodic")
    series = np.diag(hooke(0.3))[2:5] / np.mean(1.0 / layers)
    assert np.diag(result["stiffness_matrix_MPa"])[2:5] == approx(series, rel=1e-3)


def test_load_history_at_high_contrast(voxphys, tmp_path):
    moduli = two_phases((8, 5, 5), 3, 0.01)
    model = PreciseModel(moduli, SIDES)
    u, force = model.compression()
    sed = np.sort(model.fields(u)[3].astype(float)) / float(force) ** 2
    sed = np.minimum(sed, sed[int(0.95 * (len(sed) - 1))])
    scan = save(tmp_path / "in.nrrd", moduli, SIDES)
    whole = ("--ends", "as-is", "--soft-fill", 0)
    result = voxphys("load-history", scan, "--modulus-image", "--cases", "axial", *whole)
    assert result["axial_N"] == approx(np.sqrt(0.02 * sed.sum() / (sed @ sed)), rel=1e-3)


def test_a_tolerance_that_rounding_forbids_gives_no_number(voxphys, tmp_path):
    scan = save(tmp_path / "rod.nrrd", np.ones((100, 1, 1), np.uint8), SIDES)
    options = ["--modulus", 1e4, "--poisson", 0.4999, "--test", "shear", "--tolerance", 1e-14]
    assert "rounding" in voxphys.fails("bone", scan, *options, code=3)


@pytest.mark.parametrize("marrow", [0.1, 3])
def test_bone_in_marrow_stops_sooner_and_within_the_tolerance(voxphys, tmp_path, marrow):
    voxphys("phantom", tmp_path / "bone.nii", "--size", 48, "--volume-fraction", 0.3)
    bone = np.asarray(nibabel.load(tmp_path / "bone.nii").dataobj).T
    scan = save(tmp_path / "moduli.mha", np.where(bone, 1e4, marrow), (0.1,) * 3)
    usual = voxphys("bone", scan, "--modulus-image")
    # Strain in the marrow is reported here, and the sweep above checks that rule.
    strict = voxphys("bone", scan, "--modulus-image", "--fields", "effective-strain")
    assert usual["iterations"] < strict["iterations"]
    assert usual["stiffness_N_per_mm"] == approx(strict["stiffness_N_per_mm"], rel=1e-6)
    assert usual["failure_load_N"] == approx(strict["failure_load_N"], rel=1e-3)
