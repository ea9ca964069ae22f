"""A flow's checkpoint of format version 1, whose waveform is in other units than s and mL/s."""

import shutil
from pathlib import Path

RELEASED = Path(__file__).resolve().parents[1] / "released" / "1"
FLOW = "--units mm --cell-size 0.25 --inlet 1 --no-report --fields none --threads 1"


def test_it_goes_on_with_its_own_waveform_only(voxphys, tmp_path):
    out = shutil.copytree(RELEASED / "pulse", tmp_path / "out")
    words = ["flow", RELEASED / "pipe.stl", *FLOW.split(), "--out", out, "--inflow"]
    other = tmp_path / "other.csv"
    other.write_text((RELEASED / "pulse.csv").read_text().replace("L/min", "mL/s"))
    assert "other options" in voxphys.fails(*words, other, "--steps", 80)
    assert voxphys(*words, RELEASED / "pulse.csv", "--steps", 80)["resumed_steps"] == 64
    again = voxphys(*words, RELEASED / "pulse.csv", "--steps", 96, "--overwrite")
    assert again["resumed_steps"] == 80
