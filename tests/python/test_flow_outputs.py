"""The results of flow and permeability give their outputs later, without their inputs."""

import re

import numpy as np
import pytest
import vessels

import voxphys as vp


def files_of(folder):
    """The report and result.json tell how long the run took."""
    names = {path.name for path in folder.iterdir()}
    assert {"report.html", "result.json"} <= names
    return {name: (folder / name).read_bytes() for name in names - {"report.html", "result.json"}}


def assert_nothing_is_solved(stages):
    assert "writing" in stages
    assert not [stage for stage in stages if re.match("start|cycle|solv|settl|flow along", stage)]


@pytest.mark.parametrize(("fields", "steps"), [("all", None), ("wall", None), ("all", 1003)])
def test_a_pulse_is_saved_later_as_it_is_written_at_once(tmp_path, fields, steps):
    pipe = vessels.save_stl(tmp_path / "pipe.stl", vessels.tube(1, 3))
    waveform = tmp_path / "a.csv"
    waveform.write_text("time_s,flow_mL_per_s\n0,0.03\n0.1,0.1\n0.2,0.04\n0.4,0.03\n")
    options = {"units": "mm", "inlet": 1, "inflow": waveform, "cell_size": 0.25, "threads": 1}
    options |= {"fields": fields, "frames": 4, "steps": steps}
    written = vp.flow(pipe, **options, out=tmp_path / "at_once")
    stages = []
    kept = vp.flow(pipe, **options, progress=lambda stage, _: stages.append(stage))
    assert stages
    stages.clear()
    pipe.unlink()
    waveform.unlink()
    if steps:
        (tmp_path / "at_once" / "flow.checkpoint").rename(tmp_path / "moved")
    expected = files_of(tmp_path / "at_once")
    assert "wall_0001.vtu" in expected and ("flow_0001.vtu" in expected) == (fields == "all")
    for name, result in {"written": written, "kept": kept}.items():
        assert "Streamlines at" in result.report and "wss" in result.fields
        result.save(tmp_path / name, progress=lambda stage, _: stages.append(stage))
        assert files_of(tmp_path / name) == expected
    assert_nothing_is_solved(stages)


def test_a_permeability_is_saved_later_as_it_is_written_at_once(tmp_path):
    pores = np.ones((5, 6, 7), np.uint8)
    pores[1:3, 2:4, 2:5] = 0
    options = {"voxel_size": 0.1, "pore": 1, "fields": "all", "threads": 1}
    vp.permeability(pores, **options, out=tmp_path / "at_once")
    stages = []
    kept = vp.permeability(pores, **options, progress=lambda stage, _: stages.append(stage))
    stages.clear()
    is_pore = pores == 1
    pores[:] = 0
    for number, axis in enumerate("xyz"):
        along = kept.fields[f"flow_{axis}_velocity"][..., number]
        assert along[is_pore].mean() == pytest.approx(1, rel=0.01) and not along[~is_pore].any()
    kept.save(tmp_path / "later", progress=lambda stage, _: stages.append(stage))
    assert files_of(tmp_path / "later") == files_of(tmp_path / "at_once")
    assert_nothing_is_solved(stages)
