"""A study knows what its results came from, and loses none of them."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import scans
from foreign_models import compression, porous, write_parosol
from test_file_ownership import QUICK, block, contents

STUDY = ["bone", "a.mha", "b.mha", *QUICK, "--out", "out"]
DECK = """*NODE, NSET=ALL
1,0,0,0
2,1,0,0
3,0,1,0
4,0,0,1
*ELEMENT, TYPE=DC3D4, ELSET=E
1,1,2,3,4
*MATERIAL, NAME=M
*CONDUCTIVITY
1
*SOLID SECTION, ELSET=E, MATERIAL=M
*STEP
*HEAT TRANSFER, STEADY STATE
*BOUNDARY
*INCLUDE, INPUT={}
*END STEP
"""


@pytest.fixture(autouse=True)
def lab(tmp_path, monkeypatch):
    (tmp_path / "lab").mkdir()
    monkeypatch.chdir(tmp_path / "lab")
    block("a.mha")
    block("b.mha")


def reused(result):
    return [row["reused"] for row in result["scans"]]


def assert_refused(voxphys, words, cause):
    before = contents("out")
    for more in ([], ["--overwrite"]):
        assert cause in voxphys.fails(*words, *more)
        assert contents("out") == before


def test_an_edited_table_stays(voxphys):
    voxphys(*STUDY)
    table = Path("out/study.csv")
    table.write_text(table.read_text().replace("\n", ",group\n"))
    block("c.mha")
    assert_refused(voxphys, [*STUDY, "c.mha"], "study.csv: has changed")
    table.rename("mine.csv")
    assert reused(voxphys(*STUDY, "c.mha")) == [True, True, False]


@pytest.mark.parametrize("folder", ["share", "link"])
def test_unreachable_scans_keep_their_numbers(voxphys, folder):
    block("share/c.mha")
    os.symlink("share", "link")
    words = [*STUDY, f"{folder}/c.mha"]
    voxphys(*words)
    os.rename("share", "away")
    assert_refused(voxphys, words, "c.mha: cannot be read")
    os.rename("away", "share")
    assert reused(voxphys(*words)) == [True] * 3


def test_a_study_of_a_later_format_stays(voxphys):
    voxphys(*STUDY)
    path = Path("out/result.json")
    path.write_text(json.dumps({**json.loads(path.read_text()), "format_version": 99}))
    assert_refused(voxphys, STUDY, "format_version 99")


@pytest.mark.parametrize("name", ["result.json", ".voxphys-study/0.json"])
def test_deep_nesting_is_refused(voxphys, name):
    os.makedirs("out/.voxphys-study")
    Path("out", name).write_text('{"format_version":1,"scans":' + "[" * 10**5 + "]" * 10**5 + "}")
    assert_refused(voxphys, STUDY, "nested more than 64 deep")


def test_a_changed_include_is_noticed_after_a_move(voxphys, tmp_path, monkeypatch):
    os.mkdir("decks")
    os.mkdir("loads")
    for name in "ab":
        Path(f"decks/{name}.inp").write_text(DECK.format(f"../loads/{name}.txt"))
        Path(f"loads/{name}.txt").write_text("1,11,11,20\n")
    words = ["heat", "decks/a.inp", "decks/b.inp", "--no-report", "--threads", 1, "--out", "out"]
    voxphys(*words)
    monkeypatch.chdir(shutil.copytree(".", tmp_path / "moved"))
    assert reused(voxphys(*words)) == [True, True]
    Path("loads/b.txt").write_text("1,11,11,30\n")
    rows = json.loads(voxphys.run(*words, "--json").stdout)["scans"]
    assert rows[0]["reused"] and "has changed" in rows[1]["reason"]
    result = voxphys(*words, "--overwrite")
    assert [row["result"]["max_temperature"] for row in result["scans"]] == pytest.approx([20, 30])
    assert reused(result) == [True, False]
    os.remove("loads/a.txt")
    assert "is gone" in voxphys.fails(*words)


def test_two_scans_of_one_name_share_no_mask(voxphys):
    for path in ("other/a.mha", "masks/a.mha", "masks/b.mha"):
        block(path)
    mask = ["--mask", "masks/{name}.mha"]
    assert "both named a, so --mask" in voxphys.fails(*STUDY, "other/a.mha", *mask)
    assert voxphys(*STUDY, "./a.mha", *mask)["done"] == 3


def test_a_parosol_study_goes_on(voxphys):
    files = [write_parosol(Path(f"{n}.h5"), porous(), compression(porous())) for n in "pq"]
    words = ["parosol", *files, "--threads", 1, "--out", "out"]
    voxphys(*words)
    assert reused(voxphys(*words)) == [True, True]
    write_parosol(files[1], 2 * porous(), compression(porous()))
    assert reused(voxphys(*words, "--overwrite")) == [True, False]


def test_a_killed_plasticity_study_takes_other_options(voxphys):
    scans.save(Path("a.mha"), np.ones((6, 6, 6), "uint8"))
    words = ["plasticity", *STUDY[1:], "--yield-strain", 0.007, "--checkpoint-seconds", 0]
    with subprocess.Popen(voxphys.command(*words, "--steps", 1000)) as run:
        while not os.path.exists("out/a/plasticity.checkpoint") and run.poll() is None:
            time.sleep(0.001)
        run.kill()
    assert os.path.exists("out/a/plasticity.checkpoint")
    assert voxphys(*words, "--steps", 2, "--overwrite")["done"] == 2
