"""The options that settle what a DICOM or TIFF file leaves open."""

import numpy as np
import pytest
import tifffile
from dicoms import write_series
from PIL import Image
from scans import noise


def test_series_picks_a_dicom_series(voxphys, read, tmp_path):
    write_series(tmp_path, noise(), SeriesNumber=2)
    write_series(tmp_path, noise(seed=1), name="other", SeriesInstanceUID="1.2.5", SeriesNumber=7)
    np.testing.assert_array_equal(read(tmp_path, "--series", 7)[0], noise(seed=1))
    assert "may be 2, 7" in voxphys.fails("info", tmp_path, "--series", 3)


def test_series_picks_an_ome_image(read, tmp_path):
    with tifffile.TiffWriter(tmp_path / "in.ome.tif") as writer:
        for voxels, size in [(noise(shape=(2, 6, 6)), 10), (noise(), 20)]:
            sizes = {f"PhysicalSize{axis}": size for axis in "XYZ"}
            writer.write(voxels, photometric="minisblack", metadata={"axes": "ZYX", **sizes})
    found, result = read(tmp_path / "in.ome.tif", "--series", 2)
    np.testing.assert_array_equal(found, noise())
    assert result["voxel_size_mm"] == pytest.approx([0.02] * 3)


@pytest.mark.parametrize("kind", ["dicom", "tiff", "slices of one bit"])
def test_white_at_zero_is_kept_or_inverted(read, tmp_path, kind):
    stored, scan = noise("uint16"), tmp_path
    if kind == "dicom":
        write_series(tmp_path, stored, PhotometricInterpretation="MONOCHROME1")
    elif kind == "tiff":
        scan = tmp_path / "in.tif"
        tifffile.imwrite(scan, stored, photometric="miniswhite")
    else:
        stored = stored > 30_000
        for z, pixels in enumerate(~stored):
            Image.fromarray(pixels).save(tmp_path / f"{z}.tif", tiffinfo={262: 0})
    np.testing.assert_array_equal(read(scan, "--white-is-zero", "keep")[0], stored)
    np.testing.assert_array_equal(read(scan, "--white-is-zero", "invert")[0], ~stored)
