"""A kept model agrees with a fresh one, and its solutions never solve again."""

import json

import numpy as np
import pytest
import SimpleITK

import voxphys

SIZE = {"voxel_size": 0.1, "threads": 1}
Z, Y, X = np.mgrid[:16, :14, :14]
BONE = (np.sin(X) + np.sin(Y) + 0.5 * np.sin(Z + 1) > -0.9).astype("uint8")
HELD = "z=0 ux=0 uy=0 uz=0"
TESTS = [
    {},
    {"strain": -0.02},
    {"test": "uniaxial", "fields": ["sed", "displacement"]},
    {"test": "torsion"},
    {"test": "shear", "axis": "x", "force": 3},
    {"support": [HELD, "z=16 uz=-0.01"]},
    {"support": HELD, "load": "z=16 fx=1"},
    {"end_caps": True, "cap_thickness": 0.4, "cap_depth": 0.2},
    {"end_caps": True, "cap_thickness": 0.4, "cap_depth": 0.2, "cap_modulus": 900},
    {"load_direction": [1, 0, 0]},
]


def noise(seed, size):
    return 1 + size * np.random.default_rng(seed).uniform(-1, 1, BONE.shape)


def fresh(moduli, **test):
    return voxphys.bone(moduli * BONE, modulus_image=True, tolerance=1e-11, **SIZE, **test)


def assert_within_tolerance(found, exact):
    assert found.elements == exact.elements
    assert found.strain_energy_N_mm == pytest.approx(exact.strain_energy_N_mm, rel=1e-6)
    assert found.failure_factor == pytest.approx(exact.failure_factor, rel=1e-3)
    for name, field in exact.fields.items():
        assert np.abs(found.fields[name] - field).max() <= 1e-3 * np.abs(field).max()


def test_a_first_solve_is_that_of_the_function():
    solution = voxphys.BoneModel(BONE, modulus=6829, **SIZE).solve(test="shear")
    plain = voxphys.bone(BONE, modulus=6829, test="shear", **SIZE)
    assert type(solution) is type(plain) is voxphys.Solution
    for key in ("stiffness_N_per_mm", "failure_load_N", "history", "material", "options", "notes"):
        assert solution[key] == plain[key]


def test_two_layers_in_series():
    model = voxphys.BoneModel(np.ones((8, 4, 4), "uint8"), modulus=1000, poisson=0, **SIZE)
    assert model.solve().apparent_modulus_MPa == pytest.approx(1000, rel=1e-6)
    model.set_moduli(np.repeat([1000, 3000], 4)[:, None, None] * np.ones(model.shape))
    assert model.solve().apparent_modulus_MPa == pytest.approx(1500, rel=1e-6)
    model.set_moduli(2000)
    assert model.solve().apparent_modulus_MPa == pytest.approx(2000, rel=1e-6)


def test_a_small_change_takes_half_the_iterations_and_meets_the_tolerance():
    model = voxphys.BoneModel(BONE, modulus=6829, **SIZE)
    first = model.solve()
    model.set_moduli(moduli := 6829 * noise(1, 0.01))
    second = model.solve()
    assert second.iterations <= first.iterations / 2
    assert_within_tolerance(second, fresh(moduli))


@pytest.mark.parametrize("preconditioner", ["multigrid", "jacobi"])
def test_many_small_changes_leave_no_error_behind(preconditioner):
    model = voxphys.BoneModel(BONE, modulus=6829, preconditioner=preconditioner, **SIZE)
    for step in range(30):
        model.set_moduli(moduli := 6829 * (1 + 0.001 * np.sin(X / 5 + Z / 5)) ** step)
        solution = model.solve()
    assert_within_tolerance(solution, fresh(moduli))


@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_moduli_and_loads(seed):
    random = np.random.default_rng(seed)
    model = voxphys.BoneModel(BONE, modulus=6829, **SIZE)
    moduli = np.full(BONE.shape, 6829.0)
    for step, index in enumerate(random.permutation(len(TESTS))):
        moduli = [
            moduli,
            moduli * noise(step, 0.02),
            3000 * noise(step, 0.9),
            np.where(X < 7, 100.0, 20000.0),
        ][random.integers(4)]
        model.set_moduli(moduli)
        assert_within_tolerance(model.solve(**TESTS[index]), fresh(moduli, **TESTS[index]))


def test_a_slender_rod_stays_hard_after_a_warm_start():
    rod = np.ones((60, 2, 2), "uint8")
    model = voxphys.BoneModel(rod, modulus=1000, **SIZE)
    model.solve(test="shear")
    model.set_moduli(moduli := 1000 + 0.2 * np.mgrid[:60, :2, :2][0])
    exact = voxphys.bone(moduli, modulus_image=True, test="shear", tolerance=1e-9, **SIZE)
    assert_within_tolerance(model.solve(test="shear"), exact)


def test_a_modulus_of_zero_removes_a_voxel_until_it_gets_another():
    model = voxphys.BoneModel(BONE, modulus=6829, **SIZE)
    whole = model.solve()
    model.set_moduli(moduli := np.where((X < 2) & (Z == 8), 0, 6829))
    assert_within_tolerance(model.solve(), fresh(moduli))
    assert model.solve().elements < whole.elements
    model.set_moduli(6829)
    assert_within_tolerance(model.solve(), whole)


def test_labels_keep_their_poisson_ratios(tmp_path):
    labels = BONE * np.where(X < 7, 1, 2).astype("uint8")
    for name, moduli in {"a.csv": (5000, 9000), "b.csv": (7000, 2000)}.items():
        (tmp_path / name).write_text("label,E,nu\n1,{},0.1\n2,{},0.4\n".format(*moduli))
    model = voxphys.BoneModel(labels, materials=tmp_path / "a.csv", **SIZE)
    model.solve()
    model.set_moduli(np.where(X < 7, 7000, 2000))
    exact = voxphys.bone(labels, materials=tmp_path / "b.csv", tolerance=1e-11, **SIZE)
    assert_within_tolerance(model.solve(), exact)


def test_solutions_outlive_their_inputs_and_later_solves(tmp_path):
    moduli = 6829 * noise(2, 0.5) * BONE
    keywords = {"modulus_image": True, **SIZE}
    plain = voxphys.bone(moduli, out=tmp_path / "out", fields="all", **keywords)
    model = voxphys.BoneModel(moduli, **keywords)
    moduli[:] = 0
    first = model.solve(fields="all")
    model.set_moduli(100)
    model.solve(test="torsion", axis="x")
    del model
    stages = []
    first.save(tmp_path / "saved", progress=lambda stage, _: stages.append(stage))
    assert "solving" not in stages
    assert json.loads((tmp_path / "saved/result.json").read_text())["files"] == plain.files
    for name in set(plain.files) - {"report.html"}:
        assert (tmp_path / "saved" / name).read_bytes() == (tmp_path / "out" / name).read_bytes()


@pytest.mark.parametrize("function", [voxphys.bone, voxphys.homogenize, voxphys.load_history])
def test_a_result_saves_what_out_writes_without_its_scan(function, tmp_path):
    scan = tmp_path / "scan.nii"
    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(BONE), scan)
    written = function(scan, modulus=6829, out=tmp_path / "out", **SIZE)
    result = function(scan, modulus=6829, **SIZE)
    scan.unlink()
    stages = []
    result.save(tmp_path / "saved", progress=lambda stage, _: stages.append(stage))
    assert "solving" not in stages
    assert "All results" in result.report
    for name in set(written.files) - {"report.html"}:
        assert (tmp_path / "saved" / name).read_bytes() == (tmp_path / "out" / name).read_bytes()


def test_a_refusal_or_an_interruption_leaves_the_model_usable():
    model = voxphys.BoneModel(BONE, modulus=6829, **SIZE)
    first = model.solve()
    for moduli, words in [
        (np.ones((2, 3, 4)), "4 x 3 x 2"),
        (np.full(BONE.shape, np.nan), "no modulus"),
        (-1.0 * BONE, "no modulus"),
        (np.zeros(BONE.shape), "are 0"),
        (0, "must lie between"),
        (float("nan"), "must lie between"),
        ("8 GPa", "one number"),
    ]:
        with pytest.raises(voxphys.InputError, match=words):
            model.set_moduli(moduli)
    with pytest.raises(voxphys.InputError, match="`modulus` belongs to the model"):
        model.solve(modulus=1000)
    with pytest.raises(voxphys.InputError, match="`test` belongs to a test"):
        voxphys.BoneModel(BONE, modulus=6829, test="shear", **SIZE)

    def stop(stage, _):
        if stage == "solving":
            raise KeyboardInterrupt

    model.set_moduli(6829 * noise(3, 0.5))
    with pytest.raises(KeyboardInterrupt):
        model.solve(test="torsion", progress=stop)
    model.set_moduli(6829)
    assert_within_tolerance(model.solve(), first)
