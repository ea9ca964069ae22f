"""`voxphys parosol`, against a direct solver and against ParOSol itself."""

import fcntl
import os
import re
import resource
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from foreign_models import (
    Solution,
    assert_close,
    compression,
    isotropic,
    numbers_of,
    on_plane,
    porous,
    write_parosol,
)

SIDES = (0.5, 0.5, 0.5)
ORDER = [0, 1, 2, 5, 3, 4]
ALL_FLAGS = [
    "--SED",
    "--EFF",
    "--VonMises",
    "--e_dev",
    "--e_vol",
    "--strain",
    "--stress",
    "--DP_s",
    "--DP_e",
]


@pytest.fixture
def case(tmp_path):
    return write_parosol(tmp_path / "case.h5", porous(), compression(porous()))


@pytest.fixture(scope="module")
def expected():
    return Solution(porous(), SIDES, compression(porous()))


def tables(path, group="Solution"):
    with h5py.File(path) as file:
        return {name: values[()] for name, values in file[group].items()}


def tensors(components, shear=1):
    return (components * [1, 1, 1, shear, shear, shear])[:, [[0, 5, 4], [5, 1, 3], [4, 3, 2]]]


def test_writes_tu_wiens_output(voxphys, case, expected):
    result = voxphys("parosol", "--level", 4, "--tol", "1e-8", case)
    mesh, solution = tables(case, "Mesh"), tables(case)
    moduli = porous().T[tuple(expected.voxels.T)]
    assert result["dialect"] == "tu-wien"
    assert result["modulus_range_MPa"] == [moduli.min(), moduli.max()]
    assert result["stiffness_N_per_mm"] == pytest.approx(2 * expected.energy / 0.0625**2)
    assert [mesh[name].dtype for name in sorted(mesh)] == ["f8", "i4", "i4"]
    np.testing.assert_array_equal(mesh["Coordinates"], 0.5 * expected.nodes)
    np.testing.assert_array_equal(
        mesh["Elements"], 1 + expected.elements[:, [0, 1, 3, 2, 4, 5, 7, 6]]
    )
    np.testing.assert_array_equal(mesh["Material IDs"], moduli.astype(int)[:, None])
    principal = np.linalg.eigvalsh(tensors(expected.stress))
    wanted = {
        "Nodal displacements": expected.displacements,
        "Nodal forces": expected.forces,
        "SED": expected.sed[:, None],
        "EFF": np.sqrt(2 * expected.sed / moduli)[:, None],
        "VonMises": np.sqrt(4.5 * principal.var(1))[:, None],
        "Element strain": expected.strain[:, ORDER],
        "Element stress": expected.stress[:, ORDER],
    }
    assert {name: (v.shape, v.dtype) for name, v in solution.items()} == {
        name: (v.shape, "f8") for name, v in wanted.items()
    }
    for name, values in wanted.items():
        assert_close(solution[name], values, 1e-6)


def test_field_flags_select_parosol_py_and_gpa(voxphys, tmp_path, expected):
    case = write_parosol(tmp_path / "case.h5", porous() / 1000, compression(porous()))
    assert voxphys("parosol", *ALL_FLAGS, case)["dialect"] == "parosol-py"
    solution = tables(case)
    assert_close(solution["force"], expected.forces)
    for letter, values, shear in (("e", expected.strain, 0.5), ("s", expected.stress, 1)):
        principal = np.linalg.eigvalsh(tensors(values, shear))
        for i, axes in enumerate(["xx", "yy", "zz", "yz", "xz", "xy"]):
            assert_close(solution[f"{letter}_{axes}"], values[:, i], 1e-4)
        assert_close(np.hstack([solution[f"{letter}{i}"] for i in (3, 2, 1)]), principal)
        measure = np.sqrt(1.5 * principal.var(1)) + 0.02673 * principal.sum(1)
        assert_close(solution[f"DP_{letter}"], measure)
        if letter == "e":
            assert_close(solution["e_vol"], principal.sum(1))
            assert_close(solution["e_dev"], np.sqrt(4.5 * principal.var(1)))
    voxphys("parosol", "--EFF", case)
    assert set(tables(case)) == {"disp", "force", "EFF"}
    voxphys("parosol", "--dialect", "parosol-py", case)
    assert set(tables(case)) == {"disp", "force", "EFF", "SED", "VonMises"}


def test_a_soft_model_needs_its_dialect(voxphys, tmp_path, expected):
    case = write_parosol(tmp_path / "case.h5", porous() / 1000, compression(porous()))
    assert re.search(r"2\.0\d* to 11\.9\d* MPa.*--dialect", voxphys.fails("parosol", case))
    result = voxphys("parosol", "--dialect", "tu-wien", "--SED", case)
    assert result["strain_energy_N_mm"] == pytest.approx(expected.energy / 1000)


@pytest.mark.parametrize("tolerance", [1e-2, 1e-6, 1e-11])
def test_prints_the_true_residual(voxphys, case, expected, tmp_path, tolerance):
    link = tmp_path / "parosol"
    link.symlink_to(voxphys.path)
    printed = type(voxphys)(link).run("--tol", tolerance, case).stdout
    lines = dict(re.findall(r"^#  ([\w ]+): +(\S+)$", printed, re.MULTILINE))
    residual = expected.residual(tables(case)["Nodal displacements"])
    assert residual <= tolerance * expected.first_residual
    assert float(lines["Absolute residuum"]) == pytest.approx(residual, rel=1e-2)
    relative = residual / expected.first_residual
    assert float(lines["Relative residuum"]) == pytest.approx(relative, rel=1e-2, abs=0)
    assert int(lines["Nr of It"]) > 0
    assert float(lines["Overall"]) > 0
    assert re.search(r"Modulus range .* MPa", printed)


@pytest.mark.parametrize(("seed", "ranks"), [(1, 1), (2, 1), (3, 3)])
def test_forces_ratios_and_sides(voxphys, tmp_path, seed, ranks):
    random = np.random.default_rng(seed)
    moduli = porous(seed, (37, 3, 4))
    ratios = np.where(moduli > 0, random.uniform(-0.2, 0.45, moduli.shape), np.nan).astype("f4")
    fixed = on_plane(moduli, 0, {0: 0, 1: 1e-16, 2: 0})
    loaded = on_plane(moduli, 37, dict(enumerate(random.integers(1, 9, 3) / 8)))
    overruled = [(*loaded[0][:4], 50)]
    case = write_parosol(
        tmp_path / "case.h5", moduli, fixed, overruled + loaded, Poissons_ratio_Image=ratios
    )
    program = voxphys if ranks == 1 else voxphys.on_ranks(ranks)
    program("parosol", case, "--voxel-size", "0.5,0.6,0.4", "--threads", 1)
    expected = Solution(
        moduli,
        (0.5, 0.6, 0.4),
        fixed,
        loaded,
        lambda *voxel: isotropic(float(moduli[voxel]), float(ratios[voxel])),
    )
    solution = tables(case)
    assert_close(solution["Nodal displacements"], expected.displacements)
    assert_close(solution["Nodal forces"], expected.forces)
    assert_close(solution["Element stress"], expected.stress[:, ORDER])


def test_loose_voxels_keep_their_rows_and_supports_in_the_void_do_nothing(voxphys, tmp_path):
    moduli = np.zeros((4, 2, 5), "f4")
    moduli[:, :, :2] = 5000
    fixed = compression(moduli, lateral=False)
    moduli[1, 0, 4] = 5000
    case = write_parosol(tmp_path / "case.h5", moduli, [*fixed, (4, 2, 4, 2, 1)])
    result = voxphys("parosol", case)
    assert result["stiffness_N_per_mm"] == pytest.approx(5000 * 1 / 2)
    assert (result["dropped_voxels"], len(result["notes"])) == (1, 2)
    assert_close(tables(case)["EFF"], [0.0625 / 2] * 16 + [0])


def test_a_piece_that_hangs_by_an_edge_carries_load_but_may_not_turn(voxphys, tmp_path):
    moduli = np.zeros((8, 4, 4), "f4")
    moduli[:4, :2] = moduli[4:, 2:] = 5000
    case = write_parosol(tmp_path / "case.h5", moduli, compression(moduli))
    expected = Solution(moduli, SIDES, compression(moduli))
    assert voxphys("parosol", case)["strain_energy_N_mm"] == pytest.approx(expected.energy)
    fixed = on_plane(moduli, 0, {0: 0, 1: 0, 2: 0})
    write_parosol(case, moduli, fixed, on_plane(moduli, 8, {0: 1}))
    assert voxphys("parosol", case)["dropped_voxels"] == 0
    write_parosol(case, moduli, fixed, on_plane(moduli, 8, {2: -1}))
    assert "free to move" in voxphys.fails("parosol", case)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_sliver_with_a_voxel_that_is_free_to_turn(voxphys, tmp_path, ranks):
    moduli = np.zeros((12, 12, 53), "f4")
    moduli[:, :, :12] = moduli[5, 3:5, :52] = 7000
    ratios = np.random.default_rng(0).choice([0.125, 0.375], moduli.shape).astype("f4")
    fixed = compression(moduli)
    expected = Solution(moduli, SIDES, fixed, law=lambda *at: isotropic(7000, float(ratios[at])))
    moduli[6, 5, 52] = 7000
    case = write_parosol(tmp_path / "case.h5", moduli, fixed, Poissons_ratio_Image=ratios)
    program = voxphys if ranks == 1 else voxphys.on_ranks(ranks)
    program("parosol", case, "--tol", "1e-14", "--threads", 1)
    nodes = np.rint(2 * tables(case, "Mesh")["Coordinates"])
    found = tables(case)["Nodal displacements"][numbers_of(expected.nodes, nodes.astype(int))]
    assert_close(found, expected.displacements)


def test_a_residual_that_rounding_limits_is_reported_as_it_is(voxphys, tmp_path):
    moduli = np.full((40, 2, 2), 5000, "f4")
    fixed, loaded = on_plane(moduli, 0, {0: 0, 1: 0, 2: 0}), on_plane(moduli, 40, {0: 1})
    case = write_parosol(tmp_path / "case.h5", moduli, fixed, loaded)
    result = voxphys("parosol", case, "--tol", "1e-14")
    assert 1e-14 < result["relative_residual"] < 1e-8
    assert "double precision" in result["notes"][0]
    expected = Solution(moduli, SIDES, fixed, loaded)
    assert_close(tables(case)["Nodal displacements"], expected.displacements, 1e-8)


def test_more_ratios_than_materials_are_rounded(voxphys, tmp_path):
    moduli = np.full((42, 40, 40), 5000, "f4")
    ratios = (0.3 + 2.0**-25 * np.arange(moduli.size)).astype("f4").reshape(moduli.shape)
    fixed = compression(moduli, lateral=False)
    case = write_parosol(tmp_path / "case.h5", moduli, fixed, Poissons_ratio_Image=ratios)
    assert "rounded" in voxphys("parosol", case, "--tol", "1e-4")["notes"][0]
    strain = tables(case)["Element strain"]
    assert -strain[:, 0].sum() / strain[:, 2].sum() == pytest.approx(ratios.mean(), rel=1e-4)


def with_voxel(value):
    moduli = porous()
    moduli[3, 2, 1] = value
    return moduli


def cut():
    moduli = porous()
    moduli[4] = 0
    return moduli


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"Image": with_voxel(np.nan)}, "NaN at x, y, z = 1, 2, 3"),
        ({"Image": with_voxel(-5)}, "-5 at"),
        ({"Image": with_voxel(np.inf)}, "inf at"),
        ({"Image": 0 * porous()}, "no bone"),
        ({"Image": porous()[0]}, "three axes"),
        ({"Image": "text"}, "no array of numbers"),
        ({"Image": porous()[:5]}, "run from 0 to 5, 6, 7, 2"),
        ({"Image": cut()}, "no load path"),
        ({"Poisons_ratio": 0.5}, "Poisson ratio"),
        ({"Poisons_ratio": None}, "no /Image_Data/Poisons_ratio"),
        ({"Poissons_ratio_Image": np.full((9, 6, 7), 0.5)}, "Poisson ratio"),
        ({"Poissons_ratio_Image": np.full((7, 6, 9), 0.3)}, "shape of Image"),
        ({"Voxelsize": 0}, "Voxelsize"),
        ({"Voxelsize": [0.5, 0.5, 0.6]}, "--voxel-size"),
        ({"Fixed_Displacement_Values": [0.0]}, "for each of the 1 values"),
        ({"fixed": compression(porous(), 1e-16)}, "no load"),
        ({"fixed": compression(porous(), np.nan)}, "nan"),
        ({"fixed": [], "loaded": [(1, 1, 1, 2, 1)]}, "free to move"),
        ({"Image": np.pad(porous(), (0, 2)), "loaded": [(9, 8, 11, 2, 1)]}, "no bone"),
    ],
)
def test_a_bad_model_is_refused_and_left_alone(voxphys, tmp_path, changes, cause):
    given = {"fixed": compression(porous()), **changes}
    case = write_parosol(tmp_path / "case.h5", porous(), **given)
    before = case.read_bytes()
    assert cause in voxphys.fails("parosol", case)
    assert case.read_bytes() == before
    assert list(tmp_path.iterdir()) == [case]


@pytest.mark.parametrize("flag", ["--toll=1e-6", "--sed", "--tol=0", "--level=-1", "--dialect=eth"])
def test_a_bad_flag_is_refused(voxphys, case, flag):
    assert flag.split("=")[0] in voxphys.fails("parosol", flag, case)


def test_a_nonlinear_or_oversized_model_is_refused(voxphys, case):
    with h5py.File(case, "a") as file:
        del file["Image_Data/Image"]
        file.create_dataset("Image_Data/Image", (60000,) * 3, "f4", chunks=(8, 8, 8))
    assert "claims" in voxphys.fails("parosol", case)
    with h5py.File(case, "a") as file:
        file.create_group("Nonlinear").attrs["enabled"] = 1
    assert "nonlinear" in voxphys.fails("parosol", case)


def test_a_damaged_file_never_crashes(voxphys, case):
    whole = np.frombuffer(case.read_bytes(), "u1")
    random = np.random.default_rng(0)
    for length in (0, 7, 900, len(whole) - 1):
        case.write_bytes(whole[:length])
        assert str(case) in voxphys.fails("parosol", case)
    for _ in range(40):
        damaged = whole.copy()
        damaged[random.integers(0, 2600, 3)] = random.integers(0, 256, 3)
        case.write_bytes(damaged)
        assert voxphys.run("parosol", case).returncode in (0, 2)


def test_a_large_compressed_image_is_read_in_runs(voxphys, tmp_path):
    moduli = np.zeros((90, 250, 260), "f4")
    moduli[:, 200:202, 3:5] = np.linspace(1000, 9000, 90)[:, None, None]
    case = write_parosol(tmp_path / "case.h5", None, compression(moduli), Poisons_ratio=[0.0])
    with h5py.File(case, "a") as file:
        file.create_dataset("Image_Data/Image", data=moduli, chunks=(7, 50, 50), compression=1)
    in_series = 1 / (0.5 / moduli[:, 200, 3].astype(float)).sum()
    assert voxphys("parosol", case)["stiffness_N_per_mm"] == pytest.approx(in_series)


def test_a_failed_write_loses_nothing(voxphys, case):
    voxphys("parosol", "--SED", "--dialect", "parosol-py", case)
    before = case.read_bytes()
    for limit in (len(before) // 2, len(before) + 100):

        def fill_disk(limit=limit):
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        assert "cannot be written" in voxphys.fails("parosol", case, preexec_fn=fill_disk)
        assert case.read_bytes() == before
        assert list(case.parent.iterdir()) == [case]


def test_a_kill_while_writing_loses_nothing(voxphys, tmp_path):
    moduli = np.full((30, 30, 30), 5000, "f4")
    case = write_parosol(tmp_path / "case.h5", moduli, compression(moduli))
    before = case.read_bytes()
    with subprocess.Popen(voxphys.command("parosol", case), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                if (tmp_path / ".case.h5.partial").stat().st_size > len(before):
                    process.kill()
            except FileNotFoundError:
                continue
    whole = write_parosol(tmp_path / "whole.h5", moduli, compression(moduli))
    voxphys("parosol", whole)
    assert case.read_bytes() == before or np.array_equal(
        tables(case)["Element stress"], tables(whole)["Element stress"]
    )
    whole.unlink()
    voxphys("parosol", case)
    assert list(tmp_path.iterdir()) == [case]


def test_the_rest_of_the_file_and_its_link_and_mode_are_kept(voxphys, case):
    with h5py.File(case, "a") as file:
        file["Notes/specimen"] = [7]
        file["Solution/stale"] = [1]
    case.chmod(0o640)
    link = case.with_name("link.h5")
    link.symlink_to(case.name)
    voxphys("parosol", link)
    size = case.stat().st_size
    for _ in range(3):
        voxphys("parosol", link)
    assert case.stat().st_size < 1.2 * size
    assert link.is_symlink()
    assert case.stat().st_mode & 0o777 == 0o640
    assert tables(case, "Notes") == {"specimen": 7}
    assert "stale" not in tables(case)
    np.testing.assert_array_equal(tables(case, "Image_Data")["Image"], porous())


def test_two_runs_do_not_share_a_file(voxphys, case):
    with open(case.with_name(".case.h5.partial"), "w") as other:
        fcntl.flock(other, fcntl.LOCK_EX)
        assert "another run" in voxphys.fails("parosol", case)


@pytest.mark.parametrize("ranks", [1, 2])
def test_parosol_pys_wrapper_gives_its_own_result(voxphys, tmp_path, monkeypatch, ranks):
    wrapper = pytest.importorskip("parosol_py")
    if ranks > 1:
        voxphys.on_ranks(ranks)
    monkeypatch.setenv("OMPI_MCA_rmaps_base_oversubscribe", "1")
    os.symlink(voxphys.path, tmp_path / "parosol")
    # Some of these voxels are joined only by an edge.
    moduli = porous(4, (12, 10, 11)) * (np.random.default_rng(4).random((12, 10, 11)) < 0.65)
    options = {
        "material": moduli,
        "spacing": (0.082,) * 3,
        "poisson_ratio": np.where(moduli.T > 7000, 0.35, 0.25),
        "outputs": ("sed", "von_mises", "effective_strain", "volumetric_strain", "stress"),
        "tolerance": 1e-8,
    }
    theirs = wrapper.solve(work_dir=tmp_path / "theirs", **options)
    ours = wrapper.solve(
        work_dir=tmp_path / "ours", executable=tmp_path / "parosol", mpi_processes=ranks, **options
    )
    for name in (*options["outputs"][:-1], "forces"):
        assert_close(ours.fields[name], theirs.fields[name])
    for axes, values in theirs.fields["stress"].items():
        assert_close(ours.fields["stress"][axes], values)
    for name, values in tables(theirs.input_file, "Mesh").items():
        np.testing.assert_array_equal(tables(ours.input_file, "Mesh")[name], values, strict=True)
    assert set(tables(ours.input_file)) == set(tables(theirs.input_file))
    for topic, key in (("mechanics", "stiffness"), ("failure", "failure_load")):
        found, wanted = (run.diagnostics[topic][key]["z"] for run in (ours, theirs))
        assert found == pytest.approx(wanted, rel=1e-5)
    first = [
        run.absolute_residual / run.relative_residual
        for run in (ours.summary.run, theirs.summary.run)
    ]
    assert first[0] == pytest.approx(first[1], rel=1e-5)


def test_the_vertebra(voxphys, shared_data, tmp_path):
    case = shutil.copyfile(shared_data / "bone" / "vertebra_parosol.h5", tmp_path / "case.h5")
    rows = (shared_data / "bone" / "expected.tsv").read_text().splitlines()
    row = next(row.split("\t") for row in rows if row.startswith("vertebra_modulus"))
    result = voxphys("parosol", case)
    assert result["elements"] == int(row[3])
    assert result["stiffness_N_per_mm"] == pytest.approx(float(row[4]), rel=1e-5)
    bottom = tables(case, "Mesh")["Coordinates"][:, 2] == 0
    assert tables(case)["Nodal forces"][bottom, 2].sum() == pytest.approx(float(row[5]), rel=1e-5)
