"""inpaint."""

import numpy as np
import pictures
import pytest
import scans
import scipy.sparse as sparse
import scipy.sparse.linalg
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

DIFFUSIONS = ["homogeneous", "isotropic", "anisotropic"]


@pytest.fixture
def fill(voxphys, tmp_path):
    """`fill(voxels, mask, *options)` gives the filled scan."""

    def run(voxels, mask, *options, size=(1.5, 1.5, 1.5)):
        scan = scans.save(tmp_path / "scan.mha", voxels, size)
        holes = scans.save(tmp_path / "mask.mha", mask.astype("u1"), size)
        result = voxphys("inpaint", scan, holes, tmp_path / "out.mha", "--overwrite", *options)
        filled = scans.load(tmp_path / "out.mha")
        assert result["filled_voxels"] == mask.sum()
        assert filled.dtype == voxels.dtype and np.array_equal(filled[~mask], voxels[~mask])
        return filled

    return run


def harmonic(voxels, mask, size):
    """By a direct solve of the seven-point Laplacian."""
    laplacian = sparse.csr_array((1, 1))
    for count, side in zip(voxels.shape, size[::-1], strict=True):
        difference = sparse.csr_array(np.diff(np.eye(count), axis=0) / side)
        laplacian = sparse.kronsum(difference.T @ difference, laplacian, "csr")
    free, values = mask.ravel(), np.where(mask, 0, voxels).astype(float).ravel()
    values[free] = scipy.sparse.linalg.spsolve(
        laplacian[free][:, free], -(laplacian @ values)[free]
    )
    return values.reshape(voxels.shape)


@settings(max_examples=12, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    st.tuples(st.integers(1, 9), st.integers(1, 20), st.sampled_from([2, 15, 16, 17, 33, 70])),
    st.sampled_from([0.01, 0.5, 0.99]),
)
def test_homogeneous_diffusion_solves_laplaces_equation(fill, shape, share):
    voxels, size = scans.noise("float32", shape), (0.5, 0.7, 1.2)
    mask = np.random.default_rng(1).random(shape) < share
    mask.flat[0], mask.flat[-1] = False, True
    filled = fill(
        np.where(mask, np.float32("nan"), voxels), mask, "--diffusion", "homogeneous", size=size
    )
    assert np.abs(filled - harmonic(voxels, mask, size)).max() < 1e-4 * np.ptp(voxels)


@pytest.mark.parametrize("diffusion", DIFFUSIONS)
def test_a_ramp_goes_on_through_a_hole(fill, diffusion):
    z, y, x = np.indices((20, 24, 44))
    voxels = 1e9 + 3.0 * x - 2.0 * y + z
    mask = (abs(x - 20) < 12) & (abs(y - 12) < 5) & (abs(z - 10) < 4)
    assert np.abs(fill(voxels * ~mask, mask, "--diffusion", diffusion) - voxels).max() < 0.1


@pytest.mark.parametrize("normal", [(0.6, 0, 0.8), (-0.6, 0.8, 0), (0.5, -0.7, 0.5)])
def test_only_anisotropic_diffusion_carries_an_edge_through_dead_slices(fill, normal):
    place = np.indices((24, 36, 40)) - np.reshape([12, 18, 20], (3, 1, 1, 1))
    voxels = np.round(1000 * np.tanh(np.tensordot(normal, place, 1))).astype("int16")
    mask = abs(place[0]) < 3
    errors = [
        np.std((fill(voxels * ~mask, mask, "--diffusion", d) - voxels)[mask]) for d in DIFFUSIONS
    ]
    assert errors[2] < 0.4 * errors[0] and errors[2] < 0.6 * errors[1]


def test_threads_do_not_change_the_result(fill):
    voxels = scans.noise("float32", (12, 50, 70))
    mask = scans.noise("uint8", voxels.shape, 1) > 100
    assert np.array_equal(*(fill(voxels, mask, "--threads", count) for count in (1, 3)))


@pytest.mark.parametrize(("channels", "depth"), [(1, 16), (3, 8), (4, 8)])
def test_a_picture_keeps_its_kind(voxphys, tmp_path, channels, depth):
    picture = pictures.coloured(90, 70, channels, depth)
    mask = scans.noise("uint8", (70, 90)) > 60
    damaged = picture.copy()
    damaged[mask] = 0
    (tmp_path / "in.png").write_bytes(pictures.png(damaged))
    red = np.stack([mask, 0 * mask, 0 * mask], -1).astype("u1")
    black_on_a_layer = np.stack([0 * mask, 255 * mask], -1).astype("u1")
    found = []
    for painted in (mask, red, black_on_a_layer):
        Image.fromarray(painted).save(tmp_path / "mask.png")
        voxphys("inpaint", "in.png", "mask.png", "out.png", "--overwrite", cwd=tmp_path)
        found.append(scans.load(tmp_path / "out.png"))
    assert all(np.array_equal(each, found[0]) for each in found)
    assert np.array_equal(found[0][~mask], picture[~mask])
    assert pictures.psnr(found[0], picture, depth) > 29


def test_a_mask_is_aligned_by_position(voxphys, tmp_path):
    voxels = np.full((6, 7, 8), 50, "int16")
    voxels[2:4, 3, 5] = 3000
    scans.save(tmp_path / "scan.mha", voxels, (1, 2, 3), origin=(10, 10, 10))
    scans.save(tmp_path / "mask.mha", np.ones((2, 1, 1), "u1"), (1, 2, 3), origin=(15, 16, 16))
    voxphys("inpaint", "scan.mha", "mask.mha", "out.nii.gz", cwd=tmp_path)
    assert (scans.load(tmp_path / "out.nii.gz") == 50).all()
    info = voxphys("info", tmp_path / "out.nii.gz")
    assert (info["voxel_size_mm"], info["origin_mm"]) == ([1, 2, 3], [10, 10, 10])


def test_bad_input_is_named(voxphys, tmp_path):
    voxels = scans.noise("float32", (4, 5, 6))
    voxels[1, 2, 3] = np.nan
    one = np.zeros(voxels.shape, "u1")
    one[1, 2, 2] = 1
    for name, values in {"scan": voxels, "all": 1 | one, "one": one}.items():
        scans.save(tmp_path / f"{name}.mha", values)
    (tmp_path / "small.png").write_bytes(pictures.png(np.eye(3, dtype="u1")))
    for words, cause in [
        (("all.mha", "out.mha"), "covers everything"),
        (("one.mha", "out.mha"), "voxel 3, 2, 1 beside the mask is nan"),
        (("small.png", "out.mha"), "image's shape"),
        (("one.mha", "out.png"), "only from a PNG"),
        (("one.mha", "out.mha", "--contrast", 0), "--contrast"),
        (("one.mha", "scan.mha", "--overwrite"), "is an input"),
    ]:
        assert cause in voxphys.fails("inpaint", "scan.mha", *words, cwd=tmp_path)
    assert not list(tmp_path.glob("*out*"))
