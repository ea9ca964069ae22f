"""Moduli that could be read in two ways are read in the right one, or refused."""

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

import voxphys as vp

# Two layers in series along z, and empty space on one side along x.
MODULI = (
    np.where(np.arange(8)[:, None, None] % 2, 9000, 3000) * (np.arange(8) > 1) * np.ones((8, 1))
)
BONE = (MODULI > 0).astype("uint8")
SERIES = 0.6 * 0.8 / (0.4 / 9000 + 0.4 / 3000)


def image(values):
    made = sitk.GetImageFromArray(values)
    made.SetSpacing([0.1] * 3)
    return made


def test_an_image_of_moduli_must_lie_on_the_model():
    model = vp.BoneModel(image(BONE), modulus=1000, poisson=0)
    model.set_moduli(image(MODULI))
    assert model.solve().stiffness_N_per_mm == pytest.approx(SERIES, rel=1e-5)
    with pytest.raises(vp.InputError, match="another position or orientation"):
        model.set_moduli(sitk.Flip(image(MODULI), [True, False, False]))


def test_a_plain_array_on_a_model_from_nibabel():
    scan = nibabel.Nifti1Image(BONE.T, np.diag([0.1, 0.1, 0.1, 1]))
    model = vp.BoneModel(scan, modulus=1000, poisson=0)
    with pytest.raises(vp.InputError, match="nibabel"):
        model.set_moduli(MODULI.T)
    model.set_moduli(vp.Scan(MODULI))
    assert model.solve().stiffness_N_per_mm == pytest.approx(SERIES, rel=1e-5)


def test_few_whole_moduli_are_never_coarsened_as_labels():
    coarse = vp.Scan(MODULI, 0.1).coarsen(2)
    model = vp.BoneModel(coarse, modulus_image=True, poisson=0)
    model.set_moduli(coarse)
    assert model.solve().stiffness_N_per_mm == pytest.approx(6000 * 0.6, rel=1e-5)
    with pytest.raises(vp.InputError, match="may be labels"):
        _ = coarse.array


def test_zeros_and_ones_are_no_moduli():
    with pytest.raises(vp.InputError, match="thresholded"):
        vp.bone(vp.Scan(MODULI, 0.1).threshold(100), modulus_image=True)
    with pytest.raises(vp.InputError, match="in MPa"):
        vp.BoneModel(BONE, voxel_size=0.1, modulus=1000).set_moduli(MODULI > 0)
