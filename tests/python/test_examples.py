"""The examples and the tutorial run as they stand."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PRINTS = {
    "block.py": r"Stiffness 2000\.0 N/mm; E A / L is 2000\.0",
    "dynamics.py": r"The total energy drifted by 0\.00\d+ of the kinetic",
    "image.py": r"Highest von Mises stress: [1-9]",
    "load_curve.py": r"Ultimate load: [1-9]",
    "bone_cement.py": r"wall reaches [4-9]\d\.\d C\nHarmed to a depth of [0-4]\.\d mm",
    "remodelling.py": r"Step 4: [1-9]",
    "study.py": r"bone_3\.nii +[1-9]",
}


@pytest.mark.parametrize("example", sorted(path.name for path in ROOT.glob("examples/*.py")))
def test_example(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(ROOT / "examples" / example, run_name="__main__")
    assert re.search(PRINTS[example], capsys.readouterr().out)


def test_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    names = {}
    exec("\n".join(blocks), names)
    assert names["bone"].sum() == names["result"].elements
    assert (tmp_path / "results/report.html").is_file()
