"""Real scans against the answers of other solvers."""

import csv

import numpy as np
import pytest
from pytest import approx
from scans import load

SCANS = [
    "radius.AIM",
    "test25a.aim",
    "tibia.nii.gz",
    "hrpqct_cube.nii.gz",
    "biopsy.nii.gz",
    "biopsy_thin.nii.gz",
    "biopsy_coarse.nii.gz",
    "biopsy_large.nii.gz",
    "vertebra_modulus.nii.gz",
    "femur_modulus.nii.gz",
]


@pytest.mark.parametrize("scan", SCANS)
def test_expected_results(voxphys, shared_data, scan):
    lines = (shared_data / "bone" / "expected.tsv").read_text().splitlines()
    table = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
    rows = [row for row in table if row["scan"] == scan]
    assert rows
    for row in rows:
        modulus = row["modulus_MPa"]
        material = ["--modulus-image"] if modulus == "image" else ["--modulus", modulus]
        result = voxphys("bone", shared_data / "bone" / scan, *material, "--test", row["test"])
        assert result["elements"] == int(row["elements"])
        for key in ("stiffness_N_per_mm", "force_N"):
            assert result[key] == approx(float(row[key]), rel=1e-5)
        assert result["failure_load_N"] == approx(float(row["failure_load_N"]), rel=1e-3)


@pytest.fixture
def tibia(shared_data):
    return [shared_data / "bone" / "tibia.nii.gz", "--modulus", 8748]


def test_faims_energy_density(voxphys, shared_data, tibia, tmp_path):
    voxphys("bone", *tibia, "--out", tmp_path, "--no-report")
    wanted = load(shared_data / "bone" / "tibia_faim_sed.nii.gz")
    assert np.linalg.norm(load(tmp_path / "sed.nii.gz") - wanted) < 3e-3 * np.linalg.norm(wanted)


def test_tibia_in_shear_and_bending(voxphys, tibia):
    for direction, force, failure in ((0, 141.1, 141.383), (90, 135.7, 136.609)):
        result = voxphys("bone", *tibia, "--test", "shear", "--direction", direction)
        assert result["force_N"] == approx(force, abs=0.05)
        assert result["failure_load_N"] == approx(failure, rel=1e-3)
    assert voxphys("bone", *tibia, "--test", "bending")["moment_N_mm"] == approx(1287.2, rel=1e-4)


def test_tibias_load_history(voxphys, tibia):
    result = voxphys("load-history", *tibia)
    found = [result[key] for key in ("axial_N", "shear_x_N", "shear_y_N")]
    # parosol-py fits a sample of the voxels, and gives four digits.
    assert found == approx([134.72, 31.21, 33.18], rel=3e-3)


def test_faims_stiffness_matrix(voxphys, shared_data):
    result = voxphys("homogenize", shared_data / "bone" / "test25a.aim", "--modulus", 6829)
    matrix = np.array(result["stiffness_matrix_MPa"])
    assert np.diag(matrix) == approx(
        [1571.653, 2029.046, 1803.998, 734.405, 627.396, 745.749], 1e-5
    )
    assert matrix[[0, 0, 1], [1, 2, 2]] == approx([540.033, 513.822, 469.974], abs=1e-5 * 1571.653)


def test_slender_struts_between_frictionless_ends_settle(voxphys, shared_data, tmp_path):
    options = ["--test", "uniaxial", "--fields", "displacement", "--out", tmp_path, "--no-report"]
    result = voxphys(
        "bone", shared_data / "bone" / "hrpqct_cube.nii.gz", "--modulus", 1e4, *options
    )
    assert result["stiffness_N_per_mm"] == approx(626.5478, rel=1e-5)
    assert result["precision"] == "double"


def test_a_vertebra_without_flat_ends_is_refused(voxphys, shared_data):
    scan = shared_data / "bone" / "vertebra_labels.nii.gz"
    assert "5 and 2 voxels" in voxphys.fails("bone", scan, "--modulus", 1000)
