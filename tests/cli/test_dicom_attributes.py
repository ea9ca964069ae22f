"""Each attribute of DICOM's pixels and geometry is applied, or refused with its cause."""

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from dicoms import dataset, write_file
from pydicom import uid
from scans import noise

VOXELS = noise("uint16", (6, 5, 7)) >> 4
PLANE = {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0], "PixelSpacing": [0.5, 0.5]}
RESCALE = {"RescaleSlope": 1, "RescaleIntercept": -1024}


def write_axial(folder, voxels=VOXELS, each=lambda z: {}, **attributes):
    """Slices 0.5 mm apart, whose names run against their numbers. `each` gives a slice's own."""
    for z, pixels in enumerate(voxels):
        usual = {**PLANE, "ImagePositionPatient": [0, 0, z / 2], "InstanceNumber": z + 1}
        write_file(folder / f"{99 - z}.dcm", pixels, **{**usual, **attributes, **each(z)})
    return folder


def at(heights):
    return lambda z: {"ImagePositionPatient": [0, 0, heights[z]]}


def edit(folder, change):
    for path in folder.iterdir():
        data = pydicom.dcmread(path)
        change(data)
        data.save_as(path)


def real_world(slope, intercept=0.0):
    unit = [dataset(CodeValue="[hnsf'U]")]
    line = {"RealWorldValueSlope": slope, "RealWorldValueIntercept": intercept}
    return dataset(MeasurementUnitsCodeSequence=unit, **line)


@pytest.mark.parametrize("attributes", [{}, {**RESCALE, "RescaleType": "US"}])
def test_hounsfield_units_need_a_rescaling_to_them(voxphys, tmp_path, attributes):
    message = voxphys.fails("info", write_axial(tmp_path, **attributes), "--threshold", "450HU")
    assert "no calibration to HU" in message


def test_high_bit_places_the_stored_bits(read, tmp_path):
    write_axial(tmp_path, VOXELS << 3 | 0x8005, BitsStored=12, HighBit=14)
    np.testing.assert_array_equal(read(tmp_path)[0], VOXELS)


def test_a_straight_real_world_map_is_applied(read, tmp_path):
    write_axial(tmp_path, RealWorldValueMappingSequence=[real_world(0.5, -1000.0)])
    np.testing.assert_array_equal(read(tmp_path, "--threshold", "7.2HU")[0], VOXELS > 2014.4)


def test_padding_keeps_one_value_under_each_slices_rescaling(read, tmp_path):
    voxels = VOXELS.astype("int16")
    voxels[:, 0, :2] = [-2000, -1990]

    def pad(data):
        data.add_new("PixelPaddingValue", "SS", -2000)
        data.add_new("PixelPaddingRangeLimit", "SS", -1990)

    edit(write_axial(tmp_path, voxels, lambda z: {"RescaleSlope": z + 1}, RescaleIntercept=0), pad)
    wanted = np.where(voxels < 0, -32768 * 6, voxels * np.arange(1, 7)[:, None, None])
    np.testing.assert_array_equal(read(tmp_path)[0], wanted)


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian])
def test_scancos_density_starts_from_the_stored_values(read, tmp_path, syntax):
    def calibrate(data):
        block = data.private_block(0x29, "Scanco", create=True)
        for element, value in [(0, "8192"), (4, "1600"), (5, "-390")]:
            block.add_new(element, "DS", value)

    rescale = {"RescaleSlope": 0.508626, "RescaleIntercept": -1000}
    edit(write_axial(tmp_path, syntax=syntax, **rescale), calibrate)
    found, _ = read(tmp_path, "--threshold", "20mgHA")
    np.testing.assert_array_equal(found, VOXELS / 8192 * 1600 - 390 > 20)


def test_decimal_commas(read, tmp_path):
    for path in write_axial(tmp_path, RescaleSlope="0.5", RescaleIntercept=0).iterdir():
        head = path.read_bytes()[: -VOXELS[0].nbytes]
        start = head.index(b"\x20\x00\x32\x00")
        path.write_bytes(head[:start] + head[start:].replace(b".", b",") + VOXELS[0].tobytes())
    found, result = read(tmp_path)
    np.testing.assert_array_equal(found, np.tile(VOXELS[0] / 2, (6, 1, 1)))
    assert result["voxel_size_mm"] == [0.5] * 3


@pytest.mark.parametrize(
    ("each", "cause"),
    [
        (at([3] * 6), "the same position"),
        (at([10, 10.01, 10.03, 10.04, 10.06, 10.07]), "rounded to 0.01 mm"),
        (at([0, 0.2, 0.5, 0.8, 1, 1.2]), "rounded to 0.1 mm"),
        (at([0, 0, 0.01, 0.01, 0.02, 0.02]), "rounded to 0.01 mm"),
        (lambda z: {"PixelSpacing": None, "ImagerPixelSpacing": [1, 1]}, "ImagerPixelSpacing"),
    ],
)
def test_sound_slices_of_unsound_size_need_a_voxel_size(voxphys, read, tmp_path, each, cause):
    message = voxphys.fails("info", write_axial(tmp_path, each=each), "--resample", 1)
    assert cause in message
    assert "--voxel-size" in message
    np.testing.assert_array_equal(read(tmp_path, "--voxel-size", 0.1)[0], VOXELS)


@pytest.mark.parametrize("heights", [[3] * 6, [10, 10.01, 10.03, 10.04, 10.06, 10.07]])
def test_a_missing_slice_is_refused_whatever_the_voxel_size(voxphys, tmp_path, heights):
    (write_axial(tmp_path, each=at(heights)) / "96.dcm").unlink()
    assert "between 97.dcm and 95.dcm" in voxphys.fails("info", tmp_path, "--voxel-size", 0.1)


@pytest.mark.parametrize("first", [0, 0.003])
def test_the_thickness_gives_the_digits_that_positions_lack(voxphys, tmp_path, first):
    write_axial(tmp_path, each=at((0.0607 * np.arange(6) + first).round(2)), SliceThickness=0.0607)
    assert voxphys("info", tmp_path)["voxel_size_mm"] == [0.5, 0.5, 0.0607]


@pytest.mark.parametrize(
    "attributes",
    [
        {**PLANE, "ImageType": ["DERIVED", "SECONDARY", "LOCALIZER"]},
        {**PLANE, "ImageOrientationPatient": [1, 0, 0, 0, 0, -1]},
        {"PhotometricInterpretation": "PALETTE COLOR"},
        {"Modality": "SEG", "SeriesInstanceUID": "1.2.4", "NumberOfFrames": 2},
    ],
)
def test_what_accompanies_a_series_is_skipped(read, tmp_path, attributes):
    write_file(tmp_path / "0.dcm", VOXELS[0], **attributes)
    np.testing.assert_array_equal(read(write_axial(tmp_path))[0], VOXELS)


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.RLELossless])
def test_enhanced_files_of_unequal_length(read, tmp_path, syntax):
    for name, part in [("a", range(4, 6)), ("b", range(4))]:
        frames = [dataset(PlanePositionSequence=[dataset(**at(range(6))(z))]) for z in part]
        write_file(
            tmp_path / name, VOXELS[part], syntax, PerFrameFunctionalGroupsSequence=frames, **PLANE
        )
    found, result = read(tmp_path)
    np.testing.assert_array_equal(found, VOXELS)
    assert result["voxel_size_mm"] == [0.5, 0.5, 1]


@pytest.mark.parametrize(("step", "height"), [(2, 30), (-2, 20)])
def test_frames_follow_their_one_position(read, tmp_path, step, height):
    place = {"ImagePositionPatient": [10, 20, 30], "SpacingBetweenSlices": step}
    found, result = read(write_file(tmp_path / "in.dcm", VOXELS, **PLANE, **place))
    np.testing.assert_array_equal(found, VOXELS[:: np.sign(step)])
    assert (result["origin_mm"], result["voxel_size_mm"]) == ([10, 20, height], [0.5, 0.5, 2])


def test_written_by_simpleitk_whole_or_slice_by_slice(read, tmp_path):
    image = sitk.GetImageFromArray(VOXELS)
    image.SetSpacing([0.1, 0.2, 0.3])
    sitk.WriteImage(image, tmp_path / "in.dcm")
    found, result = read(tmp_path / "in.dcm")
    np.testing.assert_array_equal(found, VOXELS)
    assert result["voxel_size_mm"] == pytest.approx([0.1, 0.2, 0.3])
    (tmp_path / "in.dcm").unlink()
    for z in range(6):
        sitk.WriteImage(image[:, :, z], tmp_path / f"{z + 7}.dcm")
    np.testing.assert_array_equal(read(tmp_path)[0], VOXELS)


def twice(keyword):
    return lambda z: {"ImagePositionPatient": [0, 0, z % 3], keyword: z // 3 + 1}


TABLE = dataset(ModalityLUTType="HU")


@pytest.mark.parametrize(
    ("each", "cause"),
    [
        (lambda z: {"ModalityLUTSequence": [TABLE]}, "ModalityLUTSequence"),
        (lambda z: {**RESCALE, "RealWorldValueMappingSequence": [real_world(2.0)]}, "contradicts"),
        (lambda z: {"RescaleSlope": 0}, "RescaleSlope"),
        (lambda z: RESCALE if z else {}, "unit of its values"),
        (lambda z: {"BitsStored": 12, "HighBit": 7}, "HighBit"),
        (lambda z: {"PhotometricInterpretation": "MONOCHROME1"}, "--white-is-zero"),
        (lambda z: {"PhotometricInterpretation": "PALETTE COLOR"}, "in colour"),
        (lambda z: {"Modality": "SEG"}, "segmentation object"),
        (lambda z: {"ImageType": ["ORIGINAL", "PRIMARY", "MOSAIC"]}, "mosaic"),
        (lambda z: {"GantryDetectorTilt": 12}, "tilted gantry"),
        (lambda z: {"PixelSpacing": [0.5, 0.5 + z // 5]}, "in pixel spacing"),
        (lambda z: {"ImageOrientationPatient": [1, 0, 0, 0, 1, z / 100]}, "in orientation"),
        (twice("EchoNumbers"), "2 echoes"),
        (twice("TemporalPositionIdentifier"), "2 time points"),
        (twice("AcquisitionNumber"), "2 acquisitions"),
    ],
)
def test_refusals_name_their_cause_and_no_patient(voxphys, tmp_path, each, cause):
    message = voxphys.fails("info", write_axial(tmp_path, each=each), "--voxel-size", 1)
    assert cause in message
    assert "PRIVATE_NAME1" not in message


def test_the_frames_of_one_file_must_agree_too(voxphys, tmp_path):
    frames = [dataset(PixelMeasuresSequence=[dataset(PixelSpacing=[z, z])]) for z in (1, 2)]
    path = write_file(tmp_path / "in.dcm", VOXELS[:2], PerFrameFunctionalGroupsSequence=frames)
    assert "frame 2 of in.dcm differs" in voxphys.fails("info", path)
