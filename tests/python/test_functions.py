"""The functions against closed forms and the program."""

import inspect
import json
import logging
import pickle
import re

import numpy as np
import pytest
import SimpleITK as sitk
import stubs
from foreign_models import compression, porous, write_parosol
from test_dicom import write_series

import voxphys as vp

MODEL = {"modulus": 1000, "voxel_size": 0.5, "threads": 1}


def bone():
    return (porous() > 0).astype("uint8")


def findings(values):
    ignored = ("seconds", "stage_seconds", "energy_J", "options", "files", "checksums")
    return {key: value for key, value in values.items() if key not in ignored}


@pytest.fixture
def path(tmp_path):
    vp.convert(bone(), tmp_path / "bone.nii", voxel_size=0.5)
    return tmp_path / "bone.nii"


def test_every_command_and_flag_has_its_function_and_keyword(voxphys):
    listed = re.findall(r"^  ([a-z][a-z-]+)  +[A-Z]", voxphys.run("--help").stdout, re.MULTILINE)
    assert {"bone", "load-history", "parosol", "run"} <= set(listed)
    for command in listed:
        function = getattr(vp, command.replace("-", "_"))
        assert function.__doc__
    keywords = inspect.signature(vp.bone).parameters
    assert keywords["poisson"].default == 0.3
    assert set(keywords) - {"report", "progress"} == set(vp.bone(bone(), **MODEL).options)


def test_the_type_stub_is_current():
    assert stubs.STUB.read_text() == stubs.stub_text(), "run ./run stubs"


def test_a_result_is_the_programs(voxphys, path):
    expected = voxphys("bone", path, "--modulus", 1000, "--threads", 1, "--test", "shear")
    result = vp.bone(path, modulus=1000, threads=1, test="shear")
    assert isinstance(result, vp.BoneResult)
    assert findings(result.to_dict()) == findings(expected)
    assert result.options == expected["options"]
    assert result.force_N == result["force_N"] == expected["force_N"]
    assert re.search(r"Stiffness +[\d.]+ N/mm", repr(result))
    with pytest.raises(AttributeError, match="Did you mean force_N"):
        _ = result.force_n


def unaligned(voxels):
    records = np.zeros(voxels.shape, [("pad", "u1"), ("value", "f8")])
    records["value"] = voxels
    return records["value"]


@pytest.mark.parametrize(
    "arrange",
    [
        np.ascontiguousarray,
        np.asfortranarray,
        unaligned,
        lambda voxels: voxels[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
        lambda voxels: voxels.repeat(2, axis=2)[:, :, ::2],
        lambda voxels: np.broadcast_to(voxels[:, :1, :1], voxels.shape),
        *(lambda voxels, kind=kind: voxels.astype(kind) for kind in ("i2", ">u2", "i8", "f2", "g")),
    ],
)
def test_layers_along_z_are_springs_in_series(arrange):
    moduli = np.array([100.0, 400, 200, 800, 50])
    voxels = arrange(np.ones((5, 3, 70)) * moduli[:, None, None])
    result = vp.bone(voxels, modulus_image=True, poisson=0, voxel_size=(0.1, 0.2, 0.4), threads=2)
    assert result.stiffness_N_per_mm == pytest.approx(7 * 0.6 / (0.4 / moduli).sum(), rel=1e-5)


def test_an_array_is_not_copied():
    voxels = np.broadcast_to(np.uint16(3), (10**5, 3000, 3000))  # 1.8 TB if it were
    assert vp.info(voxels, crop="0:2,0:2,0:2").sum == 24


def test_fields_of_a_block_in_uniaxial_compression():
    voxels = np.pad(np.ones((7, 5, 3), bool), ((0, 0), (0, 0), (2, 0)))
    result = vp.bone(voxels, **MODEL, test="uniaxial", fields="all", tolerance=1e-10)
    fields = result.fields
    assert fields["sed"] == pytest.approx(0.05 * voxels, rel=1e-3)
    assert fields["stress"].shape == (7, 5, 5, 6)
    assert np.allclose(fields["stress"][voxels], [0, 0, -10, 0, 0, 0], atol=1e-2)
    assert np.allclose(np.diff(fields["displacement"][:, 2, 3, 2]), -0.005, rtol=1e-3)


def test_what_comes_later_is_what_the_program_writes(voxphys, path, tmp_path):
    voxphys("bone", path, "--modulus", 1000, "--threads", 1, "--out", tmp_path / "program")
    result = vp.bone(bone(), **MODEL)
    assert not {"write", "report"} & set(result.stage_seconds)
    written = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "program/sed.nii.gz"))
    assert np.array_equal(result.fields["sed"], written)
    assert "data:image/png" in result.report
    assert "&lt;!doctype html" in result._repr_html_().lower()
    with pytest.raises(KeyError, match="keyword `fields`"):
        result.fields["stress"]
    result.save(tmp_path / "python")
    names = [{file.name for file in (tmp_path / each).iterdir()} for each in ("python", "program")]
    assert names[0] == names[1]
    saved = json.loads((tmp_path / "python/result.json").read_text())
    assert findings(saved) == findings(result.to_dict())
    with pytest.raises(vp.InputError, match="`overwrite`"):
        result.save(tmp_path / "python")


def test_a_result_outlives_its_input(path, tmp_path):
    voxels = np.asfortranarray(bone())
    early = vp.bone(voxels, **MODEL, fields="sed")
    late = [vp.bone(voxels, **MODEL), vp.bone(path, **MODEL)]
    voxels[:] = voxels[:, ::-1].copy()
    path.unlink()
    for number, result in enumerate(late):
        stages = set()
        result.save(tmp_path / str(number), progress=lambda stage, _, s=stages: s.add(stage))
        assert not stages & {"reading", "solving"}
        assert np.array_equal(result.fields["sed"], early.fields["sed"]) and result.report


def test_an_image_keeps_its_place(tmp_path):
    image = sitk.GetImageFromArray(bone())
    image.SetSpacing((0.1, 0.2, 0.3))
    image.SetOrigin((4, -5, 6))
    image.SetDirection((0, 0, 1, 1, 0, 0, 0, 1, 0))
    sitk.WriteImage(image, tmp_path / "bone.nrrd")
    result = vp.bone(image, modulus=1000, fields=["displacement"])
    assert result.force_N == pytest.approx(vp.bone(tmp_path / "bone.nrrd", modulus=1000).force_N)
    assert vp.info(image).axes == vp.info(tmp_path / "bone.nrrd").axes
    field = result.image("displacement")
    assert field.GetNumberOfComponentsPerPixel() == 3
    for read in ("GetSize", "GetSpacing", "GetOrigin", "GetDirection"):
        assert getattr(field, read)() == pytest.approx(getattr(image, read)())


def test_a_mask_from_memory():
    mask = np.zeros((4, 4, 4), bool)
    mask[:, :2, :3] = True
    assert vp.bone(np.ones((4, 4, 4)), **MODEL, mask=mask).elements == 24


def test_other_solvers_give_their_fields():
    block = np.ones((3, 3, 3))
    result = vp.plasticity(block, **MODEL, test="uniaxial", yield_stress=5, fields="plastic-strain")
    assert result.ultimate_load_N == pytest.approx(5 * 1.5**2, rel=1e-3)
    assert result.fields["plastic_strain"] == pytest.approx(0.005 * block, rel=1e-2)
    history = vp.load_history(block, **MODEL)
    assert history.fields["sed"].mean() == pytest.approx(history.mean_sed_MPa, rel=1e-5)


def test_saving_a_conversion_does_not_convert_again(tmp_path):
    result = vp.convert(bone(), tmp_path / "bone.mha")
    (tmp_path / "bone.mha").unlink()
    result.save(tmp_path / "out")
    saved = json.loads((tmp_path / "out/result.json").read_text())
    assert findings(saved) == findings(result.to_dict())
    assert not (tmp_path / "bone.mha").exists()
    assert result.fields == {} and result._repr_html_() is None


def test_the_plugins_work_beside_pythons_own_copies_of_their_libraries(tmp_path):
    vp.convert(bone(), tmp_path / "bone.tif", voxel_size=0.5)
    assert vp.info(tmp_path / "bone.tif").sum == bone().sum()
    (tmp_path / "dicom").mkdir()
    assert vp.info(write_series(tmp_path / "dicom", np.full((3, 4, 5), 7, "int16"))).sum == 420
    case = write_parosol(tmp_path / "case.h5", porous(), compression(porous()))
    assert vp.parosol(case).elements == bone().sum()


def test_a_study_and_a_case_file(path, tmp_path):
    expected = vp.bone(path, modulus=500).force_N
    with pytest.warns(UserWarning, match="absent.nii failed"):
        study = vp.study("bone", [path, tmp_path / "absent.nii"], modulus=500)
    assert study.failed == 1
    assert study.scans[0]["result"]["force_N"] == pytest.approx(expected)
    (tmp_path / "case.toml").write_text('command = "bone"\nscan = "bone.nii"\nmodulus = 500\n')
    assert vp.run(tmp_path / "case.toml").force_N == pytest.approx(expected)
    assert vp.run(tmp_path / "case.toml", modulus=1000).force_N == pytest.approx(2 * expected)


def test_a_result_can_be_pickled():
    original = vp.bone(bone(), **MODEL, fields="sed")
    result = pickle.loads(pickle.dumps(original))
    assert isinstance(result, vp.BoneResult) and result.force_N == original.force_N
    assert np.array_equal(result.fields["sed"], original.fields["sed"])
    with pytest.raises(vp.InputError, match="pickled"):
        _ = result.report


def test_notes_go_to_the_log(caplog, capfd):
    with caplog.at_level(logging.INFO, "voxphys"):
        vp.bone(bone(), **MODEL)
    assert "Solving on cpu" in caplog.text
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("changes", "kind", "code", "cause"),
    [
        ({"voxel_size": None}, vp.InputError, 2, "Give `voxel_size`"),
        ({"scan": sitk.Image(2, 2, 2, 1) + 1, "voxel_size": None}, vp.InputError, 2, "unitless"),
        ({"scan": sitk.Image(2, 2, 1)}, vp.InputError, 2, "3-D image"),
        ({"scan": np.ones((2, 2))}, vp.InputError, 2, r"shape \(2, 2\)"),
        ({"scan": np.ones((2, 2, 2), complex)}, vp.InputError, 2, "complex"),
        ({"scan": np.ma.masked_equal(bone(), 0)}, vp.InputError, 2, "masked"),
        ({"scan": "absent\udcff.nii"}, vp.InputError, 2, "absent\udcff.nii"),
        ({"scan": "a\0b"}, vp.InputError, 2, "null"),
        ({"scan": None}, vp.InputError, 2, "needs `scan`"),
        ({"modulos": 1}, vp.InputError, 2, "Did you mean modulus"),
        ({"modulus": "soft"}, vp.InputError, 2, "`modulus` must be a number"),
        ({"modulus": float("nan")}, vp.InputError, 2, "finite"),
        ({"max_iterations": 1, "preconditioner": "jacobi"}, vp.ConvergenceError, 3, "iteration"),
        ({"scan": np.broadcast_to(True, (10**5,) * 3), "threshold": 0}, vp.ResourceError, 4, "mem"),
    ],
)
def test_exceptions_match_the_exit_codes(changes, kind, code, cause):
    with pytest.raises(kind, match=cause) as caught:
        vp.bone(**{"scan": bone(), **MODEL, **changes})
    assert caught.value.exit_code == code
