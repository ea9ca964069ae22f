"""Parts of scans, lost axes and masks of fractions give the right voxels, or advice that works."""

import nibabel
import numpy as np
import pytest
import scans
import SimpleITK as sitk
import tifffile
from scans import save
from test_alignment import BOX, INSIDE, MEANT, NUMBERS, SHAPE, SIDE, SIZE, kept, stored
from test_header_attributes import segmentation

SIZED = ("--voxel-size", SIDE)


@pytest.fixture
def part(voxphys, tmp_path):
    """`part(name, voxels, crop, *options)` is cut by voxphys from a TIFF without a position."""

    def cut(name, voxels, crop, *options):
        whole = tmp_path / f"whole-{name}.tif"
        tifffile.imwrite(whole, voxels, photometric="minisblack")
        voxphys("convert", whole, tmp_path / name, "--crop", crop, *options)
        return tmp_path / name

    return cut


def meant_in(columns):
    return set(NUMBERS[..., columns][INSIDE[..., columns] > 0].tolist())


@pytest.mark.parametrize("ending", ["nii", "mha", "nrrd", "tif"])
@pytest.mark.parametrize("size", [(), SIZED])
def test_parts_of_one_shape_are_not_paired_by_index(voxphys, part, ending, size):
    scan = part(f"scan.{ending}", NUMBERS, "0:5,:,:", *size)
    moved = part(f"moved.{ending}", INSIDE, "2:7,:,:", *size)
    assert "--align position" in kept(voxphys, scan, moved)
    assert kept(voxphys, scan, moved, "--align", "position") == meant_in(np.s_[2:5])
    assert kept(voxphys, scan, part("same.nii", INSIDE, "0:5,:,:", *size)) == meant_in(np.s_[:5])


@pytest.mark.parametrize("size", [(), SIZED])
def test_a_part_goes_back_into_a_larger_part(voxphys, part, size):
    scan = part("scan.nii", NUMBERS, "1:,:,:", *size)
    assert kept(voxphys, scan, part("mask.tif", INSIDE, "3:,:,1:", *size)) == meant_in(np.s_[3:])


def test_a_part_gets_its_voxel_size_later(voxphys, part, tmp_path):
    whole = part("whole.tif", NUMBERS, ":,:,:")
    bare = part("bare.tif", INSIDE, "2:6,1:,1:4")
    assert kept(voxphys, whole, bare, *SIZED) == MEANT
    sized_whole = part("whole.nii", NUMBERS, ":,:,:", *SIZED)
    assert "convert and --voxel-size" in kept(voxphys, sized_whole, bare)
    sized = tmp_path / "sized.nii"
    voxphys("convert", bare, sized, *SIZED)
    assert kept(voxphys, sized_whole, sized) == MEANT
    assert "Give --voxel-size" in kept(voxphys, whole, sized)
    assert kept(voxphys, whole, sized, *SIZED) == MEANT


def test_a_bare_mask_that_was_cropped_like_its_scan_goes_by_index(voxphys, part, tmp_path):
    whole = save(tmp_path / "whole.nii", NUMBERS, SIZE, (1, 2, 3))
    voxphys("convert", whole, tmp_path / "scan.nii", "--crop", "3:,:,:")
    mask = part("mask.tif", INSIDE, "3:,:,:")
    assert kept(voxphys, tmp_path / "scan.nii", mask) == meant_in(np.s_[3:])


def test_a_part_of_a_mask_with_unitless_millimetres_keeps_its_place(voxphys, tmp_path):
    scan = save(tmp_path / "scan.nrrd", NUMBERS, (1, 1, 1), (5, 6, 7))
    whole = save(tmp_path / "whole.nrrd", INSIDE, (1, 1, 1), (5, 6, 7))
    voxphys("convert", whole, tmp_path / "mask.nrrd", "--crop", "2:6,1:,1:4")
    assert kept(voxphys, scan, tmp_path / "mask.nrrd") == MEANT


@pytest.mark.parametrize("writer", ["own.tif", "own.aim"])
@pytest.mark.parametrize(("orientation", "box"), [("RAS", None), ("PSL", None), ("LPI", BOX)])
def test_a_turned_mask_keeps_its_axes_in_tiff_and_aim(voxphys, tmp_path, writer, orientation, box):
    scan = stored(voxphys, tmp_path / "scan", NUMBERS, "sitk.nii", "LPS", True)
    mask = stored(voxphys, tmp_path / "mask", INSIDE, writer, orientation, True, box)
    assert kept(voxphys, scan, mask) == MEANT
    assert kept(voxphys, scan, mask, "--align", "position") == MEANT


def test_a_cropped_tiff_mask_lies_on_its_scan(voxphys, tmp_path):
    scan = stored(voxphys, tmp_path / "scan", NUMBERS, "sitk.nii")
    assert kept(voxphys, scan, stored(voxphys, tmp_path / "m", INSIDE, "own.tif", box=BOX)) == MEANT


def test_a_mask_drawn_in_itk_on_a_flipped_aim_goes_by_index(voxphys, tmp_path):
    flipped = save(tmp_path / "scan.nii", NUMBERS, SIZE, np.full(3, 20.7 * SIDE), -np.eye(3))
    voxphys("convert", flipped, tmp_path / "scan.aim")
    mask = save(tmp_path / "mask.mha", INSIDE, SIZE, np.full(3, 20 * SIDE))
    assert kept(voxphys, tmp_path / "scan.aim", mask) == MEANT


def test_swapped_axes_of_equal_length_are_not_paired_by_index(voxphys, tmp_path):
    scan = stored(voxphys, tmp_path / "scan", NUMBERS[..., :6].copy(), "sitk.nii")
    mask = stored(voxphys, tmp_path / "mask", INSIDE[..., :6].copy(), "own.tif", "PLS")
    assert "--align position" in kept(voxphys, scan, mask)
    assert kept(voxphys, scan, mask, "--align", "position") == MEANT


@pytest.mark.parametrize("orientation", ["RAS", "PSL"])
@pytest.mark.parametrize("options", [(), ("--align", "position")])
def test_a_mask_that_lost_its_axes_is_refused(voxphys, tmp_path, orientation, options):
    scan = stored(voxphys, tmp_path / "scan", NUMBERS, "sitk.nii")
    turned = stored(voxphys, tmp_path / "mask", INSIDE, "sitk.nii", orientation)
    sitk.WriteImage(sitk.ReadImage(turned), tmp_path / "mask.vtk")
    message = kept(voxphys, scan, tmp_path / "mask.vtk", *options)
    assert "flipped or turned" in message
    assert "NIfTI" in message
    assert "--align" not in message


def test_a_mask_without_a_position_is_not_offered_one(voxphys, part, tmp_path):
    scan = save(tmp_path / "scan.nii", NUMBERS, SIZE, (1, 2, 3))
    transposed = kept(voxphys, scan, part("transposed.tif", INSIDE.T.copy(), ":,:,:"))
    assert "transpose it" in transposed
    assert "--align" not in transposed
    assert "--align" not in kept(voxphys, scan, part("small.tif", INSIDE[1:], ":,:,:"))


def test_a_mask_of_fractions_is_refused_with_a_way_out(voxphys, tmp_path):
    scan = save(tmp_path / "scan.nii", NUMBERS)
    soft = save(tmp_path / "soft.mha", np.where(INSIDE, 0.8, 0.1).astype("f4"))
    assert "convert and --threshold 0.5" in kept(voxphys, scan, soft)
    assert "fractions" in kept(voxphys, scan, soft, "--mask-labels", 1)
    bone = ["bone", scan, "--modulus-image", "--labels", 1]
    assert "soft.mha: holds fractions" in voxphys.fails(*bone, "--regions", soft)
    voxphys("convert", soft, tmp_path / "hard.mha", "--threshold", 0.5)
    assert kept(voxphys, scan, tmp_path / "hard.mha") == MEANT


def test_nan_in_a_mask_is_blamed_on_the_mask(voxphys, tmp_path):
    scan = save(tmp_path / "scan.nii", NUMBERS)
    values = np.where(INSIDE, 1, np.nan)
    assert "nan.mha: holds NaN" in kept(voxphys, scan, save(tmp_path / "nan.mha", values))
    assert kept(voxphys, scan, save(tmp_path / "zero.mha", np.nan_to_num(values))) == MEANT


def test_a_layered_mask_names_its_own_option(voxphys, tmp_path):
    mask, layers = segmentation(tmp_path / "a.seg.nrrd", [1, 2, 1])
    scan = tmp_path / "scan.tif"
    tifffile.imwrite(scan, np.ones(layers.shape[:3], "u1"), photometric="minisblack")
    assert "--mask-labels among" in voxphys.fails("info", scan, "--mask", mask)
    result = voxphys("info", scan, "--mask", mask, "--mask-labels", "region")
    assert result["sum"] == np.count_nonzero(layers[..., 1])
    regions = ["bone", scan, *SIZED, "--modulus", 1000, "--regions", mask]
    assert "give it to voxphys convert" in voxphys.fails(*regions)


def test_a_raw_mask_goes_through_convert(voxphys, tmp_path):
    scan = save(tmp_path / "scan.nii", NUMBERS, SIZE, (1, 2, 3))
    INSIDE.tofile(tmp_path / "mask.raw")
    assert "give it to voxphys convert" in kept(voxphys, scan, tmp_path / "mask.raw")
    raw = ["--raw-shape", ",".join(map(str, SHAPE[::-1])), "--raw-type", "uint8"]
    voxphys("convert", tmp_path / "mask.raw", tmp_path / "mask.nii", *raw)
    assert kept(voxphys, scan, tmp_path / "mask.nii") == MEANT


def test_fields_claim_only_the_place_of_their_scan(voxphys, part, tmp_path):
    block = np.ones((4, 4, 4), "u1")

    def header_of_field(scan):
        out = tmp_path / f"out-{scan.stem}"
        voxphys("bone", scan, *SIZED, "--modulus", 1000, "--out", out, "--no-report")
        assert scans.load(out / "sed.nii.gz").any()
        return nibabel.load(out / "sed.nii.gz").header

    bare = header_of_field(part("bare.tif", block, ":,:,:"))
    assert bare["sform_code"] == bare["qform_code"] == 0
    cut = header_of_field(part("cut.tif", block, "1:,:,:"))
    assert b"axes are not known" in cut["descrip"].item()
    assert cut["qoffset_x"] == pytest.approx(-SIDE)
    placed = header_of_field(save(tmp_path / "placed.nii", block, SIZE))
    assert placed["sform_code"] == 1
    assert placed["descrip"] == b""
