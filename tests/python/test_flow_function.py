"""Blood flow from Python."""

import numpy as np
import pytest
import vessels

import voxphys as vp

COARSE = {"cell_size": 0.2, "threads": 1}


def test_an_array_gives_the_fields_and_the_wall():
    mask = vessels.fork()
    result = vp.flow(mask, voxel_size=0.1, inlet=(4, 1.5, 0), inflow=0.1, shares=[1, 3], **COARSE)
    flows = [opening["flow_ml_per_s"] for opening in result.openings]
    assert flows == pytest.approx([-0.1, 0.025, 0.075], rel=1e-3)
    fields = result.fields
    assert np.count_nonzero(fields["velocity"].any(axis=-1)) == result.fluid_cells
    assert fields["velocity"][8, ..., 2].sum() * 0.2**2 == pytest.approx(0.1, rel=0.02)
    assert fields["pressure"].shape == fields["velocity"].shape[:3]
    assert fields["wall_triangles"].max() + 1 == len(fields["wall_points"]) == len(fields["wss"])
    assert np.linalg.norm(fields["wss"], axis=1).max() == pytest.approx(result.max_wss_Pa)
    assert "tawss" not in fields and "Streamlines" in result.report


def test_a_pulse_gives_the_walls_means(tmp_path):
    pipe = vessels.save_stl(tmp_path / "pipe.stl", vessels.tube(1, 3))
    waveform = vessels.save_waveform(tmp_path / "a.csv", 0.05, 0.1, 0.4)
    result = vp.flow(pipe, units="mm", inlet=1, inflow=waveform, fields="wall", **COARSE)
    assert "velocity" not in result.fields
    result.save(tmp_path / "out")
    assert (tmp_path / "out" / "wall.pvd").exists() and not (tmp_path / "out" / "flow.pvd").exists()
    wall = vessels.read_vtu(tmp_path / "out" / "wall.vtu")
    assert np.array_equal(result.fields["tawss"], wall["tawss_Pa"])
    assert result.fields["osi"].max() == pytest.approx(result.max_osi)
