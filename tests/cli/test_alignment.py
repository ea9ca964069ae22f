"""A mask selects the voxels that its maker meant, or is refused. Arrays are indexed [z, y, x]."""

import itertools

import nibabel
import numpy as np
import pytest
import scans
import SimpleITK as sitk
from ct_series import ct_series
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scans import save

SHAPE = (5, 6, 7)
SIDE = 0.082
SIZE = (SIDE,) * 3
POS = np.array([684, 702, 9])
# Each voxel of the scan has a number of its own, so what a mask keeps shows in any orientation.
NUMBERS = np.arange(1, 1 + np.prod(SHAPE), dtype="int16").reshape(SHAPE)
INSIDE = np.zeros(SHAPE, "uint8")
INSIDE[1:4, 1:, 2:6] = np.random.default_rng(0).random((3, 5, 4)) < 0.6
MEANT = set(NUMBERS[INSIDE > 0].tolist())
BOX = np.s_[2:6, 1:, 1:4]  # Around the mask, in ITK's order.
ORIENTATIONS = [
    "".join(letters)
    for order in itertools.permutations(["LR", "PA", "SI"])
    for letters in itertools.product(*order)
]
WITH_AXES = ["sitk.nii", "sitk.mha", "sitk.nrrd", "nibabel.nii", "own.nii", "own.nrrd"]
WITHOUT_AXES = ["own.tif", "own.aim"]


def kept(voxphys, scan, mask, *options):
    """The numbers of the voxels that the mask keeps, or the message of a refusal."""
    output = mask.with_name("kept.mha")
    process = voxphys.run("convert", scan, output, "--mask", mask, "--overwrite", *options)
    assert process.returncode in {0, 2}, process.stderr
    return process.stderr if process.returncode else set(scans.load(output).ravel().tolist()) - {0}


def stored(voxphys, stem, voxels, writer, orientation="LPS", in_itk=False, box=None):
    """A part of a Scanco scan's grid, as a program writes it."""
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing(SIZE)
    image.SetOrigin(((POS + (0 if in_itk else 0.5)) * SIDE).tolist())
    image = image[box] if box else image
    path = stem.with_suffix("." + writer)
    if writer == "scanco.aim":
        pos = POS + ([each.start or 0 for each in box] if box else 0)
        path.write_bytes(scans.aim(sitk.GetArrayFromImage(image), pos=pos, size=SIDE))
        return path
    image = sitk.DICOMOrient(image, orientation)
    if writer.startswith("sitk"):
        sitk.WriteImage(image, path)
    elif writer.startswith("nibabel"):
        affine = np.eye(4)
        affine[:3, :3] = np.reshape(image.GetDirection(), (3, 3)) * SIDE
        affine[:3, 3] = image.GetOrigin()
        voxels = sitk.GetArrayFromImage(image).T
        nibabel.save(nibabel.Nifti1Image(voxels, np.diag([-1, -1, 1, 1]) @ affine), path)
    else:
        sitk.WriteImage(image, stem.with_suffix(".mha"))
        voxphys("convert", stem.with_suffix(".mha"), path)
    return path


FILES = st.tuples(
    st.sampled_from(["scanco.aim", *WITH_AXES, *WITHOUT_AXES]),
    st.just("LPS") | st.sampled_from(ORIENTATIONS),
    st.booleans(),
)


@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(scan=FILES, mask=FILES, box=st.sampled_from([None, BOX]))
def test_any_storage_selects_the_same_voxels_or_is_refused(
    voxphys, tmp_path_factory, scan, mask, box
):
    folder = tmp_path_factory.mktemp("stored")
    found = kept(
        voxphys,
        stored(voxphys, folder / "scan", NUMBERS, *scan),
        stored(voxphys, folder / "mask", INSIDE, *mask, box),
    )
    loses_axes = scan[0] in WITHOUT_AXES or mask[0] in WITHOUT_AXES
    # Two turned copies in different conventions no longer show that they came from a Scanco scan.
    hides_scanco = scan[2] != mask[2] and "scanco.aim" not in {scan[0], mask[0]} and box
    if isinstance(found, str) and (loses_axes or hides_scanco):
        assert "--align" in found
    else:
        assert found == MEANT


@pytest.mark.parametrize("writer", WITHOUT_AXES)
@pytest.mark.parametrize("orientation", ["LPS", "RAS"])
def test_own_files_without_axes_lie_on_their_scan(voxphys, tmp_path, writer, orientation):
    scan = stored(voxphys, tmp_path / "scan", NUMBERS, "sitk.nii", orientation, True)
    mask = stored(voxphys, tmp_path / "mask", INSIDE, writer, orientation, True)
    assert kept(voxphys, scan, mask) == MEANT


@pytest.mark.parametrize("box", [None, BOX])
def test_a_mask_from_itk_lies_on_its_aim(voxphys, tmp_path, box):
    scan = stored(voxphys, tmp_path / "scan", NUMBERS, "scanco.aim")
    mask = stored(voxphys, tmp_path / "mask", INSIDE, "sitk.mha", "LPS", True, box)
    assert kept(voxphys, scan, mask) == MEANT


def test_masks_saved_from_bare_arrays_go_by_index(voxphys, tmp_path):
    scan = stored(voxphys, tmp_path / "scan", NUMBERS, "sitk.nii")
    nibabel.save(nibabel.Nifti1Image(INSIDE.T, np.eye(4)), tmp_path / "nibabel.nii")
    for name in ("sitk.nii", "sitk.mha", "sitk.tif"):
        sitk.WriteImage(sitk.GetImageFromArray(INSIDE), tmp_path / name)
    for name in ("nibabel.nii", "sitk.nii", "sitk.mha", "sitk.tif"):
        assert kept(voxphys, scan, tmp_path / name) == MEANT


@pytest.mark.parametrize("origin", [(0, 0, 0), (2 * SIDE, 0, 4 * SIDE)])
def test_position_against_index_needs_a_flag(voxphys, tmp_path, origin):
    scan = save(tmp_path / "scan.nii", NUMBERS, SIZE, (2 * SIDE, 0, 0))
    mask = save(tmp_path / "mask.nii", INSIDE, SIZE, origin)
    assert "--align index" in kept(voxphys, scan, mask)
    assert "--align index" in voxphys.fails("bone", scan, "--modulus", 1, "--regions", mask)
    assert kept(voxphys, scan, mask, "--align", "index") == MEANT


def test_align_position_believes_the_headers(voxphys, tmp_path):
    scan = save(tmp_path / "scan.nii", NUMBERS, SIZE, (2 * SIDE, 0, 0))
    mask = save(tmp_path / "mask.nii", INSIDE, SIZE)
    assert kept(voxphys, scan, mask, "--align", "position") == {each - 2 for each in MEANT}


def test_a_transposed_array_is_refused(voxphys, tmp_path):
    scan = save(tmp_path / "scan.nii", NUMBERS, SIZE, (1, 2, 3))
    mask = save(tmp_path / "mask.nii", INSIDE.T.copy(), SIZE, (1, 2, 3))
    assert "as many voxels" in kept(voxphys, scan, mask)


@pytest.mark.parametrize("scan_name", ["scan.nrrd", "scan.nii"])
@pytest.mark.parametrize("box", [np.s_[:, :, :], BOX])
def test_a_unitless_millimetre_keeps_its_axes(voxphys, tmp_path, scan_name, box):
    scan = save(tmp_path / scan_name, NUMBERS, (1, 1, 1))
    mask = sitk.ReadImage(save(tmp_path / "mask.nrrd", INSIDE, (1, 1, 1)))
    sitk.WriteImage(sitk.DICOMOrient(mask[box], "RAS"), tmp_path / "mask.nrrd")
    assert kept(voxphys, scan, tmp_path / "mask.nrrd", "--voxel-size", 1) == MEANT


def test_a_mask_without_0_needs_its_labels(voxphys, tmp_path):
    scan = save(tmp_path / "scan.nii", NUMBERS)
    mask = save(tmp_path / "mask.nii", INSIDE + 1)
    assert "--mask-labels" in kept(voxphys, scan, mask)
    assert kept(voxphys, scan, mask, "--mask-labels", 2) == MEANT
    assert "label 3" in kept(voxphys, scan, mask, "--mask-labels", 3)


def test_reversed_slices_need_a_flag(voxphys, tmp_path):
    scan = ct_series(tmp_path / "series", NUMBERS, step=-0.5)
    mask = save(tmp_path / "mask.tif", INSIDE)
    assert "--align file-order" in kept(voxphys, scan, mask)
    assert kept(voxphys, scan, mask, "--align", "file-order") == MEANT
    assert kept(voxphys, scan, save(mask, INSIDE[::-1].copy()), "--align", "index") == MEANT


def test_frames_with_one_position_have_an_origin(voxphys, tmp_path):
    scan = save(tmp_path / "frames.dcm", NUMBERS.astype("uint16"), (0.5,) * 3, (10, 20, 30))
    mask = sitk.ReadImage(save(tmp_path / "mask.nii", INSIDE, (0.5,) * 3, (10, 20, 30)))
    sitk.WriteImage(sitk.DICOMOrient(mask, "RPS"), tmp_path / "mask.nii")
    assert kept(voxphys, scan, tmp_path / "mask.nii") == MEANT


def test_source_images_and_inpainting_follow_the_rule(voxphys, tmp_path):
    scan = save(tmp_path / "scan.nii", np.ones(SHAPE, "uint8"), SIZE, (2 * SIDE, 0, 0))
    moved = save(tmp_path / "moved.nii", INSIDE, SIZE)
    heat = ["heat", scan, "--conductivity", 1, "--boundary", "face=x- temperature=0"]
    heat += ["--source", "image per_volume=1", "--source-image", moved]
    for words in (heat, ["inpaint", scan, moved, tmp_path / "filled.nii"]):
        assert "--align index" in voxphys.fails(*words)
        voxphys(*words, "--align", "index")


def test_a_part_of_a_scan_without_a_position_goes_back(voxphys, tmp_path):
    scan, mask = tmp_path / "scan.nii", tmp_path / "mask.nii"
    voxphys("convert", save(tmp_path / "scan.tif", NUMBERS), scan, "--voxel-size", SIDE)
    whole = save(tmp_path / "mask.tif", INSIDE)
    voxphys("convert", whole, mask, "--voxel-size", SIDE, "--crop", "2:6,1:,1:4")
    assert kept(voxphys, scan, mask) == MEANT
