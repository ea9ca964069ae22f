"""What users do in a notebook: nibabel's images, another working folder, and submodules."""

import os
import subprocess
import sys
from pathlib import Path

import nibabel
import numpy as np
import pytest

import voxphys as vp

SHAPE = (2, 3, 5)
SIDES = np.array([0.1, 0.2, 0.4])
BONE = {"modulus": 1000, "test": "uniaxial", "threads": 1}
# EA/L along z.
STIFFNESS = 1000 * 0.2 * 0.6 / 2.0


def image_of(rotation, unit="mm", shape=SHAPE):
    scale = 1000 if unit == "micron" else 1
    affine = nibabel.affines.from_matvec(scale * rotation * SIDES, scale * np.array([4, -5, 6]))
    image = nibabel.Nifti1Image(np.ones(shape, "uint8"), affine)
    image.header.set_xyzt_units(unit)
    return image


@pytest.mark.parametrize(("seed", "unit"), [(0, "mm"), (1, "micron"), (2, "unknown"), (3, "mm")])
def test_a_nibabel_image_is_its_file(tmp_path, seed, unit):
    rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    image = image_of(rotation, unit, SHAPE + (1,) * (seed // 3))
    nibabel.save(image, path := tmp_path / "s.nii.gz")
    expected = vp.info(path)
    for scan in (image, nibabel.load(path), nibabel.load(path).dataobj):
        found = vp.info(scan)
        assert found.shape == list(SHAPE)
        for key in ("voxel_size_mm", "origin_mm", "axes"):
            assert np.allclose(found[key], expected[key], atol=1e-6)
        assert vp.bone(scan, **BONE).stiffness_N_per_mm == pytest.approx(STIFFNESS, rel=1e-5)


def test_a_nibabel_mask_selects_its_voxels(tmp_path):
    image = image_of(np.eye(3))
    nibabel.save(image, tmp_path / "s.nii")
    mask = np.zeros(SHAPE, "uint8")
    mask[:1, :2] = 1
    result = vp.bone(tmp_path / "s.nii", mask=nibabel.Nifti1Image(mask, image.affine), **BONE)
    assert np.array_equal(result.fields["sed"] > 0, mask.T > 0)


def test_no_voxel_size_is_guessed_for_nibabel():
    with pytest.raises(vp.InputError, match="voxel_size"):
        vp.bone(nibabel.Nifti1Image(np.ones(SHAPE, "uint8"), np.eye(4)), **BONE)
    with pytest.raises(vp.InputError, match="3-D image"):
        vp.info(image_of(np.eye(3), shape=(*SHAPE, 2)))


@pytest.mark.parametrize("source", ["watts", "sensor"])
def test_energy_is_no_input(tmp_path, monkeypatch, source):
    if source == "sensor":
        sensor = tmp_path / "class/hwmon/hwmon0"
        sensor.mkdir(parents=True)
        (sensor / "name").write_text("ina231\n")
        (sensor / "power1_input").write_text("2150000\n")
    monkeypatch.setenv("VOXPHYS_SYSFS", str(tmp_path))
    result = vp.bone(image_of(np.eye(3)), **BONE, watts=40 if source == "watts" else None)
    assert result.energy_J > 0
    assert result.fields["sed"] == pytest.approx(1000 * 0.01**2 / 2, rel=1e-4)


def test_fields_follow_a_change_of_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nibabel.save(image_of(np.eye(3)), "s.nii")
    result = vp.bone("s.nii", **BONE, no_report=True)
    os.mkdir("other")
    os.chdir("other")
    nibabel.save(image_of(np.eye(3), shape=(4, 4, 4)), "s.nii")
    assert result.fields["sed"].shape == SHAPE[::-1]
    result.save("out")
    assert (tmp_path / "other/out/result.json").exists()


def test_submodules_load_at_their_first_use():
    code = (
        "import sys, voxphys; assert 'numpy' not in sys.modules and 'codec' in dir(voxphys);"
        "voxphys.kernels.gemm, voxphys.codec.encode, voxphys.electrostatics.ChargeSolver;"
        "assert not hasattr(voxphys, 'kernel')"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(vp.__file__).parents[1])}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
