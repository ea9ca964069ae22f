"""What a file says of the order of its axes and slices, and of its text, is applied or refused."""

import h5py
import numpy as np
import pytest
import tifffile
from scans import noise, save

VOXELS = noise("uint8", (5, 6, 7))


def write_slices(folder, pattern, first):
    folder.mkdir()
    for number, picture in enumerate(VOXELS, first):
        tifffile.imwrite(folder / pattern.format(number), picture)
    return folder


def test_minc_is_not_read_without_its_scaling(voxphys, tmp_path):
    with h5py.File(tmp_path / "a.mnc", "w") as file:
        file["minc-2.0/image/0/image"] = VOXELS
        file["minc-2.0/image/0/image-max"] = np.arange(1.0, 6)
    assert "MINC2" in voxphys.fails("info", tmp_path / "a.mnc")


def test_tifffiles_axes_must_run_zyx(voxphys, read, tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, VOXELS.T, metadata={"axes": "XYZ"})
    assert "its axes run 'XYZ'" in voxphys.fails("info", path)
    older = '{"axes": "YZX", "shape": [5, 6, 7]}'
    tifffile.imwrite(path, VOXELS, description=older, metadata=None)
    assert "its axes run 'YZX'" in voxphys.fails("info", path)
    tifffile.imwrite(path, VOXELS, metadata={"axes": "ZYX"})
    np.testing.assert_array_equal(read(path)[0], VOXELS)


@pytest.mark.parametrize("axes", ["xyz", "X:Y:Z", ["x", "y", "z"]])
def test_the_axes_of_an_hdf5_data_set_are_applied(read, tmp_path, axes):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["volume"] = VOXELS.T
        file["volume"].attrs["axes"] = axes
    np.testing.assert_array_equal(read(tmp_path / "a.h5")[0], VOXELS)


def test_a_tiff_written_in_slabs_has_a_way_out(voxphys, read, tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        for slab in (VOXELS[:2], VOXELS[2:]):
            writer.write(slab, photometric="minisblack")
    assert "--data-set all" in voxphys.fails("info", tmp_path / "a.tif")
    np.testing.assert_array_equal(read(tmp_path / "a.tif", "--data-set", "all")[0], VOXELS)


@pytest.mark.parametrize(
    ("pattern", "first"),
    [("z{}.tif", -1), ("s_{}.tif", -4), ("slice-{}.tif", 1), ("z-{}.tif", 0), ("z-{:03}.tif", 1)],
)
def test_a_hyphen_is_a_minus_sign_only_beside_slice_0(read, tmp_path, pattern, first):
    np.testing.assert_array_equal(read(write_slices(tmp_path / "s", pattern, first))[0], VOXELS)


@pytest.mark.parametrize("pattern", ["z{}.tif", "s_{}.tif", "{}.tif"])
def test_a_hyphen_that_may_be_a_minus_sign_is_refused(voxphys, tmp_path, pattern):
    assert "minus sign" in voxphys.fails("info", write_slices(tmp_path / "s", pattern, -5))


def test_a_table_in_windows_1252_is_named_as_such(voxphys, tmp_path):
    scan = save(tmp_path / "scan.nii", np.ones((3, 3, 3), "u1"))
    table = tmp_path / "table.csv"
    table.write_text("label,E (N/mm²),nu\n1,10000,0.3\n", "cp1252")
    message = voxphys.fails("bone", scan, "--materials", table, errors="strict")
    assert "line 1 is not in UTF-8" in message
    assert "Windows-1252" in message


@pytest.mark.parametrize("heading", ["E_transverse", "G axial", "nu_tl", "Etransverse"])
def test_a_further_elastic_constant_is_not_passed_over(voxphys, tmp_path, heading):
    scan = save(tmp_path / "scan.nii", np.ones((3, 3, 3), "u1"))
    (tmp_path / "table.csv").write_text(f"label,E,nu,{heading}\n1,10000,0.3,0.2\n")
    message = voxphys.fails("bone", scan, "--materials", tmp_path / "table.csv")
    assert f"'{heading}'" in message


def test_a_name_in_windows_1252_changes_no_result(voxphys, tmp_path):
    scan = save(tmp_path / "scan.nii", np.ones((3, 3, 3), "u1"))
    table = tmp_path / "table.csv"
    table.write_text("label,name,modulus_MPa,nu\n1,Schädel,10000,0.3\n", "cp1252")
    result = voxphys("bone", scan, "--materials", table, "--test", "uniaxial")
    assert result["apparent_modulus_MPa"] == pytest.approx(10000, rel=1e-5)
