"""A potential's result gives its fields, its report and its files from what it kept."""

import json

import numpy as np
import pytest

import voxphys

IONS = "3\n\nNa 0 0 0 1\nCl 0 0 2 -1\nNa 0 3 1 1\n"
SMALL_MAP = {"map_margin": 1, "map_spacing": 1, "tolerance": 1e-3}


def assert_same_files(saved, written):
    names = sorted(path.name for path in written.iterdir())
    assert sorted(path.name for path in saved.iterdir()) == names
    for name in set(names) - {"result.json", "report.html"}:
        assert (saved / name).read_bytes() == (written / name).read_bytes()
    one, other = (json.loads((each / "result.json").read_text()) for each in (saved, written))
    for key in other.keys() - {"seconds", "stage_seconds", "energy_J", "options", "checksums"}:
        assert one[key] == other[key]


def test_charges_are_saved_after_their_file_is_gone(tmp_path):
    ions = tmp_path / "ions.xyz"
    ions.write_text(IONS)
    voxphys.potential(ions, out=tmp_path / "written", **SMALL_MAP)
    result = voxphys.potential(ions, **SMALL_MAP)
    assert "map" not in result.stage_seconds
    ions.unlink()
    assert set(result.fields) == {"potential", "atom_potentials", "atom_forces"}
    assert "Point charges" in result.report
    result.save(tmp_path / "saved")
    assert_same_files(tmp_path / "saved", tmp_path / "written")


def test_a_density_is_solved_once(tmp_path):
    density = np.random.default_rng(1).random((6, 7, 8))
    options = {"voxel_size": 1e-7, "density_unit": "e/A3", "method": "multigrid", "tolerance": 1e-3}
    expected = voxphys.potential(density, out=tmp_path / "written", **options).fields["potential"]
    stages = []
    result = voxphys.potential(density, progress=lambda stage, _: stages.append(stage), **options)
    assert "Solving" in stages
    stages.clear()
    density[:] = 0
    result.save(tmp_path / "saved", progress=lambda stage, _: stages.append(stage))
    assert "Solving" not in stages
    assert np.array_equal(result.fields["potential"], expected)
    assert_same_files(tmp_path / "saved", tmp_path / "written")


def test_the_summary_shows_a_neutral_density_as_neutral():
    density = np.random.default_rng(2).random((6, 7, 8))
    result = voxphys.potential(density - density.mean(), voxel_size=1e-7, density_unit="e/A3")
    assert repr(result).splitlines()[1].split() == ["Net", "charge", "0", "e"]


def test_an_option_for_a_density_is_refused_for_charges_even_at_its_default(tmp_path):
    (tmp_path / "ions.xyz").write_text(IONS)
    with pytest.raises(voxphys.InputError, match="`density_scale` is for a density"):
        voxphys.potential(tmp_path / "ions.xyz", density_scale=1)
    first = voxphys.potential(tmp_path / "ions.xyz")
    again = voxphys.potential(**{**first.options, "charges": tmp_path / "ions.xyz"})
    assert again.energy_kJ_per_mol == first.energy_kJ_per_mol
