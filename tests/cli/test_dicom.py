"""DICOM, against files from pydicom and SimpleITK."""

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from dicoms import AXES, dataset, place, write_file, write_series
from pydicom import uid
from scans import noise


def check_geometry(result):
    assert result["voxel_size_mm"] == pytest.approx([0.1, 0.2, 0.7])
    assert result["origin_mm"] == [1, 2, 3]
    np.testing.assert_allclose(result["axes"], AXES, atol=1e-9)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16"])
@pytest.mark.parametrize(
    "syntax",
    [
        uid.ImplicitVRLittleEndian,
        uid.ExplicitVRLittleEndian,
        uid.ExplicitVRBigEndian,
        uid.DeflatedExplicitVRLittleEndian,
        uid.RLELossless,
    ],
)
def test_positions_give_the_order_and_the_step(read, tmp_path, dtype, syntax):
    found, result = read(write_series(tmp_path, noise(dtype), syntax=syntax))
    np.testing.assert_array_equal(found, noise(dtype), strict=True)
    check_geometry(result)
    assert "PRIVATE_NAME1" not in str(result)


@pytest.mark.parametrize("codec", ["JPEG", "JPEG2000"])
def test_compressed_by_simpleitk(read, tmp_path, codec):
    voxels = noise(shape=(1, 64, 48))
    sitk.WriteImage(sitk.GetImageFromArray(voxels), tmp_path / "in.dcm", True, compressor=codec)
    assert pydicom.dcmread(tmp_path / "in.dcm").file_meta.TransferSyntaxUID.is_compressed
    np.testing.assert_array_equal(read(tmp_path / "in.dcm")[0], voxels)


@pytest.mark.parametrize("dtype", ["int16", "uint16"])
@pytest.mark.parametrize(("slope", "wide"), [(1, "int16"), (20, "int32"), (0.5, "float32")])
def test_stored_bits_are_rescaled_to_hounsfield_units(read, tmp_path, dtype, slope, wide):
    options = {"BitsStored": 12, "HighBit": 11, "RescaleSlope": slope, "RescaleIntercept": -1024}
    write_series(tmp_path, noise(dtype), **options)
    wanted = (noise(dtype) << 4 >> 4).astype(wide) * slope - 1024
    np.testing.assert_array_equal(read(tmp_path)[0], wanted, strict=True)
    np.testing.assert_array_equal(read(tmp_path, "--threshold", "200.7HU")[0], wanted > 200.7)


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.RLELossless])
def test_enhanced_file_of_many_frames(read, tmp_path, syntax):
    shared = dataset(
        PixelMeasuresSequence=[dataset(PixelSpacing=[0.2, 0.1], SliceThickness=5)],
        PlaneOrientationSequence=[dataset(ImageOrientationPatient=AXES[:2].ravel().tolist())],
    )
    frames = [
        dataset(
            PlanePositionSequence=[dataset(ImagePositionPatient=place(0.7 * z))],
            PixelValueTransformationSequence=[dataset(RescaleSlope=z + 1, RescaleIntercept=0)],
        )
        for z in (2, 1, 0)
    ]
    groups = {
        "SharedFunctionalGroupsSequence": [shared],
        "PerFrameFunctionalGroupsSequence": frames,
    }
    kind = uid.EnhancedCTImageStorage
    found, result = read(write_file(tmp_path / "in", noise(), syntax, SOPClassUID=kind, **groups))
    np.testing.assert_array_equal(found, noise()[::-1] * np.arange(1, 4)[:, None, None])
    check_geometry(result)


def test_without_positions_the_thickness_is_no_step(read, tmp_path):
    found, result = read(write_series(tmp_path, noise(), ImagePositionPatient=None))
    np.testing.assert_array_equal(found, noise()[::-1])
    assert result["voxel_size_mm"] is None


def test_reports_and_scouts_are_skipped_and_a_second_series_refused(voxphys, tmp_path):
    write_series(tmp_path, noise(), SeriesNumber=2)
    write_file(tmp_path / "report", SOPClassUID=uid.BasicTextSRStorage)
    write_file(tmp_path / "private", SOPClassUID="1.2.3.4.5")
    write_file(tmp_path / "scout", noise()[0, :2], SeriesInstanceUID="1.2.4")
    assert voxphys("info", tmp_path)["shape"] == [7, 5, 3]
    write_series(tmp_path, noise(), name="other", SeriesInstanceUID="1.2.5", SeriesNumber=7)
    assert "more than one series (numbers 2, 7)" in voxphys.fails("info", tmp_path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"heights": (0, 1.25, 3.75)}, "a gap of 2.5 mm between im8 and im7, against 1.25"),
        ({"heights": (0, 1, 1)}, "same position"),
        ({"lean": np.tan(np.radians(15))}, "sheared by 15.0 degrees"),
        ({"Rows": 60_000, "Columns": 60_000}, "corrupt"),
    ],
)
def test_faults_of_a_series_are_named(voxphys, tmp_path, options, cause):
    assert cause in voxphys.fails("info", write_series(tmp_path, noise(), **options))


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.RLELossless])
def test_a_truncated_end_slice_is_never_dropped_or_filled(voxphys, tmp_path, syntax):
    path = write_series(tmp_path, noise(), syntax=syntax) / "im9"
    whole = path.read_bytes()
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        message = voxphys.fails("info", tmp_path)
        assert "im9: is " in message
        assert len(message.splitlines()) == 1
