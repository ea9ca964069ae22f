"""voxphys.Scan, against NumPy and SciPy, and against the same file with a command's options."""

import copy
import pickle

import nibabel
import numpy as np
import pytest
import scans
from ct_series import ct_series
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

import voxphys as vp

BONE = {"modulus": 1000, "threads": 1}
VALUES = ["shape", "voxel_size_mm", "origin_mm", "axes", "type", "sum", "calibration", "notes"]


def grey(shape=(6, 8, 10), seed=0):
    return np.random.default_rng(seed).integers(3000, 9000, shape).astype("int16")


def facts(result):
    return {key: result[key] for key in VALUES}


@pytest.fixture
def aim(tmp_path):
    (tmp_path / "Smith_John").mkdir()
    path = tmp_path / "Smith_John" / "a.aim"
    path.write_bytes(scans.aim(grey(), pos=(30, 40, 50)))
    return path


def test_a_file_gives_its_voxels_place_and_calibration(aim):
    scan, expected = vp.read(aim), vp.info(aim)
    np.testing.assert_array_equal(scan.array, grey(), strict=True)
    assert scan.shape == np.asarray(scan).shape == (6, 8, 10)
    assert scan.voxel_size_mm == pytest.approx([0.082] * 3)
    assert scan.origin_mm == pytest.approx(0.082 * (np.array([30, 40, 50]) + 0.5))
    assert (scan.axes, scan.calibration) == (expected.axes, expected.calibration)
    assert scan.image().GetOrigin() == pytest.approx(scan.origin_mm)
    with pytest.raises(ValueError, match="read-only"):
        scan.array[0] = 0


def test_reading_keywords(tmp_path):
    (path := tmp_path / "a.bin").write_bytes(b"head" + grey().astype(">i2").tobytes())
    raw = {"raw_shape": (10, 8, 6), "raw_type": "int16", "raw_byte_order": "big", "raw_offset": 4}
    assert vp.read(path, **raw).voxel_size_mm is None
    scan = vp.read(path, **raw, voxel_size="82um").crop(x=(2, None))
    np.testing.assert_array_equal(scan.array, grey()[:, :, 2:])
    assert scan.origin_mm == pytest.approx([0.164, 0, 0])
    with pytest.raises(vp.InputError, match="read already"):
        vp.info(scan, series=2)


def test_steps_against_numpy_and_scipy(aim):
    part = vp.read(aim).crop(x=(2, 10), z=slice(1, 5))
    voxels = grey()[1:5, :, 2:]
    smooth = gaussian_filter(1.0 * voxels, 0.8, mode="nearest")
    np.testing.assert_allclose(part.smooth(0.8).array, smooth, rtol=1e-6)
    means = voxels.reshape(2, 2, 4, 2, 4, 2).mean((1, 3, 5))
    np.testing.assert_array_equal(part.coarsen(2).array, means)
    np.testing.assert_array_equal(part.threshold("831.56HU").array, voxels > 3604)
    np.testing.assert_array_equal(part.threshold(high=5000).array, voxels <= 5000)
    assert part.coarsen(2).origin_mm == pytest.approx(0.082 * np.array([33, 41, 52]))
    assert part.smooth(1).calibration == part.calibration != part.threshold(1).calibration == {}


STEPS = {
    "crop": "1:9,:,2:",
    "smooth": 0.7,
    "coarsen": (2, 1, 2),
    "mask": grey(seed=1) > 4000,
    "threshold": "1800HU",
}


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize("chosen", range(1, 32))
def test_steps_give_what_the_options_give(aim, tmp_path, chosen, padded):
    if padded:
        voxels = np.where(np.arange(10) < 2, -3024, grey() - 4000)
        aim = ct_series(tmp_path / "series", voxels, padding=-3024)
    options = {name: STEPS[name] for i, name in enumerate(STEPS) if chosen >> i & 1}
    expected = vp.convert(aim, **options)
    scan, rest = vp.read(aim), dict(options)
    for name in options:
        scan = getattr(scan, name)(rest.pop(name))
        found = vp.convert(scan, **rest)
        np.testing.assert_array_equal(found.array, expected.array, strict=True)
        assert facts(found) == facts(expected)
    assert (scan.origin_mm, scan.voxel_size_mm) == (expected.origin_mm, expected.voxel_size_mm)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["crop", "coarsen", "mask", "threshold"]), max_size=5))
def test_steps_apply_in_any_order(names):
    voxels = 1.0 * grey((8, 8, 40))
    scan, inside, corner = vp.Scan(voxels, 0.1), np.ones(voxels.shape, bool), 0.0
    for name in names:
        if name == "crop" and voxels.shape[2] > 2:
            corner += scan.voxel_size_mm[0]
            scan, voxels, inside = scan.crop(x=(1, None)), voxels[..., 1:], inside[..., 1:]
        elif name == "coarsen" and voxels.max() > 1 and voxels.shape[2] > 3:
            voxels, inside = voxels[..., : voxels.shape[2] // 2 * 2], inside[..., 1::2]
            scan, voxels = scan.coarsen((2, 1, 1)), (voxels[..., ::2] + voxels[..., 1::2]) / 2
        elif name == "mask":
            inside = inside & (np.arange(8) > 2)[:, None]
            scan, voxels = scan.mask(inside), voxels * inside
        elif name == "threshold":
            scan, voxels = scan.threshold(0.5), 1.0 * (voxels > 0.5)
    np.testing.assert_allclose(scan.array, voxels, rtol=1e-6)
    assert scan.origin_mm[0] - scan.voxel_size_mm[0] / 2 == pytest.approx(corner - 0.05)
    share = vp.info(scan, threshold=0.5).bone_volume_fraction
    assert share == pytest.approx((voxels > 0.5).sum() / inside.sum())


def test_bone_counts_the_section_of_a_scans_mask(aim):
    mask = np.zeros((6, 8, 10), bool)
    mask[:, 1:7, 2:8] = True
    mask[:, 1:3, 2:4] = False
    scan = vp.read(aim).mask(mask)
    law = {"density_law": (10000, 1), "threads": 1}
    for options in ({**BONE, "threshold": 3100}, law):
        expected = vp.bone(aim, mask=mask, **options)
        for each in (scan, pickle.loads(pickle.dumps(scan))):
            found = vp.bone(each, **options)
            for key in ("stiffness_N_per_mm", "apparent_modulus_MPa", "bone_volume_fraction"):
                assert found[key] == expected[key]


def test_a_mask_with_itks_origin_for_a_scanco_file(aim, tmp_path):
    mask = (grey(seed=2) > 6000).astype("uint8")
    path = scans.save(tmp_path / "m.mha", mask, [0.082] * 3, 0.082 * np.array([30, 40, 50]))
    part = vp.read(aim).crop(x=(3, 9))
    for scan in (part, pickle.loads(pickle.dumps(part))):
        np.testing.assert_array_equal(scan.mask(path).array, (grey() * mask)[:, :, 3:9])


def test_regions_follow_the_steps_of_a_scan():
    regions = np.ones((4, 4, 12), "uint8")
    regions[..., 6:] = 2
    scan = vp.Scan(np.ones_like(regions), 0.1).coarsen(2).crop(x=(1, 5))
    for given_regions in (regions, regions[::2, ::2, 2:10:2]):
        labels = vp.bone(scan, regions=given_regions, **BONE).labels
        assert [(each["label"], each["elements"]) for each in labels] == [(1, 8), (2, 8)]


def test_many_labels_keep_their_names_and_go_by_majority(tmp_path):
    voxels = np.repeat(np.arange(1, 13, dtype="uint8"), 4)[1:-1] * np.ones((4, 4, 1), "uint8")
    scan = vp.Scan(voxels, 0.1)
    rows = "".join(f"{label},{1000 * label},0.3\n" for label in range(1, 13))
    (table := tmp_path / "m.csv").write_text("label,modulus,poisson\n" + rows)
    found = vp.bone(scan.coarsen(2), materials=table, threads=1)
    expected = vp.bone(voxels, voxel_size=0.1, coarsen=2, materials=table, threads=1)
    assert found.stiffness_N_per_mm == expected.stiffness_N_per_mm
    assert vp.bone(scan.labels(list(range(1, 12))), **BONE).elements == 16 * 43

    head = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 46 4 4\nencoding: raw\n"
    head += "Segment0_Name:=Femur\nSegment0_LabelValue:=2\n\n"
    (path := tmp_path / "a.seg.nrrd").write_bytes(head.encode() + voxels.tobytes())
    named = pickle.loads(pickle.dumps(vp.read(path).crop(z=(1, 3))))
    assert named.label_names == {"Femur": 2}
    np.testing.assert_array_equal(named.labels("femur").array, (voxels * (voxels == 2))[1:3])


def test_moduli_are_averaged_as_with_the_option():
    moduli = np.tile(np.array([1000, 3000, 3000, 0], "int16"), (4, 4, 1))
    options = {"modulus_image": True, "threads": 1}
    found = vp.bone(vp.Scan(moduli, 0.1).coarsen(2), **options)
    expected = vp.bone(moduli, voxel_size=0.1, coarsen=2, **options)
    assert found.stiffness_N_per_mm == expected.stiffness_N_per_mm


def test_the_voxel_size_is_judged_as_the_files_is(tmp_path):
    block = np.ones((10, 10, 10), "uint8")
    lost = scans.save(tmp_path / "um.nii", block, [82] * 3)
    for scan in (vp.read(lost), vp.read(lost).coarsen(5), vp.read(lost).with_array(block)):
        with pytest.raises(vp.InputError, match="micrometres"):
            vp.bone(scan, **BONE)
    coarse = vp.read(scans.save(tmp_path / "mm.nii", block, [1.5] * 3)).coarsen(5)
    for scan in (
        vp.read(lost, voxel_size=82).coarsen(5),
        coarse,
        pickle.loads(pickle.dumps(coarse)),
    ):
        assert vp.bone(scan, **BONE).elements == 8
    with pytest.raises(vp.InputError, match="no voxel size"):
        vp.bone(vp.Scan(block).crop(x=(0, 2)), **BONE)
    with pytest.raises(vp.InputError, match="old voxels or its new"):
        vp.bone(vp.Scan(block).coarsen(2), voxel_size=0.1, **BONE)


def test_a_scan_larger_than_memory_is_cropped():
    huge = np.broadcast_to(np.arange(50_000, dtype="float32")[:, None, None], (50_000, 2000, 2000))
    scan = vp.Scan(huge, 0.01, copy=False).smooth(1).threshold(3)
    assert scan.shape == huge.shape
    part = vp.Scan(huge, 0.01, copy=False).crop("5:7,5:7,40000:40002")
    np.testing.assert_array_equal(part.array, huge[40000:40002, :2, :2])
    with pytest.raises(vp.ResourceError, match="Crop or coarsen"):
        _ = vp.Scan(huge, copy=False).array


def test_a_scan_never_changes(aim, tmp_path, monkeypatch):
    voxels = grey()
    held = vp.Scan(voxels)
    voxels[:] = 0
    np.testing.assert_array_equal(held.array, grey())
    assert copy.deepcopy(held) is held
    monkeypatch.chdir(aim.parent)
    scan = vp.read("a.aim").crop(z=(0, 1))
    monkeypatch.chdir(tmp_path)
    assert vp.info(scan).sum == grey()[0].sum()
    aim.write_bytes(scans.aim(grey((2, 2, 2))))
    with pytest.raises(vp.InputError, match="has changed"):
        vp.info(scan)


def test_other_values_take_a_scans_place(aim):
    scan = vp.read(aim).crop(y=(2, 5))
    edited = scan.with_array(scan.array // 2)
    assert (edited.origin_mm, edited.calibration) == (scan.origin_mm, {})
    np.testing.assert_array_equal(edited.array, grey()[:, 2:5] // 2)
    assert scan.with_array(scan.array, calibrated=True).calibration == scan.calibration
    with pytest.raises(vp.InputError, match=r"shape \(6, 3, 10\)"):
        scan.with_array(scan.array.T)


def test_save_leaves_inputs_and_earlier_files_alone(aim, tmp_path):
    mask = scans.save(tmp_path / "m.nii", np.ones((6, 8, 10), "uint8"), [1, 1, 1])
    scan = vp.read(aim).crop(x=(1, 4)).mask(mask)
    before = aim.read_bytes()
    for source in (aim, mask):
        with pytest.raises(vp.InputError, match="is an input"):
            scan.save(source, overwrite=True)
    out = tmp_path / "out.nii.gz"
    assert "calibration" in scan.save(out)[0]
    with pytest.raises(vp.InputError, match="`overwrite`"):
        scan.save(out)
    with pytest.raises(vp.InputError, match="does not fit"):
        scan.save(out, overwrite=True, type="uint8")
    np.testing.assert_array_equal(scans.load(out), grey()[:, :, 1:4])
    assert vp.read(out).origin_mm == pytest.approx(scan.origin_mm)
    assert aim.read_bytes() == before


def test_no_folder_and_no_log_is_shown(aim, tmp_path):
    scan = vp.read(aim).smooth(0.5)
    result = vp.bone(scan.threshold(3100), **BONE, out=tmp_path / "out" / "Smith_John")
    assert result.options["scan"] == "<a.aim: smooth 0.5; threshold 3100>"
    assert "10 x 8 x 6" in repr(scan)
    for shown in (repr(scan), str(pickle.dumps(scan)), str(result.to_dict()), result.report):
        assert "Smith" not in shown
        assert "PRIVATE" not in shown
    stored = pickle.dumps(scan)
    aim.unlink()
    again = pickle.loads(stored)
    np.testing.assert_array_equal(again.array, scan.array, strict=True)
    assert (again.origin_mm, again.calibration) == (scan.origin_mm, scan.calibration)


def test_phantoms_and_prepared_scans_come_back(aim, tmp_path, monkeypatch):
    written = vp.phantom(tmp_path / "p.nii", size=(20, 22, 24))
    monkeypatch.chdir(tmp_path / "Smith_John")
    held = pickle.loads(pickle.dumps(vp.phantom(size=(20, 22, 24))))
    assert [each.name for each in aim.parent.iterdir()] == ["a.aim"]
    np.testing.assert_array_equal(held.array, scans.load(tmp_path / "p.nii"), strict=True)
    np.testing.assert_array_equal(written.array, held.array)
    assert facts(held) == facts(written)
    assert vp.bone(vp.phantom(kind="solid", size=3), **BONE).elements == 27
    np.testing.assert_array_equal(vp.info(aim, threshold=5000).array, grey() > 5000)
    density = vp.convert(aim, values="mgHA")
    aim.unlink()
    np.testing.assert_allclose(density.array, grey() / 8192 * 1632.71997 - 396.135986, rtol=1e-6)


@pytest.mark.parametrize("shape", [(4, 4, 4), (3, 4, 5), (4, 3, 4)])
def test_a_plain_mask_beside_a_nibabel_image(shape):
    values, mask = grey(shape), grey(shape, 1) > 6000
    image = nibabel.Nifti1Image(values, np.diag([0.1, 0.1, 0.1, 1]))
    with pytest.raises(vp.InputError, match=r"voxphys\.Scan\(mask\.T\)"):
        vp.info(image, mask=mask)
    for way_out in (vp.Scan(mask.T), nibabel.Nifti1Image(mask.astype("uint8"), image.affine)):
        assert vp.info(image, mask=way_out).sum == values[mask].sum()


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (lambda scan: scan.crop(x=(0, 11)), "within 0:10,0:8,0:6"),
        (lambda scan: scan.crop(x=3), "a start and an end"),
        (lambda scan: scan.crop(x=(0.5, 2)), "whole voxels"),
        (lambda scan: scan.smooth("0.5mm"), "counts voxels"),
        (lambda scan: scan.threshold(), "needs a value"),
        (lambda scan: scan.threshold("450HU"), "no calibration"),
        (lambda scan: scan.resample(0.2), "no voxel size"),
        (lambda scan: vp.read(scan.array), "must be a path"),
        (lambda _: vp.read("absent.nii"), "absent.nii"),
    ],
)
def test_a_bad_step_is_refused_at_once(step, cause):
    with pytest.raises(vp.InputError, match=cause):
        step(vp.Scan(grey()))
