"""The texts of --support and --load, against closed forms and a direct solve."""

import os
import re
import subprocess

import numpy as np
import pytest
from direct import CORNERS, Model
from pytest import approx
from scans import save

SIDES = (0.5, 0.4, 0.3)
E = 1000
BASE = ["--support", "z=0 ux=0 uy=0 uz=0"]


@pytest.fixture(scope="module")
def labels():
    """A block with a step on its top, in columns of the labels 1 to 3."""
    labels = np.zeros((5, 3, 6), "uint8")
    labels[:4] = [1, 1, 2, 3, 3, 3]
    labels[4, :, 4:] = 3
    return labels


@pytest.fixture(scope="module")
def words(labels, tmp_path_factory):
    scan = save(tmp_path_factory.mktemp("supports") / "block.nii", labels, SIDES)
    return ["bone", scan, "--modulus", E]


@pytest.fixture(scope="module")
def model(labels):
    return Model(E * (labels > 0).astype(float), SIDES)


def shares_of(model, cells, corners):
    """Each cell gives equal parts to these corners. `cells` is indexed [z, y, x]."""
    places = (np.argwhere(cells)[:, None, ::-1] + corners).reshape(-1, 3)
    counts = (model.nodes[:, None] == places).all(2).sum(1)
    return counts / counts.sum()


def assert_loaded(result, model, shares):
    fixed = np.repeat(model.face(2)[0][:, None], 3, 1)
    u = model.solve(fixed, 0.0, np.outer(shares, (0, 0, -100)))
    assert result["strain_energy_N_mm"] == approx(np.sum(u * model.forces(u)) / 2, rel=1e-5)
    assert result["loads"][0]["displacement_mm"] == approx(shares @ u, rel=1e-3, abs=1e-5)


TOP = CORNERS[CORNERS[:, 2] == 1]


@pytest.mark.parametrize(
    ("text", "chosen", "layers", "corners"),
    [
        ("z=4 label=2", [2], np.s_[3:4], TOP),
        # The plane runs over the step's foot, and through the taller part beside it.
        ("z=4", [1, 2, 3], np.s_[3:4], TOP),
        ("label=2", [2], np.s_[:], CORNERS),
        ("label=1 label=2", [1, 2], np.s_[:], CORNERS),
        ("label=1,3 z=1:3", [1, 3], np.s_[1:3], CORNERS),
    ],
)
def test_a_load_is_even_on_its_region_alone(
    voxphys, words, labels, model, text, chosen, layers, corners
):
    cells = np.zeros(labels.shape, bool)
    cells[layers] = np.isin(labels[layers], chosen)
    result = voxphys(*words, *BASE, "--load", f"{text} fz=-100")
    assert_loaded(result, model, shares_of(model, cells, corners))


def test_a_region_outside_the_bone_presses_on_the_faces_that_it_touches(
    voxphys, words, labels, model, tmp_path
):
    regions = np.ones_like(labels)
    regions[4, :2, :2] = 7
    regions = save(tmp_path / "regions.nii", regions, SIDES)
    result = voxphys(*words, "--regions", regions, *BASE, "--load", "label=7 fz=-100")
    cells = np.zeros(labels.shape, bool)
    cells[3, :2, :2] = True
    assert_loaded(result, model, shares_of(model, cells, TOP))


def test_supports_that_share_an_edge_balance_the_load(voxphys, words, model):
    texts = ["z=0 ux=0 uy=0 uz=0", "x=0 ux=0 uz=0"]
    load = ["--load", "z=4 fx=7 fy=-3 fz=-100"]
    result = voxphys(*words, *(f"--support={text}" for text in texts), *load)
    first, second = (np.array(support["reaction_N"]) for support in result["supports"])
    assert first + second == approx([-7, 3, 100], abs=0.01)
    cells = np.zeros((5, 3, 6), bool)
    cells[3] = True
    forces = np.outer(shares_of(model, cells, TOP), (7, -3, -100))
    held = [np.outer(model.face(2)[0], (1, 1, 1)), np.outer(model.face(0)[0], (1, 0, 1))]
    reactions = model.forces(model.solve(sum(held) > 0, 0.0, forces)) - forces
    assert second == approx((reactions * held[1] / np.maximum(sum(held), 1)).sum(0), abs=0.01)


def test_units_spaces_and_commas_give_the_plain_result(voxphys, words):
    plain = ["--support", "z=5 ux=0 uz=-0.01", "--load", "x=0 fx=20 fy=3"]
    typed = ["--support", " Z = 5, ux=0; UZ=-10um ", "--load", "x=0, fx=0.02 kN, fy=3N"]
    agreeing = ["--support", "z=5 x=5:6 uz=-0.01mm"]
    expected = voxphys(*words, *BASE, *plain)["strain_energy_N_mm"]
    found = voxphys(*words, "--support", "z=0 ux=0, uy=0, uz=0", *typed, *agreeing)
    assert found["strain_energy_N_mm"] == approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("flag", "text", "cause"),
    [
        ("--load", "z=4 z=5 fz=-1", "z= is given twice"),
        ("--load", "z=4 fz=-1 FZ=-2", "fz= is given twice"),
        ("--support", "z=5 ux=0 ux=0 uz=-1", "ux= is given twice"),
        ("--load", "label=2,9 fz=-1", "the label 9"),
        ("--load", "label=femur fz=-1", "'femur'"),
        ("--load", "z=4:2 fz=-1", "lower node first"),
        ("--load", "z=1.2mm fz=-1", "must name nodes"),
        ("--load", "z=4 fz=-1MPa", "MPa"),
        ("--load", "z=4 fz=-1,5", "-1,5"),
        ("--support", "z=5 ux=uy=uz=0", "ux="),
        ("--support", "top z=5 uz=1", "'top'"),
        ("--load", "z=5 x=0:2 fz=-1", "touches no bone"),
    ],
)
def test_a_doubtful_text_is_refused(voxphys, words, flag, text, cause):
    assert cause in voxphys.fails(*words, *BASE, flag, text).replace(f"in '{text}'", "")


def test_supports_on_labels_need_no_more_memory_than_those_on_planes(voxphys, tmp_path):
    if "VOXPHYS_SANITIZED" in os.environ:
        pytest.skip("the sanitizers' own memory hides the program's")
    labels = np.ones((48, 48, 48), "uint8")
    labels[-2:] = 2
    scan = save(tmp_path / "block.nii", labels, SIDES)

    def peak_bytes(support):
        words = ["bone", scan, "--labels", "1,2", "--modulus", E]
        words += ["--support", support, "--load", "z=48 fz=-1"]
        command = voxphys.command(*words, "--tolerance", 0.1, "--threads", 1, "--device", "cpu")
        # A child's own peak starts at its parent's, so a small program must start it.
        process = subprocess.run(
            ["time", "-f", "peak %M", *command], capture_output=True, text=True, check=True
        )
        return 1024 * int(re.search(r"peak (\d+)", process.stderr)[1])

    # The solver takes about 75 bytes for each element, and the supports may add a tenth.
    on_plane = peak_bytes("z=0 ux=0 uy=0 uz=0")
    assert peak_bytes("label=1 ux=0 uy=0 uz=0") < on_plane + 7.5 * labels.size
