"""HDF5, VTK, Analyze and raw volumes, against files from h5py, VTK, nibabel and SimpleITK."""

import json

import h5py
import nibabel
import numpy as np
import pytest
from scans import noise, save
from scipy.spatial.transform import Rotation
from volume_files import HEADERS, SHAPE, VTK_FORMS, save_vtk, vtk_array, vtk_image


@pytest.mark.parametrize("kind", HEADERS)
def test_a_scanners_header_describes_its_vol_file(voxphys, read, tmp_path, kind):
    voxels = noise("uint16", SHAPE)
    voxels[0, 0, :2] = np.frombuffer(b"NRRD", "u2")
    voxels.tofile(tmp_path / "a.vol")
    header = tmp_path / f"a.{kind.upper()}"
    header.write_text(HEADERS[kind], newline="\r\n")
    for given in (tmp_path / "a.vol", header):
        found, result = read(given)
        np.testing.assert_array_equal(found, voxels, strict=True)
        assert result["voxel_size_mm"] == pytest.approx([0.02] * 3)
    (tmp_path / "a.vol").write_bytes(voxels.tobytes() + bytes(2))
    assert "has 758 bytes" in voxphys.fails("info", header)


def test_flags_describe_a_raw_file(voxphys, read, tmp_path):
    path = tmp_path / "a.bin"
    path.write_bytes(bytes(5) + noise().astype(">i2").tobytes())
    assert "--raw-shape" in voxphys.fails("info", path)
    assert "--raw-type" in voxphys.fails("info", path, "--raw-shape", "7,5,3")
    flags = ["--raw-shape", "7,5,3", "--raw-type", "int16", "--raw-byte-order", "big"]
    assert "has 215 bytes" in voxphys.fails("info", path, *flags)
    found, result = read(path, *flags, "--raw-offset", 5)
    np.testing.assert_array_equal(found, noise(), strict=True)
    assert result.get("voxel_size_mm") is None


@pytest.mark.parametrize("dtype", ["bool", "uint8", ">i2", "float32", "int64"])
def test_the_one_hdf5_volume_is_read(read, tmp_path, dtype):
    voxels = noise("uint8", SHAPE).astype(dtype)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["angles"] = np.arange(5)
        data = file.create_dataset("a/b", data=voxels[None, ..., None], compression="gzip")
        data.attrs["element_size_um"] = [30, 20, 10]
    found, result = read(tmp_path / "a.h5")
    np.testing.assert_array_equal(found, voxels)
    assert result["voxel_size_mm"] == pytest.approx([0.01, 0.02, 0.03])


def test_hdf5_data_sets_are_chosen_and_their_axes_named(voxphys, read, tmp_path):
    voxels, path = noise(shape=SHAPE), tmp_path / "a.h5"
    with h5py.File(path, "w") as file:
        file["tagged"] = voxels.T[None, ..., None]
        file["tagged"].attrs["axistags"] = json.dumps({"axes": [{"key": key} for key in "txyzc"]})
        file["labelled"] = voxels.transpose(1, 0, 2)
        for axis, label in zip(file["labelled"].dims, "yzx", strict=True):
            axis.label = label
        file["picture"] = voxels
        file["picture"].attrs["axistags"] = json.dumps({"axes": [{"key": key} for key in "yxc"]})
        file["channels"] = np.stack([voxels, voxels], -1)
        file.create_dataset("lzf", data=voxels, compression="lzf")
    assert "--data-set among '/channels', '/labelled'" in voxphys.fails("info", path)
    for name in ("tagged", "/labelled"):
        np.testing.assert_array_equal(read(path, "--data-set", name)[0], voxels)
    for name, cause in {"picture": "y, x, c", "channels": "channel", "lzf": "gzip"}.items():
        assert cause in voxphys.fails("info", path, "--data-set", name)
    single = save(tmp_path / "a.nii", voxels)
    assert "Leave out --data-set" in voxphys.fails("info", single, "--data-set", "a")


def test_bone_solves_an_hdf5_volume(voxphys, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["exported_data"] = np.ones((4, 3, 2), "u1")
    flags = ["--modulus", 1000, "--voxel-size", 0.5, "--test", "uniaxial"]
    result = voxphys("bone", tmp_path / "a.h5", *flags)
    assert result["stiffness_N_per_mm"] == pytest.approx(1000 * 1.5 / 2, rel=1e-4)


def test_an_hdf5_volume_of_several_runs(voxphys, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        data = file.create_dataset("a", (70, 256, 256), "i4", chunks=(6, 64, 64))
        data[:, 3, 4] = np.arange(70)
    assert voxphys("info", tmp_path / "a.h5")["sum"] == np.arange(70).sum()


@pytest.mark.parametrize("form", VTK_FORMS, ids="-".join)
@pytest.mark.parametrize(("dtype", "on_cells"), [("uint8", False), ("int16", True)])
def test_reads_what_vtk_writes(voxphys, read, tmp_path, form, dtype, on_cells):
    voxels = noise(dtype, SHAPE)
    path = save_vtk(tmp_path / "a", vtk_image(voxels, on_cells), form)
    found, result = read(path)
    np.testing.assert_array_equal(found, voxels, strict=True)
    assert result["voxel_size_mm"] == pytest.approx([0.1, 0.2, 0.3])
    assert result["origin_mm"] == pytest.approx([1.05, 2.1, 3.15] if on_cells else [1, 2, 3])
    path.write_bytes(path.read_bytes()[:-100])
    assert "truncated" in voxphys.fails("info", path)


@pytest.mark.parametrize("form", VTK_FORMS[:3], ids="-".join)
def test_vtk_arrays_are_chosen(voxphys, read, tmp_path, form):
    image, second = vtk_image(noise(shape=SHAPE)), noise("int8", SHAPE).astype("f4") / 4
    image.GetPointData().AddArray(vtk_array(second, "second"))
    image.GetFieldData().AddArray(vtk_array(np.ones(1), "TimeValue"))
    path = save_vtk(tmp_path / "a", image, form)
    assert "among 'grey', 'second'" in voxphys.fails("info", path)
    found, _ = read(path, "--data-set", "second", "--crop", ":,:,2:")
    np.testing.assert_array_equal(found, second[2:], strict=True)


def test_a_turned_vtk_image_with_an_extent(voxphys, tmp_path):
    image, turn = vtk_image(noise()), Rotation.from_euler("xz", [20, 31], True).as_matrix()
    image.SetExtent(2, 8, -1, 3, 4, 6)
    image.SetDirectionMatrix(turn.ravel())
    result = voxphys("info", save_vtk(tmp_path / "a.vti", image, ("vti",)))
    assert result["origin_mm"] == pytest.approx(image.GetPoint(0))
    np.testing.assert_allclose(result["axes"], turn.T, atol=1e-6)
    packed = save_vtk(tmp_path / "b.vti", image, ("vti", "SetCompressorTypeToLZ4"))
    assert "ZLib" in voxphys.fails("info", packed)


def test_reads_simpleitks_vtk(read, tmp_path):
    np.testing.assert_array_equal(read(save(tmp_path / "a.vtk", noise()))[0], noise())


@pytest.mark.parametrize("order", "<>")
def test_analyze_with_spms_scaling(read, tmp_path, order):
    header = nibabel.Spm2AnalyzeImage.header_class(endianness=order)
    header["vox_units"] = b"um"
    image = nibabel.Spm2AnalyzeImage(abs(noise("float32").T), np.diag([20, 30, 40, 1]), header)
    image.set_data_dtype("int16")
    image.to_filename(tmp_path / "a.hdr")
    for name in ("a.hdr", "a.img"):
        found, result = read(tmp_path / name)
        np.testing.assert_allclose(found.T, nibabel.load(tmp_path / name).get_fdata(), atol=1e-3)
        assert result["voxel_size_mm"] == pytest.approx([0.02, 0.03, 0.04])
