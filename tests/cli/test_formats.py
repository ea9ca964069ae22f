"""Single-file formats, against files from SimpleITK, nibabel and encoders of the tests' own."""

import gzip
import struct

import nibabel
import numpy as np
import pytest
import scans
import SimpleITK as sitk
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from scans import TYPES, load, noise, save
from scipy.spatial.transform import Rotation

ORIENTED = ["nii", "nii.gz", "mha", "nrrd"]


@pytest.mark.parametrize("dtype", [*TYPES, "int64", "uint64"])
@pytest.mark.parametrize("ending", ["nii", "nii.gz", "hdr", "mha", "mhd", "nrrd", "nhdr"])
def test_reads_what_simpleitk_writes(read, tmp_path, ending, dtype):
    voxels = noise(dtype)
    for compress in (False, True):
        found, _ = read(save(tmp_path / f"{compress}.{ending}", voxels, compress=compress))
        np.testing.assert_array_equal(found, voxels.astype(found.dtype))
        assert found.dtype == (dtype if dtype in TYPES else "float64")


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("ending", [*ORIENTED, "tif"])
def test_simpleitk_reads_what_is_written(voxphys, tmp_path, ending, dtype):
    voxels = noise(dtype)
    voxphys("convert", save(tmp_path / "in.mha", voxels), tmp_path / f"out.{ending}")
    if ending == "tif" and dtype == "float64":  # Beyond SimpleITK
        found = tifffile.imread(tmp_path / "out.tif")
    else:
        found = load(tmp_path / f"out.{ending}")
    np.testing.assert_array_equal(found, voxels, strict=True)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    shape=st.tuples(*[st.integers(1, 70)] * 3),
    endings=st.tuples(*[st.sampled_from(ORIENTED)] * 2),
    seed=st.integers(0, 999),
    handedness=st.sampled_from([1, -1]),
)
def test_voxels_and_placement_survive(voxphys, tmp_path_factory, shape, endings, seed, handedness):
    folder = tmp_path_factory.mktemp("placement")
    random = np.random.default_rng(seed)
    size, origin = random.uniform(0.01, 2, 3), random.uniform(-200, 200, 3)
    axes = handedness * Rotation.random(random_state=seed).as_matrix()
    voxels = noise(shape=shape, seed=seed)
    source = save(folder / f"in.{endings[0]}", voxels, size, origin, axes)
    voxphys("convert", source, folder / f"out.{endings[1]}")
    image = sitk.ReadImage(folder / f"out.{endings[1]}")
    np.testing.assert_array_equal(sitk.GetArrayFromImage(image), voxels)
    np.testing.assert_allclose(image.GetSpacing(), size, rtol=1e-6)
    np.testing.assert_allclose(image.GetOrigin(), origin, atol=1e-4)
    np.testing.assert_allclose(image.GetDirection(), axes.T.ravel(), atol=1e-5)
    if endings[1].startswith("nii"):
        header = nibabel.load(folder / f"out.{endings[1]}").header
        np.testing.assert_allclose(header.get_qform(), header.get_sform(), atol=1e-3)


@pytest.mark.parametrize("threads", [1, 3])
def test_gzip_of_many_pieces(voxphys, read, tmp_path, threads):
    voxels = noise("uint8", (50, 300, 301))
    voxels[10:30] = 0
    source = save(tmp_path / "in.mha", voxels)
    voxphys("convert", source, tmp_path / "out.nii.gz", "--threads", threads)
    plain = gzip.decompress((tmp_path / "out.nii.gz").read_bytes())
    assert plain[352:] == voxels.tobytes()
    members = [gzip.compress(plain[at : at + 70_001], 1) for at in range(0, len(plain), 70_001)]
    (tmp_path / "members.nii.gz").write_bytes(b"".join(members))
    np.testing.assert_array_equal(read(tmp_path / "members.nii.gz")[0], voxels)


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("order", "<>")
def test_nifti_versions_byte_orders_scaling_and_units(read, tmp_path, kind, order):
    image = kind(noise("float32").T, np.diag([20, 30, 40, 1]), kind.header_class(endianness=order))
    image.set_data_dtype("int16")
    image.header.set_xyzt_units("micron")
    image.to_filename(tmp_path / "in.nii")
    found, result = read(tmp_path / "in.nii")
    np.testing.assert_allclose(found.T, nibabel.load(tmp_path / "in.nii").get_fdata(), atol=1e-3)
    assert result["voxel_size_mm"] == pytest.approx([0.02, 0.03, 0.04])


def test_an_axis_too_long_for_nifti_1(voxphys, tmp_path):
    voxels = noise(shape=(1, 2, 40_000))
    voxphys("convert", save(tmp_path / "in.mha", voxels), tmp_path / "out.nii")
    np.testing.assert_array_equal(nibabel.load(tmp_path / "out.nii").get_fdata().T, voxels)


def test_rounded_cosines_are_read_and_shear_is_refused(voxphys, tmp_path):
    affine = np.eye(4)
    affine[:3, :3] = 0.01 * Rotation.from_euler("xz", [20, 31], True).as_matrix().round(3)
    nibabel.Nifti1Image(noise(), affine).to_filename(tmp_path / "rounded.nii")
    result = voxphys("info", tmp_path / "rounded.nii")
    assert result["voxel_size_mm"] == pytest.approx([0.01] * 3, rel=1e-3)
    np.testing.assert_allclose(np.inner(result["axes"], result["axes"]), np.eye(3), atol=1e-12)
    affine = np.eye(4)
    affine[1, 2] = np.tan(np.radians(15))
    nibabel.Nifti1Image(noise(), affine).to_filename(tmp_path / "sheared.nii")
    assert "sheared by 15.0 degrees" in voxphys.fails("info", tmp_path / "sheared.nii")


@pytest.mark.parametrize("ending", ["nii", "mha", "nrrd"])
def test_four_dimensions_and_channels_are_refused(voxphys, tmp_path, ending):
    voxels = noise(shape=(2, 3, 4, 5))
    sitk.WriteImage(sitk.GetImageFromArray(voxels, False), tmp_path / f"series.{ending}")
    assert "4-D" in voxphys.fails("info", tmp_path / f"series.{ending}")
    sitk.WriteImage(sitk.GetImageFromArray(voxels[0], True), tmp_path / f"vectors.{ending}")
    assert "vectors" in voxphys.fails("info", tmp_path / f"vectors.{ending}")


@pytest.mark.parametrize("ending", ["mha", "nrrd"])
def test_a_unitless_one_is_shown_but_not_used(voxphys, tmp_path, ending):
    source = save(tmp_path / f"in.{ending}", noise(), (1, 1, 1))
    assert voxphys("info", source)["voxel_size_mm"] == [1, 1, 1]
    for written in [*ORIENTED, "tif"]:
        voxphys("convert", source, tmp_path / f"unsized.{written}")
        message = voxphys.fails("info", tmp_path / f"unsized.{written}", "--resample", 1)
        assert "--voxel-size" in message
        voxphys("convert", source, tmp_path / f"sized.{written}", "--voxel-size", 1)
        assert voxphys("info", tmp_path / f"sized.{written}", "--resample", 1)["shape"] == [7, 5, 3]
    assert "convention" in voxphys("info", save(source, noise()))["notes"][0]


HEADERS = {
    "in.mhd": "NDims = 3\nDimSize = 7 5 3\nElementType = MET_SHORT\nElementByteOrderMSB = True\n"
    "ElementSize = 10 20 30\nDistanceUnits = um\nPosition = -1000 -2000 3000\nHeaderSize = -1\n"
    "TransformMatrix = -1 0 0 0 -1 0 0 0 1\nElementDataFile = DATA\n",
    "in.nhdr": "NRRD0005\n# sizes: 1 1 1\ntype: signed short\ndimension: 3\nsizes: 7 5 3\n"
    "space: right-anterior-superior\nspace directions: (10,0,0) (0, 20, 0) (0,0,30)\n"
    'space units: "microns" "microns" "microns"\nspace origin: (1000,2000,3000)\nendian: big\n'
    "encoding: raw\nline skip: 1\nbyte skip: 2\nsizes:=9 9 9\ndata file: DATA\n",
}


@pytest.mark.parametrize("name", HEADERS)
@pytest.mark.parametrize(
    "respell",
    [
        str,
        str.upper,
        str.rstrip,
        lambda text: text.replace("\n", " \r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
    ],
)
def test_detached_headers_as_people_save_them(read, tmp_path, name, respell):
    (tmp_path / "DATA").write_bytes(b"a line\n.." + noise().astype(">i2").tobytes())
    (tmp_path / name).write_bytes(respell(HEADERS[name]).encode())
    found, result = read(tmp_path / name)
    np.testing.assert_array_equal(found, noise())
    assert result["voxel_size_mm"] == pytest.approx([0.01, 0.02, 0.03])
    assert result["origin_mm"] == pytest.approx([-1, -2, 3])
    assert result["axes"] == [[-1, 0, 0], [0, -1, 0], [0, 0, 1]]


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("in.mhd", "7 5 3", "7 5", "'DimSize' is '7 5', but must be 3 numbers"),
        ("in.mhd", "= DATA", "= LIST", "one file"),
        ("in.mhd", "= DATA", "= absent.raw", "absent.raw: cannot be read"),
        ("in.nhdr", "endian: big\n", "", "lacks 'endian'"),
        ("in.nhdr", "raw", "bzip2", "raw or gzip"),
    ],
)
def test_bad_headers_name_the_cause(voxphys, tmp_path, name, old, new, cause):
    (tmp_path / "DATA").write_bytes(b"\n" * 300)
    (tmp_path / name).write_text(HEADERS[name].replace(old, new))
    assert cause in voxphys.fails("info", tmp_path / name)


@pytest.mark.parametrize("version", [20, 30])
@pytest.mark.parametrize("dtype", scans.AIM_CODES)
def test_raw_aim(read, tmp_path, version, dtype):
    path = tmp_path / "X.AIM;12"
    path.write_bytes(scans.aim(noise(dtype), version=version, pos=(10, -20, 0)) + bytes(99))
    found, result = read(path)
    np.testing.assert_array_equal(found, noise(dtype), strict=True)
    assert result["voxel_size_mm"] == pytest.approx([0.082] * 3)
    assert result["origin_mm"] == pytest.approx([0.861, -1.599, 0.041])


@pytest.mark.parametrize("version", [20, 30])
@pytest.mark.parametrize(
    ("code", "margin"), [(0x150001, 0), (0x150001, 2), (0x80002, 1), (0x60001, 0), (0x40004, 0)]
)
def test_packed_aim(read, tmp_path, version, code, margin):
    labels = np.where(noise(shape=(7, 21, 33)) > 0, 127, 0).astype("i1")
    labels[2:4] = 127
    labels = np.pad(labels, margin)
    (tmp_path / "in.aim").write_bytes(scans.aim(labels, code, version, margin=margin))
    np.testing.assert_array_equal(read(tmp_path / "in.aim")[0], labels)
    np.testing.assert_array_equal(read(tmp_path / "in.aim", "--crop", ":,:,5:")[0], labels[5:])


@pytest.mark.parametrize("dtype", scans.AIM_CODES)
def test_written_aim_keeps_voxels_position_and_calibration(voxphys, tmp_path, dtype):
    source = scans.aim(noise(dtype), pos=(10, -20, 0))
    (tmp_path / "in.aim").write_bytes(source)
    voxphys("convert", tmp_path / "in.aim", tmp_path / "out.aim")
    written = (tmp_path / "out.aim").read_bytes()
    assert written[20:160] == source[20:160]
    assert written.endswith(noise(dtype).tobytes())
    before, after = (voxphys("info", tmp_path / name) for name in ("in.aim", "out.aim"))
    assert after["calibration"].keys() == before["calibration"].keys()
    for unit, line in before["calibration"].items():
        assert after["calibration"][unit] == pytest.approx(line)


def test_unsigned_labels_become_scancos_signed_type(voxphys, tmp_path):
    voxphys("phantom", tmp_path / "out.aim", "--kind", "solid", "--size", 3)
    assert struct.unpack_from("i", (tmp_path / "out.aim").read_bytes(), 40) == (0x10001,)


def test_lost_orientation_and_calibration_are_noted(voxphys, tmp_path):
    flipped = save(tmp_path / "in.nii", noise(), axes=np.diag([-1, -1, 1]))
    assert "orientation" in voxphys("convert", flipped, tmp_path / "grey.aim")["notes"][0]
    (tmp_path / "in.aim").write_bytes(scans.aim(noise()))
    assert "calibration" in voxphys("convert", tmp_path / "in.aim", tmp_path / "a.nii")["notes"][0]


@pytest.mark.parametrize("multi_header", [False, True])
def test_isq(read, tmp_path, multi_header):
    (tmp_path / "in.isq").write_bytes(scans.isq_header((3, 5, 7), multi_header) + noise().tobytes())
    found, result = read(tmp_path / "in.isq")
    np.testing.assert_array_equal(found, noise())
    assert result["voxel_size_mm"] == pytest.approx([0.082] * 3)
    for unit, wanted in {"HU": 831.56287, "density_mgHA_per_ccm": 322.16516}.items():
        line = result["calibration"][unit]
        assert line["slope"] * 3604 + line["intercept"] == pytest.approx(wanted)


@pytest.mark.parametrize(("name", "kind"), [("in.rad", 9), ("IN.RSQ;1", 3)])
def test_projections_are_refused(voxphys, tmp_path, name, kind):
    (tmp_path / name).write_bytes(scans.isq_header((3, 5, 7), kind=kind) + noise().tobytes())
    assert "projections" in voxphys.fails("info", tmp_path / name)


def test_aim_010_has_one_voxel_size(read, tmp_path):
    header = struct.pack("16x4i24x3i4s20x", 0x20002, 7, 5, 3, 1, 2, 3, scans.vax(0.5))
    table = struct.pack("4i", 16, len(header), 0, noise().nbytes)
    (tmp_path / "in.aim").write_bytes(table + header + noise().tobytes())
    found, result = read(tmp_path / "in.aim")
    np.testing.assert_array_equal(found, noise())
    assert (result["voxel_size_mm"], result["origin_mm"]) == ([0.5] * 3, [0.75, 1.25, 1.75])
