"""Each tag of TIFF, ImageJ and OME is applied, or refused with its cause; and odd slices."""

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from scans import noise

VOXELS = noise("uint8", (6, 5, 11))
GREY = {"photometric": "minisblack"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.tif"


def ome(tiff_data, uuid="a", planes=6):
    sizes = " ".join(f"PhysicalSize{axis} = '50'" for axis in "XYZ")
    pixels = f"<o:Pixels SizeX='11' SizeY='5' SizeZ='{planes}'\n{sizes}>{tiff_data}</o:Pixels>"
    return f"<o:OME xmlns:o='ome' UUID='{uuid}'><o:Image>{pixels}</o:Image></o:OME>"


def write_described(path, voxels, description):
    tifffile.imwrite(path, voxels, description=description, metadata=None, **GREY)


@pytest.mark.parametrize("dtype", ["int64", "uint64", "uint16"])
@pytest.mark.parametrize("truncate", [False, True])
def test_numpys_integers_with_a_page_for_each_slice_or_for_all(read, path, dtype, truncate):
    voxels = VOXELS.astype(dtype) - (100 if dtype == "int64" else 0)
    tifffile.imwrite(path, voxels, truncate=truncate, byteorder=">")
    np.testing.assert_array_equal(read(path)[0], voxels)


def test_white_at_zero_is_refused_unless_the_writer_is_known(voxphys, read, path):
    Image.fromarray(VOXELS[0] > 127).save(path, tiffinfo={262: 0})
    assert "--white-is-zero" in voxphys.fails("info", path)
    tifffile.imwrite(path, VOXELS > 127, metadata=None)
    np.testing.assert_array_equal(read(path)[0], VOXELS > 127)
    imagej = {"description": "ImageJ=1.54f\nimages=6\nslices=6\n", "metadata": None}
    tifffile.imwrite(path, VOXELS, photometric="miniswhite", **imagej)
    np.testing.assert_array_equal(read(path)[0], VOXELS)


@pytest.mark.parametrize("orientation", [2, 3, 4])
def test_orientation_mirrors_as_in_pillow(read, path, orientation):
    tifffile.imwrite(path, VOXELS[0], extratags=[(274, "H", 1, orientation)])
    with Image.open(path) as picture:
        wanted = np.array(ImageOps.exif_transpose(picture))
    assert (wanted != VOXELS[0]).any()
    np.testing.assert_array_equal(read(path)[0][0], wanted)


def test_a_grey_palette_applies_but_not_imagejs(read, path):
    greys = np.tile(257 * np.arange(255, -1, -1, dtype="uint16"), (3, 1))
    for imagej, wanted in [(False, 255 - VOXELS), (True, VOXELS)]:
        tifffile.imwrite(path, VOXELS, colormap=greys, imagej=imagej)
        np.testing.assert_array_equal(read(path)[0], wanted)


def test_a_leading_preview_and_a_pyramid_are_skipped(read, path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(VOXELS[0, :2], subfiletype=1)
        writer.write(VOXELS, subifds=1)
        writer.write(VOXELS[:, ::2, ::2], subfiletype=1)
    np.testing.assert_array_equal(read(path)[0], VOXELS)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"extratags": [(274, "H", 1, 6)]}, "Orientation"),
        ({"volumetric": True, "tile": (16, 16)}, "ImageDepth"),
        ({"photometric": "rgb", "planarconfig": "separate"}, "6 channels"),
        (
            {"imagej": True, "metadata": {"cf": 1, "c0": 0, "c1": 1, "c2": 1}},
            "calibration function",
        ),
        ({"append": True}, "has 12 pages, but describes a stack of 6"),
    ],
)
def test_refusals_name_their_cause(voxphys, path, options, cause):
    tifffile.imwrite(path, VOXELS)
    tifffile.imwrite(path, VOXELS, **options)
    assert cause in voxphys.fails("info", path)


def test_ink_is_no_grey(voxphys, path):
    tifffile.imwrite(path, VOXELS[0])
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages[0].tags["PhotometricInterpretation"].overwrite(5)
    assert "PhotometricInterpretation is 5" in voxphys.fails("info", path)


def test_two_ome_images_are_not_joined(voxphys, path):
    with tifffile.TiffWriter(path, ome=True) as writer:
        for _ in range(2):
            writer.write(VOXELS, metadata={"axes": "ZYX", "Name": "PRIVATE_NAME1"})
    message = voxphys.fails("info", path)
    assert "2 OME images. Give --series" in message
    assert "PRIVATE_NAME1" not in message


def test_tiff_data_gives_the_order_and_must_be_whole(voxphys, read, path):
    planes = [f"<o:TiffData IFD='{5 - z}' FirstZ='{z}'/>" for z in range(6)]
    write_described(path, VOXELS, ome("".join(planes)))
    found, result = read(path)
    np.testing.assert_array_equal(found, VOXELS[::-1])
    assert result["voxel_size_mm"] == pytest.approx([0.05] * 3)
    write_described(path, VOXELS, ome("".join(planes[:2] + planes[3:])))
    assert "each of its 6 planes" in voxphys.fails("info", path)
    write_described(path, VOXELS[:5], ome(""))
    assert "truncated" in voxphys.fails("info", path)


def test_a_set_of_ome_files_is_read_whole_or_refused(voxphys, read, tmp_path):
    file = "<o:UUID FileName='{k}.tif'>{k}</o:UUID>"
    data = "<o:TiffData FirstZ='{}' PlaneCount='2'>" + file + "</o:TiffData>"
    parts = "".join(data.format(4 - 2 * k, k=k) for k in range(3))
    for k in range(3):
        write_described(tmp_path / f"{k}.tif", VOXELS[4 - 2 * k : 6 - 2 * k], ome(parts, uuid=k))
    for scan in (tmp_path, tmp_path / "1.tif"):
        np.testing.assert_array_equal(read(scan)[0], VOXELS)
    (tmp_path / "2.tif").unlink()
    assert "slice 1 is missing" in voxphys.fails("info", tmp_path)


@pytest.mark.parametrize("ending", ["png", "tif"])
@pytest.mark.parametrize("binary", [(0, 1, 5), (3,)])
def test_slices_of_1_and_8_bits_share_one_white(read, tmp_path, ending, binary):
    voxels = VOXELS.copy()
    voxels[list(binary)] = 255 * (voxels[list(binary)] > 127)
    for z, pixels in enumerate(voxels):
        Image.fromarray(pixels > 0 if z in binary else pixels).save(tmp_path / f"{z}.{ending}")
    np.testing.assert_array_equal(read(tmp_path)[0], voxels)


def test_changing_colours_and_animations_are_refused(voxphys, tmp_path):
    pictures = [Image.fromarray(pixels % 2).convert("P") for pixels in VOXELS[:2]]
    for z, palette in enumerate([[0, 0, 9, 9, 0, 0], [9, 0, 0, 0, 0, 9]]):
        pictures[z].putpalette(palette)
        pictures[z].save(tmp_path / f"{z}.png")
    assert "differ in their palettes" in voxphys.fails("info", tmp_path)
    pictures[0].save(tmp_path / "0.png", save_all=True, append_images=pictures[1:])
    assert "animated" in voxphys.fails("info", tmp_path / "0.png")


@pytest.mark.parametrize(("dtype", "ending"), [("uint8", "jp2"), ("uint16", "j2k")])
def test_jpeg_2000_slices(voxphys, read, tmp_path, dtype, ending):
    voxels = noise(dtype, (3, 33, 35))
    for z, pixels in enumerate(voxels):
        Image.fromarray(pixels).save(tmp_path / f"s{z + 9}.{ending}")
    np.testing.assert_array_equal(read(tmp_path)[0], voxels, strict=True)
    last = tmp_path / f"s11.{ending}"
    last.write_bytes(last.read_bytes()[:-200])
    assert "truncated" in voxphys.fails("info", tmp_path)
    Image.fromarray(noise("uint8", (33, 35, 3))).save(tmp_path / f"s9.{ending}")
    assert "in colour" in voxphys.fails("info", tmp_path / f"s9.{ending}")
