"""The options that prepare a scan, against NumPy, SciPy and SimpleITK."""

import numpy as np
import pytest
import scans
import SimpleITK as sitk
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scans import TYPES, noise, save
from scipy import ndimage

quick = settings(
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def listed(values):
    return ",".join(map(str, values))


def test_crop_stays_in_place(read, tmp_path):
    axes = [[0, 1, 0], [-1, 0, 0], [0, 0, 1]]
    source = save(tmp_path / "in.nii.gz", noise(shape=(6, 7, 8)), origin=(1, 2, 3), axes=axes)
    found, result = read(source, "--crop", "2:5,1:,:4")
    wanted = sitk.ReadImage(source)[2:5, 1:, :4]
    np.testing.assert_array_equal(found, sitk.GetArrayFromImage(wanted))
    assert result["origin_mm"] == pytest.approx(wanted.GetOrigin())


@quick
@given(
    shape=st.tuples(*[st.integers(1, 80)] * 3),
    sigma=st.tuples(*[st.sampled_from([0.1, 0.5, 0.8, 1, 2.5])] * 3),
    support=st.none() | st.integers(0, 3),
    dtype=st.sampled_from(TYPES),
)
def test_smoothing_is_scipys(read, tmp_path, shape, sigma, support, dtype):
    voxels = noise(dtype, shape)
    cut = [] if support is None else ["--smooth-support", support]
    found, _ = read(save(tmp_path / "in.mha", voxels), "--smooth", listed(sigma), *cut)
    wanted = ndimage.gaussian_filter(voxels * 1.0, sigma[::-1], mode="nearest", radius=support)
    np.testing.assert_allclose(found, wanted, atol=1e-6 * np.abs(voxels * 1.0).max())


def test_many_slabs_give_the_same_bits_on_any_threads(read, tmp_path):
    voxels = noise("uint8", (41, 300, 290))
    source = save(tmp_path / "in.nii.gz", voxels)
    options = ["--crop", "1:,:,1:", "--smooth", 1, "--coarsen", "1,1,2", "--threads"]
    one, three = (read(source, *options, threads)[0] for threads in (1, 3))
    np.testing.assert_array_equal(one, three)
    wanted = ndimage.gaussian_filter(voxels[1:, :, 1:] * 1.0, 1, mode="nearest")
    np.testing.assert_allclose(one, (wanted[::2] + wanted[1::2]) / 2, atol=1e-3)


@quick
@given(shape=st.tuples(*[st.integers(5, 40)] * 3), factor=st.tuples(*[st.integers(1, 4)] * 3))
def test_coarsening_takes_block_means(read, tmp_path, shape, factor):
    source = save(tmp_path / "in.mha", noise("float32", shape), origin=(1, 2, 3))
    found, result = read(source, "--coarsen", listed(factor))
    wanted = sitk.BinShrink(sitk.ReadImage(source), factor)
    np.testing.assert_allclose(found, sitk.GetArrayFromImage(wanted), atol=1e-2)
    assert result["voxel_size_mm"] == pytest.approx(wanted.GetSpacing())
    assert result["origin_mm"] == pytest.approx(wanted.GetOrigin())


def test_finer_voxels_are_interpolated(read, tmp_path):
    found, result = read(save(tmp_path / "in.nii", noise()), "--resample", 0.05)
    wanted = ndimage.zoom(noise() * 1.0, (6, 4, 2), order=1, mode="nearest", grid_mode=True)
    np.testing.assert_allclose(found, wanted, atol=0.1)
    assert result["voxel_size_mm"] == pytest.approx([0.05] * 3)
    assert result["origin_mm"] == pytest.approx([-0.025, -0.075, -0.125], abs=1e-6)


def test_larger_voxels_take_the_mean_of_what_they_cover(read, tmp_path):
    voxels = noise(shape=(6, 9, 12))
    found, _ = read(save(tmp_path / "in.nii", voxels, [0.2] * 3), "--resample", 0.3)
    wanted = np.kron(voxels, np.ones((2, 2, 2))).reshape(4, 3, 6, 3, 8, 3).mean((1, 3, 5))
    np.testing.assert_allclose(found, wanted, atol=0.1)


def test_labels_are_coarsened_by_vote(read, tmp_path):
    labels = np.random.default_rng(0).choice(np.array([0, 0, -1, 127], "i1"), (20, 20, 20))
    found, _ = read(save(tmp_path / "in.mha", labels), "--coarsen", 2)
    blocks = labels.reshape(10, 2, 10, 2, 10, 2).transpose(0, 2, 4, 1, 3, 5).reshape(10, 10, 10, 8)
    bone = (blocks != 0).sum(3) + (blocks[..., 0] != 0) > 4
    assert found.dtype == "int8"
    np.testing.assert_array_equal(found != 0, bone)
    votes = (blocks == found[..., None]).sum(3)
    assert np.all((2 * votes >= (blocks != 0).sum(3))[bone])


def test_label_selection(voxphys, read, tmp_path):
    labels = noise("uint8", (9, 9, 9)) % 20
    source = save(tmp_path / "in.nii", labels)
    found, result = read(source, "--labels", "3,17,99")
    np.testing.assert_array_equal(found, labels * np.isin(labels, [3, 17]))
    assert result["notes"] == ["No voxel has the label 99."]
    assert "no voxel has the label 99" in voxphys.fails("info", source, "--labels", 99)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("threshold", [-1e12, -0.5, 0, 63, 63.9, 1e12])
def test_bone_is_above_the_threshold(read, tmp_path, dtype, threshold):
    voxels = (noise("int8", (2, 9, 131)) // 2 + 1).astype(dtype)
    found, result = read(save(tmp_path / "in.mha", voxels), f"--threshold={threshold}")
    np.testing.assert_array_equal(found, voxels > threshold)
    assert result["bone_volume_fraction"] == pytest.approx(found.mean())


def test_stored_hounsfield_and_density_thresholds_give_one_mask(read, tmp_path):
    voxels = np.arange(3550, 3655, dtype="i2").reshape(3, 5, 7)
    (tmp_path / "in.aim").write_bytes(scans.aim(voxels))
    for threshold in ("3604", "831.56HU", "831.56 hu", "322.17mgHA", "322.17 mg HA/ccm"):
        found, result = read(tmp_path / "in.aim", "--threshold", threshold)
        np.testing.assert_array_equal(found, voxels > 3604)
        assert result["threshold"] == 3604
    density, result = read(tmp_path / "in.aim", "--values", "mgHA")
    np.testing.assert_allclose(density, voxels / 8192 * 1632.71997 - 396.135986, rtol=1e-6)
    assert result["calibration"] == {}
    rounded, _ = read(tmp_path / "in.aim", "--values", "mgHA", "--type", "int16")
    np.testing.assert_array_equal(rounded, density.round().astype("int16"), strict=True)


@pytest.mark.parametrize(("dtype", "cause"), [("int8", "no calibration"), ("int16", "labels")])
def test_labels_with_inherited_calibration_stay_labels(voxphys, read, tmp_path, dtype, cause):
    labels = np.array([[[-1, 0, 100, 127]]], dtype)
    (tmp_path / "in.aim").write_bytes(scans.aim(labels))
    np.testing.assert_array_equal(read(tmp_path / "in.aim")[0], labels, strict=True)
    assert cause in voxphys.fails("info", tmp_path / "in.aim", "--threshold", "300mgHA")


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "float32"])
def test_otsu_splits_where_the_classes_are_tightest(read, tmp_path, dtype):
    random = np.random.default_rng(0)
    voxels = random.normal(random.choice([70, 70, 150], (9, 20, 30)), 18).round().astype(dtype)
    best = min(
        np.unique(voxels)[:-1],
        key=lambda t: sum(
            part.var() * part.size for part in (voxels[voxels <= t], voxels[voxels > t])
        ),
    )
    found, _ = read(save(tmp_path / "in.mha", voxels), "--threshold", "otsu")
    np.testing.assert_array_equal(found, voxels > best)


@pytest.mark.parametrize("orientation", ["LPS", "RAI", "SLA"])
@pytest.mark.parametrize("options", [[], ["--voxel-size", 7]])
def test_masks_are_aligned_by_position(read, tmp_path, orientation, options):
    voxels = noise(shape=(8, 9, 70))
    inside = noise("uint8", voxels.shape, 1) > 100
    inside[:2] = inside[:, :, 60:] = False
    source = save(tmp_path / "in.nii", voxels, origin=(5, 6, 7))
    mask = sitk.ReadImage(save(tmp_path / "mask.nii", inside.astype("u1"), origin=(5, 6, 7)))
    mask = sitk.ConstantPad(mask[:60, :, 2:], (3, 0, 0), (0, 2, 0), 1)
    sitk.WriteImage(sitk.DICOMOrient(mask, orientation), tmp_path / "mask.nii")
    options = ["--mask", tmp_path / "mask.nii", "--crop", "1:,:,:", *options]
    np.testing.assert_array_equal(read(source, *options)[0], (voxels * inside)[:, :, 1:])
    found, result = read(source, *options, "--threshold=-5000")
    np.testing.assert_array_equal(found, ((voxels > -5000) & inside)[:, :, 1:])
    assert result["bone_volume_fraction"] == pytest.approx(found.sum() / inside[:, :, 1:].sum())


def test_masks_without_a_position_go_by_index(voxphys, read, tmp_path):
    inside = np.kron(noise("uint8") > 100, np.ones((2, 2, 2), "u1"))
    source = save(tmp_path / "in.tif", noise(shape=inside.shape))
    found, result = read(source, "--mask", save(tmp_path / "mask.tif", inside), "--coarsen", 2)
    np.testing.assert_array_equal(found != 0, inside[::2, ::2, ::2])
    assert result["voxel_size_mm"] is None
    save(tmp_path / "mask.tif", inside[1:])
    assert "scan's shape" in voxphys.fails("info", source, "--mask", tmp_path / "mask.tif")


def test_a_mask_elsewhere_is_refused(voxphys, tmp_path):
    mask = save(tmp_path / "mask.nii", np.ones((3, 5, 7), "u1"), origin=(100, 0, 0))
    message = voxphys.fails("info", save(tmp_path / "in.nii", noise()), "--mask", mask)
    assert "covers no voxel" in message


def test_nan_is_counted_and_never_segmented(voxphys, tmp_path):
    voxels = noise("float32")
    voxels[2, 1, 4] = np.nan
    source = save(tmp_path / "in.mha", voxels)
    result = voxphys("info", source)
    assert (result["nan_voxels"], result["min"]) == (1, np.nanmin(voxels))
    assert result["sum"] == pytest.approx(np.nansum(voxels, dtype=float))
    assert "(4, 1, 2) of the scan is NaN" in voxphys.fails("info", source, "--threshold", 0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--crop 0:8,:,:", "within 0:7,0:5,0:3"),
        ("--crop 3:3,:,:", "--crop"),
        ("--crop 1:2", "--crop"),
        ("--voxel-size 1,2", "--voxel-size"),
        ("--smooth 0", "--smooth"),
        ("--smooth 1e9", "at most"),
        ("--smooth-support 1", "needs --smooth"),
        ("--coarsen 1.5", "whole"),
        ("--coarsen 4", "0 voxels of 3"),
        ("--coarsen 2 --resample 1", "not both"),
        ("--resample 1e-12", "resampling"),
        ("--labels 1.5", "whole numbers"),
        ("--threshold high", "'high'"),
        ("--threshold 3mm", "'mm'"),
        ("--threshold 300HU", "no calibration to HU"),
        ("--type uint8", "does not fit"),
    ],
)
def test_bad_options_name_the_cause(voxphys, tmp_path, options, cause):
    source = save(tmp_path / "in.nii", noise())
    assert cause in voxphys.fails("convert", source, tmp_path / "out.nii", *options.split())
    assert list(tmp_path.iterdir()) == [source]
