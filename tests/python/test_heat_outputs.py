"""A result of heat gives its fields, its report and its files without solving again."""

import gc
import weakref

import numpy as np
import pytest
from decks import Box

import voxphys

TISSUE = {"voxel_size": 1, "conductivity": 0.5, "density": 1000, "specific_heat": 4000}
PROBLEMS = {
    "steady": {"boundary": "face=z- temperature=37", "source": "power=0.01"},
    "transient": {"duration": 20, "initial": 37, "source": "power=0.2 x=2 sigma=1", "frames": 3},
    "effective": {"effective": "all"},
}


def porous_block():
    block = np.ones((5, 6, 7), "uint8")
    block[1:3, 2:4, 3:] = 0
    return block


def assert_saves_what_out_wrote(result, tmp_path):
    """The two files that are left out hold the time that the run took."""
    stages = []
    result.save(tmp_path / "saved", progress=lambda stage, _: stages.append(stage))
    assert not {"reading", "solve", "solving"} & set(stages)
    written, saved = (
        {path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()}
        for folder in ("out", "saved")
    )
    assert set(saved) == set(written) > {"result.json", "report.html"}
    for name in set(written) - {"result.json", "report.html"}:
        assert saved[name] == written[name], name
    return set(saved)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_scan_is_saved_later_without_its_array(tmp_path, problem):
    options = {**TISSUE, **PROBLEMS[problem], "fields": "all"}
    voxphys.heat(porous_block(), **options, out=tmp_path / "out")
    block = porous_block()
    result = voxphys.heat(block, **options)
    block[:] = 0
    alive = weakref.ref(block)
    del block
    gc.collect()
    assert alive() is None
    files = assert_saves_what_out_wrote(result, tmp_path)
    assert ("temperature_0003.vti" in files) == (problem == "transient")
    field = result.fields["along_x_temperature" if problem == "effective" else "temperature"]
    assert np.array_equal(field != 0, porous_block() != 0)


@pytest.mark.parametrize("wrote_before", [False, True])
def test_a_deck_is_saved_later_with_its_time_series(tmp_path, wrote_before):
    deck = tmp_path / "bar.inp"
    deck.write_text(Box("DC3D8", 2).deck("*HEAT TRANSFER\n0.1, 0.4\n*BOUNDARY\nX1, 11, 11, 3."))
    result = voxphys.heat(deck, frames=2, node_table=True, out=tmp_path / "out")
    if not wrote_before:
        result = voxphys.heat(deck, frames=2, node_table=True)
    deck.unlink()
    files = assert_saves_what_out_wrote(result, tmp_path)
    assert {"temperature.pvd", "temperature_0002.vtu", "nodes.csv", "history.csv"} <= files
