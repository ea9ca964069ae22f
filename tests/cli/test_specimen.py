"""A test measures the bone: partial ends, soft fill, masks, cores and what is dropped."""

import re

import numpy as np
import pytest
import scans
from direct import porous
from pytest import approx
from scipy import ndimage

UNIAXIAL = ("--modulus", 1000, "--test", "uniaxial")
STIFFNESS = "stiffness_N_per_mm"


@pytest.fixture
def save(tmp_path):
    def saved(voxels, name="scan", **geometry):
        voxels = voxels.astype("uint8") if voxels.dtype == bool else voxels
        return scans.save(tmp_path / f"{name}.nii", voxels, (1, 1, 1), **geometry)

    return saved


@pytest.fixture
def marrow(tmp_path):
    """The options for a scan whose label 1 is marrow, and whose label 2 is bone."""
    (tmp_path / "table.csv").write_text("label,E_MPa,nu\n1,0.01,0.3\n2,1000,0.3")
    return "--materials", tmp_path / "table.csv"


def wedged(shape, bottom, top=0, contact=0.4):
    """A block whose ends are cut at a slant, so many slices deep, beyond a share of its width."""
    z, _, x = np.indices(shape)
    slant = (x / (shape[2] - 1) - contact) / (1 - contact)
    return (z >= slant * bottom) & (shape[0] - 1 - z >= slant * top)


def core(width=20, height=12):
    _, y, x = np.indices((height, width, width)) - (width - 1) / 2
    return np.hypot(x, y) < width / 2


def offered(message):
    """The options that a refusal offers."""
    return re.search(r"--crop [0-9:,]+( --keep loaded)?", message).group().split()


@pytest.mark.parametrize("axis", range(3))
def test_partial_slices_are_trimmed_from_both_ends(voxphys, save, axis):
    scan = save(np.moveaxis(wedged((40, 6, 70), 1, 2), 0, 2 - axis))
    result = voxphys("bone", scan, *UNIAXIAL, "--axis", "xyz"[axis])
    assert (result["height_mm"], result["trimmed_slices"]) == (37, 3)
    assert result[STIFFNESS] == approx(1000 * 6 * 70 / 37, rel=1e-5)
    assert "37 mm" in result["notes"][-1]


@pytest.mark.parametrize(("depth", "contact"), [(1, 0.42), (2, 0.18), (3, 0.52), (1, 0.8)])
def test_a_tilted_common_region_leaves_the_bone_between_its_wedges(voxphys, save, depth, contact):
    shape = (64, 24, 24)
    bone = porous(shape, seed=1, share=0.7)
    mask = save(wedged(shape, depth, depth, contact), "mask")
    words = ("bone", save(bone), "--modulus", 1000)
    result = voxphys(*words, "--mask", mask)
    flat = voxphys(*words, "--crop", f":,:,{depth}:{64 - depth}")
    assert result[STIFFNESS] == approx(flat[STIFFNESS], rel=0.02)


def test_a_turn_of_one_degree_changes_little(voxphys, save):
    words = ("bone", save(np.ones((40, 4, 60), bool)), *UNIAXIAL)
    result = voxphys(*words, "--load-direction", "0.0175,0,1")
    assert result["failure_load_N"] == approx(7 * 4 * 60, rel=0.1)
    # The wedges lie askew to the file's slices, so no crop takes them off.
    assert "--crop" not in voxphys.fails(*words, "--load-direction", "0.2,0,1")


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--crop", "2:,1:9,3:"),
        ("--crop", "2:,:,1:", "--coarsen", 2),
        ("--resample", 2),
        ("--load-direction", "0,0,-1"),
    ],
)
def test_a_long_wedge_is_refused_with_a_crop_that_passes(voxphys, save, options):
    axes = [(0, 1, 0), (0, 0, 1), (1, 0, 0)]
    words = ("bone", save(wedged((64, 12, 24), 16), origin=(3, 4, 5), axes=axes), *UNIAXIAL)
    crop = offered(voxphys.fails(*words, *options))
    result = voxphys(*words, *crop, *options[2 * ("--crop" in options) :])
    assert result["trimmed_slices"] == 0
    assert result["height_mm"] == approx(48, abs=3)
    assert result["apparent_modulus_MPa"] == approx(1000, rel=0.02)


def test_a_sawn_cube_is_not_tested_on_its_ragged_ends(voxphys, save):
    bone = porous((48, 28, 28), seed=2, share=0.7)
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(2, 28, 28)), (0, 2, 2))
    bottom, top = (np.clip(9 * (each - each.min()) / np.ptp(each) - 3, 0, 6) for each in noise)
    z = np.arange(48)[:, None, None]
    words = ("--modulus", 1000, "--axis", "x")
    sawn = save((bone * ((z >= bottom) & (47 - z >= top))).T, "sawn")
    result = voxphys("bone", sawn, *words, *offered(voxphys.fails("bone", sawn, *words)))
    whole = voxphys("bone", save(bone.T), *words)
    assert result["apparent_modulus_MPa"] == approx(whole["apparent_modulus_MPa"], rel=0.05)


def struts(shape):
    """Posts of 2 x 2 voxels on a grid of 4, tied by a plate in every eighth slice."""
    z, y, x = np.indices(shape)
    return ((x % 4 < 2) & (y % 4 < 2)) | (z % 8 == 5)


@pytest.fixture
def model_of(voxphys, save, tmp_path):
    """The result of an export, which chooses the specimen and solves nothing."""
    deck = tmp_path / "deck.inp"
    return lambda bone, *words: voxphys("export", save(bone), deck, *words, "--overwrite")


@pytest.mark.parametrize("turns", range(4))
def test_a_strip_that_the_end_lacks_is_trimmed(model_of, turns):
    bone = porous((40, 30, 30), seed=3, share=0.5)
    np.rot90(bone, turns, (1, 2))[:3, :, 24:] = 0
    assert model_of(bone, *UNIAXIAL)["trimmed_slices"] == 3


@pytest.mark.parametrize("depth", [5, 9, 14])
def test_a_deep_step_is_refused_with_both_ways_out(voxphys, save, depth):
    bone = np.ones((40, 4, 12), bool)
    bone[:depth, :, 6:] = False
    words = ("bone", save(bone), *UNIAXIAL)
    message = voxphys.fails(*words)
    assert "--ends as-is" in message
    assert voxphys(*words, *offered(message))[STIFFNESS] == approx(48000 / (40 - depth), rel=1e-5)
    assert voxphys(*words, "--ends", "as-is")["elements"] == bone.sum()


def test_a_dished_end_is_trimmed(model_of):
    bone = np.ones((30, 12, 12), bool)
    bone[:2, 2:-2, 2:-2] = False
    assert model_of(bone, *UNIAXIAL)["trimmed_slices"] == 2


def test_every_command_can_take_the_ends_as_they_are(voxphys, save, tmp_path):
    bone = wedged((20, 4, 12), 1)
    words = (save(bone), "--modulus", 1000, "--ends", "as-is")
    for command in (
        ("plasticity", *words, "--yield-strain", 0.007, "--steps", 1, "--strain", 0.001),
        ("load-history", *words, "--cases", "axial"),
        ("export", words[0], tmp_path / "deck.inp", *words[1:]),
        ("homogenize", *words),
    ):
        assert voxphys(*command)["elements"] == bone.sum()


@pytest.mark.parametrize("soft", [[0, 1], [0, 1, 18, 19], [9, 10]])
def test_a_soft_layer_in_series_is_no_fill(voxphys, save, soft):
    moduli = np.full((20, 4, 4), 1000.0)
    moduli[soft] = 8
    result = voxphys("bone", save(moduli), "--modulus-image", "--poisson", 0)
    assert result[STIFFNESS] == approx(1 / np.sum(1 / (16 * moduli[:, 0, 0])), rel=1e-5)
    assert result["failure_load_N"] == approx(0.007 * 8 * 16, rel=1e-3)


@pytest.mark.parametrize("reach", [slice(3, 9), slice(None)])
def test_weak_bone_around_an_implant_is_no_fill(voxphys, save, reach):
    moduli = np.full((12, 6, 6), 40.0)
    moduli[reach, 2:4, 2:4] = 110000
    words = ("bone", save(moduli), "--modulus-image")
    found, plain = voxphys(*words), voxphys(*words, "--ends", "as-is", "--soft-fill", 0)
    for key in (STIFFNESS, "failure_load_N"):
        assert found[key] == approx(plain[key])


def test_soft_voxels_that_may_be_marrow_or_tissue_are_refused(voxphys, save):
    padded = np.pad(np.where(struts((16, 10, 10)), 1e4, 3), ((0, 2), (0, 0), (0, 0)))
    padded[-2:] = 3
    pinned = np.full((6, 10, 10), 30.0)
    pinned[:, 4:6, 4:6] = 3600
    for moduli in (padded, pinned):
        words = ("bone", save(moduli), "--modulus-image")
        limit = re.search(r"--soft-fill ([0-9.]+) to leave", voxphys.fails(*words)).group(1)
        marrow, tissue = (voxphys(*words, "--soft-fill", each) for each in (limit, 0))
        assert marrow[STIFFNESS] == approx(tissue[STIFFNESS])
        assert marrow["bone_volume_fraction"] == approx(np.mean(moduli > 100))


@pytest.mark.parametrize(("bone", "soft"), [(10000, 60), (1500, 20)])
@pytest.mark.parametrize("excluded", [(), ("--exclude-labels", 1), ("--exclude-labels", 2)])
def test_stiff_marrow_hides_no_end_whatever_is_excluded(model_of, tmp_path, bone, soft, excluded):
    (tmp_path / "table.csv").write_text(f"label,E_MPa,nu\n1,{soft},0.3\n2,{bone},0.3")
    labels = 1 + (struts((30, 12, 24)) & wedged((30, 12, 24), 2)).astype("uint8")
    result = model_of(labels, "--materials", tmp_path / "table.csv", *excluded)
    assert result["trimmed_slices"] == 2


def test_two_bones_in_soft_tissue_are_two_and_must_both_reach_the_ends(voxphys, save, marrow):
    labels = np.full((20, 4, 12), 2, "uint8")
    labels[:, :, 5:8] = 1
    result = voxphys("bone", save(labels), *marrow)
    assert (result["pieces"], result["bone_volume_fraction"]) == (2, 0.75)
    labels[:4, :, 8:] = 1
    assert offered(voxphys.fails("bone", save(labels), *marrow)) == ["--crop", "0:12,0:4,4:20"]


def flat_specimens():
    z, y, x = np.indices((30, 30, 30))
    radius = np.hypot(x - 14.5, y - 14.5)
    yield radius < 8 + z / 5
    yield radius**2 < 14**2 * (1 - (z / 32) ** 2)
    yield radius < 14 - (z - 14.5) ** 2 / 150
    yield radius < np.where(z < 8, 6, 12)
    yield sum((along + 2) % 6 > 3 for along in (x, y, z)) > 1
    yield from (porous((16, 20, 20), seed, 0.5) for seed in range(8))


def test_taper_shoulders_lattices_and_noise_are_no_partial_ends(voxphys, save, tmp_path):
    for bone in flat_specimens():
        result = voxphys("export", save(bone), tmp_path / "deck.inp", *UNIAXIAL, "--overwrite")
        assert (result["trimmed_slices"], result["elements"]) == (0, bone.sum())


def test_every_command_trims_alike(voxphys, save, tmp_path):
    words = (save(wedged((20, 4, 12), 1)), "--modulus", 1000)
    for command in (
        ("plasticity", *words, "--yield-strain", 0.007, "--steps", 1, "--strain", 0.001),
        ("load-history", *words, "--cases", "axial"),
        ("export", words[0], tmp_path / "deck.inp", *words[1:]),
    ):
        result = voxphys(*command)
        assert (result["elements"], result["height_mm"], result["pieces"]) == (19 * 48, 19, 1)
    assert voxphys("homogenize", *words)["youngs_moduli_MPa"] == approx([1000] * 3, rel=1e-3)


def test_marrow_neither_fails_nor_adapts(voxphys, save, marrow):
    bone = porous((12, 12, 12), seed=4)
    void, filled = (save(bone, "void"), "--modulus", 1000), (save(bone + 1), *marrow)
    moduli = (save(np.where(bone, 1000, 0.01), "moduli"), "--modulus-image")
    wanted = voxphys("bone", *void)["failure_load_N"]
    for words in (filled, moduli):
        assert voxphys("bone", *words)["failure_load_N"] == approx(wanted, rel=2e-3)
    wanted = voxphys("load-history", *void)["axial_N"]
    assert voxphys("load-history", *filled)["axial_N"] == approx(wanted, rel=2e-3)


def test_soft_bone_is_no_fill(voxphys, save):
    moduli = np.ones((20, 4, 4)) * np.geomspace(20, 20000, 20)[:, None, None]
    result = voxphys("bone", save(moduli.repeat(2, 0)[1:]), "--modulus-image", "--poisson", 0)
    assert result["failure_load_N"] == approx(0.007 * 20 * 16, rel=1e-3)


def test_marrow_does_not_hide_a_partial_end(voxphys, save, marrow):
    scan = save(1 + wedged((30, 4, 20), 2).astype("uint8"))
    result = voxphys("bone", scan, *marrow, "--test", "uniaxial")
    assert result[STIFFNESS] == approx(1000 * 80 / 28, rel=1e-5)


def test_apparent_values_refer_to_the_mask(voxphys, save):
    mask = save(core(), "mask")
    for bone in (core(), core() & (np.arange(20) < 10)):
        result = voxphys("bone", save(bone), *UNIAXIAL, "--mask", mask)
        assert result["apparent_modulus_MPa"] == approx(1000 * bone.sum() / core().sum(), 1e-5)
        assert result["section_mm2"] == core()[0].sum()


@pytest.mark.parametrize("case", ["bare", "masked", "periodic", "lying", "padded", "in marrow"])
def test_a_core_is_homogenised_only_in_a_box_that_it_fills(voxphys, save, marrow, case):
    scan = {
        "masked": np.ones_like(core()),
        "lying": core().T,
        "padded": np.pad(np.ones((8, 8, 8), bool), ((0, 0), (2, 2), (0, 3))),
        "in marrow": 1 + core().astype("uint8"),
    }.get(case, core())
    words = ("homogenize", save(scan), *(marrow if case == "in marrow" else ("--modulus", 1000)))
    words += {"masked": ("--mask", save(core(), "mask")), "periodic": ("--periodic",)}.get(case, ())
    result = voxphys(*words, *offered(voxphys.fails(*words)))
    assert result["youngs_moduli_MPa"] == approx([1000] * 3, rel=1e-3)
    assert result["elements"] > 0.55 * np.sum(scan == scan.max()) * (
        0.78 if case == "masked" else 1
    )


@pytest.mark.parametrize("case", ["rounded", "notched"])
def test_a_box_that_lacks_corners_is_not_homogenised(voxphys, save, case):
    _, y, x = np.indices((8, 24, 24)) - 11.5
    bone = np.hypot(x, y) < 13.5 if case == "rounded" else (x < 4) | (y < 4)
    words = ("homogenize", save(bone), "--modulus", 1000)
    result = voxphys(*words, *offered(voxphys.fails(*words)))
    assert result["youngs_moduli_MPa"] == approx([1000] * 3, rel=1e-3)


def test_a_mask_that_is_a_box_is_the_box(voxphys, save):
    mask = save(np.pad(np.ones((4, 5, 6), bool), 3), "mask")
    result = voxphys(
        "homogenize", save(np.ones((10, 11, 12), bool)), "--modulus", 9, "--mask", mask
    )
    assert result["youngs_moduli_MPa"] == approx([9] * 3, rel=1e-3)
    assert (result["size_mm"], result["bone_volume_fraction"]) == ([6, 5, 4], 1)


def test_the_cell_of_a_lattice_is_no_core(voxphys, save):
    cell = sum(abs(along - 7.5) < 3 for along in np.indices((16, 16, 16))) > 1
    assert voxphys("homogenize", save(cell), "--modulus", 9)["size_mm"] == [16] * 3


def test_what_is_dropped_counts_in_sum(voxphys, save):
    columns = np.zeros((20, 1, 50), bool)
    columns[:19, :, ::2] = columns[:, :, :3:2] = True
    words = ("bone", save(columns), *UNIAXIAL)
    message = voxphys.fails(*words)
    assert "437 voxels" in message
    assert voxphys(*words, *offered(message))[STIFFNESS] == approx(25000 / 19, rel=1e-5)
    assert voxphys(*words, "--keep", "loaded")[STIFFNESS] == approx(2000 / 20, rel=1e-5)
    held = ("bone", words[1], "--modulus", 1, "--support", "x=0:1 z=0 uz=0")
    held += ("--support", "z=20 uz=-1")
    assert "437 voxels" in voxphys.fails(*held)
    assert voxphys(*held, "--keep", "loaded")["dropped_voxels"] == 437
    crumbs = np.zeros((20, 4, 50), bool)
    crumbs[:, :, :2] = crumbs[1:9, 1, 4::2] = True
    assert "184 voxels" in voxphys.fails("homogenize", save(crumbs), "--modulus", 1)


def test_the_summary_shows_two_bones(voxphys, save):
    bones = np.ones((8, 3, 7), bool)
    bones[:, :, 3] = False
    summary = voxphys.run("bone", save(bones), "--modulus", 1000).stdout
    assert re.search(r"Pieces +2 separate bones", summary)


def test_the_spine_preset_has_crawfords_strength(voxphys, save):
    words = ("bone", save(np.full((20, 8, 8), 200.0)), "--density-unit", "mg/cm3", "--threshold", 0)
    result = voxphys(*words, "--preset", "spine")
    assert result["height_mm"] == 28
    assert result["failure_load_N"] == approx(0.0068 * result[STIFFNESS] * 20)
    assert result["failure_factor"] == approx(result["failure_load_N"] / result["force_N"])
    spelt = voxphys(*words, "--density-law", "2980,1.05", "--end-caps", "--test", "free-top")
    assert result["pistoia_load_N"] == approx(spelt["failure_load_N"])
    assert "parosol-py 0.1.21" in result["preset"]["source"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--modulus 1000 --force 100 --strain 0.01", "not both"),
        ("--modulus 1000 --cap-thickness 10", "need --end-caps"),
        ("--modulus 1000 --critical-strain 0.7", "0.007 for 0.7%"),
        ("--modulus 1000 --critical-volume 2", "0.02 for 2%"),
        ("--modulus 1000 --strain 0.5", "0.01 for 1%"),
        ("--modulus 8.748e9", "in MPa"),
        ("--modulus-image", "in MPa"),
    ],
)
def test_a_value_in_the_wrong_unit_or_place_is_refused(voxphys, save, options, cause):
    assert cause in voxphys.fails("bone", save(np.full((3, 3, 3), 8.748e9)), *options.split())


@pytest.mark.parametrize("seed", range(1, 9))
def test_a_phantom_of_a_few_struts_has_no_partial_ends(voxphys, tmp_path, seed):
    scan = tmp_path / "bone.nii"
    voxphys("phantom", scan, "--size", 24, "--volume-fraction", 0.2, "--seed", seed)
    result = voxphys("export", scan, tmp_path / "a.inp", "--modulus", 1000, "--keep", "loaded")
    assert result["trimmed_slices"] == 0
