import numpy as np
import pytest
from decks import STEADY, Box

import voxphys


def test_a_deck_gives_arrays_without_a_second_solve(tmp_path):
    box = Box("DC3D8", 2)
    deck = tmp_path / "bar.inp"
    deck.write_text(box.deck(f"{STEADY}\n*BOUNDARY\nX0, 11\nX1, 11, 11, 3."))
    result = voxphys.heat(deck, probe=[0.25, 0.5, 0.5], probe_nodes="14")
    assert [probe["temperature"] for probe in result.probes] == pytest.approx([0.75, 1.5])
    assert "data:image/png" in result.report
    deck.unlink()
    fields = result.fields
    assert (fields["points"] == box.points).all()
    assert list(fields["node"]) == list(range(1, 28))
    assert fields["temperature"] == pytest.approx(3 * box.points[:, 0])
    assert fields["heat_flux"] == pytest.approx(np.tile([-3, 0, 0], (8, 1)), abs=1e-6)
    assert fields["reaction"][box.points[:, 0] == 1].sum() == pytest.approx(3)
