"""The attributes of NRRD, NIfTI and MetaImage: each is applied, or named as the cause."""

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from scans import noise

STEPS = "space directions: (.1,0,0) (0,.2,0) (0,0,.3)\n"
META = "NDims = 3\nDimSize = 7 5 3\nElementType = MET_SHORT\n"


def nrrd(path, lines="", sizes="7 5 3", data=None, encoding="raw"):
    head = f"NRRD0005\ntype: short\ndimension: {len(sizes.split())}\nsizes: {sizes}\n"
    head += f"endian: little\nencoding: {encoding}\n{lines}\n"
    path.write_bytes(head.encode() + (noise().tobytes() if data is None else data))
    return path


def mha(path, lines="", data=None):
    head = f"{META}{lines}ElementDataFile = LOCAL\n"
    path.write_bytes(head.encode() + (noise().tobytes() if data is None else data))
    return path


@pytest.mark.parametrize(
    ("sizes", "lines"),
    [
        ("1 7 5 3", STEPS.replace(": ", ": none ") + "kinds: list domain domain domain\n"),
        ("1 7 5 3", "spacings: nan .1 .2 .3\n"),
        ("7 5 1 3", "spacings: .1 .2 9 .3\nkinds: space space time space\n"),
        ("7 5 3 1", "space directions: (.1,0,0,0) (0,.2,0,0) (0,0,.3,0) (0,0,0,9)\nspace: LPST\n"),
        ("7 5 3", 'spacings: 100 .2 .03\nunits: "um" "mm" "cm"\n'),
        ("7 5 3", "axis mins: 0 1 0\naxis maxs: .7 1.8 .9\ncenters: cell node ???\n"),
    ],
)
def test_nrrd_axes_and_sizes(read, tmp_path, sizes, lines):
    found, result = read(nrrd(tmp_path / "a.nrrd", lines, sizes))
    np.testing.assert_array_equal(found, noise())
    assert result["voxel_size_mm"] == pytest.approx([0.1, 0.2, 0.3])


@pytest.mark.parametrize(
    ("write", "lines"),
    [
        (nrrd, "spacings: .1 .2 .3\naxis mins: 1 2 3\ncenters: cell node cell\n"),
        (nrrd, "spacings: .1 -.2 .3\n"),
        (nrrd, f"space: LAS\n{STEPS}space origin: (1,2,3)\n"),
        (nrrd, f"space: scanner-xyz\n{STEPS}space origin: (1,2,3)\n"),
        (mha, "ElementSpacing = .1 -.2 .3\nOffset = 1 2 3\n"),
    ],
)
def test_placement_is_itks(voxphys, tmp_path, write, lines):
    path = write(tmp_path / f"a.{write.__name__}", lines)
    result, image = voxphys("info", path), sitk.ReadImage(path)
    assert result["voxel_size_mm"] == pytest.approx(image.GetSpacing())
    assert result["origin_mm"] == pytest.approx(image.GetOrigin())
    assert np.transpose(result["axes"]).ravel() == pytest.approx(image.GetDirection())


@pytest.mark.parametrize(
    ("write", "lines", "cause"),
    [
        (nrrd, STEPS + 'space units: "furlongs" "furlongs" "furlongs"\n', "unit of length"),
        (nrrd, STEPS + 'space units: "pixel" "pixel" "pixel"\n', "pixel"),
        (nrrd, STEPS + "spacings: 1 2 3\n", "differ"),
        (nrrd, STEPS + "space: upside-down\n", "'space' is 'upside-down'"),
        (nrrd, STEPS.replace(".2", "0"), "orientation"),
        (mha, "ElementSpacing = 1 2 3\nDistanceUnits = inch\n", "'DistanceUnits' is 'inch'"),
        (mha, "ElementSpacing = 0,1 0,2 0,3\n", "'ElementSpacing' is '0,1"),
        (mha, "ElementSpacing = 1 2 0\n", "1, 2, 0"),
    ],
)
def test_a_given_voxel_size_stands_in_for_bad_geometry(voxphys, tmp_path, write, lines, cause):
    path = write(tmp_path / "a", lines)
    message = voxphys.fails("info", path, "--resample", 1)
    assert cause in message and "--voxel-size" in message
    result = voxphys("info", path, "--voxel-size", 2)
    assert (result["voxel_size_mm"], result["sum"]) == ([2, 2, 2], noise().sum())
    assert str(tmp_path) not in str(result["notes"])


def test_a_given_voxel_size_is_written_with_its_unit(voxphys, tmp_path):
    source = mha(tmp_path / "a.mha", "ElementSpacing = 50 50 50\n")
    voxphys("convert", source, tmp_path / "b.nii", "--voxel-size", 0.05)
    assert nibabel.load(tmp_path / "b.nii").header.get_xyzt_units()[0] == "mm"


def test_voxels_as_text(voxphys, read, tmp_path):
    text = "\n".join(map(str, noise().ravel())).encode()
    np.testing.assert_array_equal(
        read(nrrd(tmp_path / "a", "", "7 5 3", text, "ASCII"))[0], noise()
    )
    lines = "BinaryData = False\nElementToIntensityFunctionSlope = 2\n"
    lines += "ElementToIntensityFunctionOffset = -1024\n"
    np.testing.assert_array_equal(read(mha(tmp_path / "b", lines, text))[0], 2.0 * noise() - 1024)
    assert "'40000'" in voxphys.fails("info", mha(tmp_path / "c", lines, b"40000 " + text))


@pytest.mark.parametrize("files", ["s%02d.raw 6 2 -2", "LIST\ns06.raw\ns04.raw\ns02.raw"])
def test_several_data_files(voxphys, read, tmp_path, files):
    for number, plane in zip((6, 4, 2), noise(), strict=True):
        plane.tofile(tmp_path / f"s{number:02}.raw")
    (tmp_path / "a.mhd").write_text(f"{META}ElementDataFile = {files}\n")
    for path in (tmp_path / "a.mhd", nrrd(tmp_path / "a.nhdr", f"data file: {files}", data=b"")):
        np.testing.assert_array_equal(read(path)[0], noise())
    (tmp_path / "s04.raw").unlink()
    assert "s04.raw" in voxphys.fails("info", tmp_path / "a.nhdr")


def test_quantised_values_need_a_choice(voxphys, read, tmp_path):
    path = nrrd(tmp_path / "a.nrrd", "old min: -1\nold max: 3\n")
    assert "--data-set stored" in voxphys.fails("info", path)
    np.testing.assert_array_equal(read(path, "--data-set", "stored")[0], noise())
    original = -1 + 4 * (noise() + 32768.5) / 65536
    np.testing.assert_allclose(read(path, "--data-set", "original")[0], original, atol=1e-6)


def segmentation(path, labels):
    """Layer 0 holds two segments, and layer 1 a third that overlaps them."""
    layers = np.stack([np.choose(noise() % 3, [0, *labels[:2]]), labels[2] * (noise() > 0)], -1)
    lines = STEPS.replace(": ", ": none ") + "kinds: list domain domain domain\n"
    for i, (name, label) in enumerate(zip(["bone", "marrow", "region"], labels, strict=True)):
        lines += f"Segment{i}_Name:={name}\nSegment{i}_Layer:={i // 2}\n"
        lines += f"Segment{i}_LabelValue:={label}\n"
    return nrrd(path, lines, "2 7 5 3", layers.astype("<i2").tobytes()), layers


def test_slicers_layers_need_a_choice(voxphys, tmp_path):
    path, _ = segmentation(tmp_path / "a.seg.nrrd", [1, 2, 1])
    assert "--labels among 'bone', 'marrow', 'region'" in voxphys.fails("info", path)


def test_slicers_segments_are_chosen_by_labels(voxphys, read, tmp_path):
    path, layers = segmentation(tmp_path / "a.seg.nrrd", [1, 2, 1])
    np.testing.assert_array_equal(read(path, "--labels", "region")[0], layers[..., 1])
    np.testing.assert_array_equal(read(path, "--labels", "bone,2")[0], layers[..., 0])
    both = np.where(layers[..., 1], 3, layers[..., 0] == 1)
    np.testing.assert_array_equal(read(path, "--labels", "bone,region")[0], both)
    assert "2 segments" in voxphys.fails("info", path, "--labels", 1)


def test_nifti_takes_the_qform_where_the_sform_is_not_the_scanners(voxphys, tmp_path):
    qform = np.diag([0.1, 0.2, -0.3, 1])
    stretched = np.eye(4) + np.eye(4, k=1) / 4
    for sform, code in [(stretched, "mni"), (np.zeros((4, 4)), "scanner"), (stretched, "unknown")]:
        image = nibabel.Nifti1Image(noise(), None)
        image.header.set_qform(qform, "scanner")
        image.header.set_sform(sform, code)
        image.to_filename(tmp_path / "a.nii")
        result = voxphys("info", tmp_path / "a.nii")
        assert result["voxel_size_mm"] == pytest.approx([0.1, 0.2, 0.3])
        np.testing.assert_allclose(result["axes"], -np.eye(3), atol=1e-6)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("pixdim", [1, 5, 2, 2, 1, 1, 1, 1], "two voxel sizes"),
        ("srow_x", [np.nan] * 4, "orientation"),
        ("xyzt_units", 5, "xyzt_units"),
        ("datatype", 128, "one channel"),
    ],
)
def test_bad_nifti_fields_are_named(voxphys, tmp_path, field, value, cause):
    header = nibabel.Nifti1Image(noise(), np.diag([2, 2, 2, 1])).header
    header[field] = value
    (tmp_path / "a.nii").write_bytes(header.binaryblock + bytes(4) + noise().tobytes())
    assert cause in voxphys.fails("info", tmp_path / "a.nii", "--resample", 1)


@pytest.mark.parametrize(
    "facts",
    [
        [],
        ["Offset = 1 2 3"],
        ["TransformMatrix = 1 0 0 0 1 0 0 0 1", "DistanceUnits = mm"],
        ["Offset = 0 0 0", "TransformMatrix = 1 0 0 0 1 0 0 0 1"],
    ],
)
def test_writers_keep_the_facts_and_add_none(voxphys, tmp_path, facts):
    path = mha(tmp_path / "a.mha", "\n".join([*facts, "ElementSpacing = 2 2 2\n"]))
    for name in ("b.nii", "c.nrrd", "d.mha"):
        voxphys("convert", path, path := tmp_path / name)
    for key in (b"Offset", b"TransformMatrix", b"DistanceUnits"):
        assert (key in path.read_bytes()) == (key in (tmp_path / "a.mha").read_bytes())
