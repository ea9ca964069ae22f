"""What a released version stored still opens, and goes on without --overwrite."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from test_file_ownership import contents

ROOT = Path(__file__).resolve().parents[2]
BLOCK = ["--modulus", 1000, "--test", "uniaxial", "--threads", 1, "--no-report"]
STUDY = ["bone", "a.nii.gz", "b.mhd", *BLOCK, "--out", "study"]
AGAIN = ["bone", "a.nii.gz", *BLOCK, "--out", "study/a", "--overwrite"]
FLOW = "flow pipe.stl --units mm --cell-size 0.25 --inlet 1 --inflow 0.05 --no-report --fields none"
# The cross-section in mm2 and the height in mm of a.nii.gz.
AREA, HEIGHT = 1.5, 2


def enter_copy(folder, tmp_path, monkeypatch):
    """The copy can be written to, and has no file that is younger than its result."""
    for source, data in contents(folder).items():
        path = tmp_path / source.relative_to(folder)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        os.utime(path, (1e9, 1e9))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def own(tmp_path, monkeypatch):
    enter_copy(ROOT / "tests" / "released" / "1", tmp_path, monkeypatch)


def assert_study_goes_on(voxphys, words):
    before = contents("study/a") | contents("study/b")
    rows = json.loads(Path("study/result.json").read_text())["scans"]
    for _ in range(2):
        assert voxphys(*words)["scans"] == [{**row, "reused": True} for row in rows]
    assert contents("study/a") | contents("study/b") == before


def assert_picture_decodes(voxphys):
    voxphys("decode", "picture.pde", "again.png")
    assert np.array_equal(Image.open("again.png"), Image.open("decoded.png"))


def test_case_material_and_machine_files(voxphys, own):
    stiffness = voxphys("run", "case.toml")["stiffness_N_per_mm"]
    assert stiffness == pytest.approx(12000 * AREA / HEIGHT, rel=1e-5)
    assert voxphys("model", "gemm", "--machine", "machine.toml")["machine"] == "A laptop"


def test_a_codec_stream(voxphys, own):
    assert_picture_decodes(voxphys)


def test_checkpoints(voxphys, own):
    load = ["--yield-stress", 5, "--strain", 0.02, "--steps", 100]
    result = voxphys("plasticity", "a.nii.gz", *BLOCK, *load, "--out", "plastic")
    assert result["resumed_steps"] > 0
    assert result["ultimate_load_N"] == pytest.approx(5 * AREA, rel=1e-3)
    result = voxphys(*FLOW.split(), "--threads", 1, "--steps", 80, "--out", "flow")
    assert result["resumed_steps"] == 64


def test_a_study_goes_on_and_still_notices_changes(voxphys, own):
    assert_study_goes_on(voxphys, STUDY)
    Path("b.raw").write_bytes(bytes([1, 1, 0] * 12))
    assert "has changed" in voxphys.run(*STUDY).stdout
    rows = voxphys(*STUDY, "--overwrite")["scans"]
    assert [row["reused"] for row in rows] == [False, False]
    assert rows[1]["result"]["stiffness_N_per_mm"] == pytest.approx(1000 * AREA / HEIGHT, rel=1e-5)


def test_a_table_that_mixes_versions_says_so(voxphys, own):
    shutil.copy("a.nii.gz", "c.nii.gz")
    result = voxphys(*STUDY, "c.nii.gz")
    assert "--overwrite computes them again" in result["notes"][0]
    lines = Path("study/study.csv").read_text().splitlines()[1:]
    assert ["another version" in line for line in lines] == [True, True, False]


def test_a_pattern_passes_over_what_a_study_wrote(voxphys, own):
    for name in "xy":
        Path(name).mkdir()
        shutil.copy("a.nii.gz", f"{name}/{name}1.nii.gz")
    Path("c.toml").write_text('scan = "[xy]*/*.nii.gz"\nmodulus = 1000\nout = "."')
    assert [len(voxphys("run", "c.toml")["scans"]) for _ in range(2)] == [2, 2]


def test_a_table_without_a_checksum_is_judged_by_its_rows(voxphys, own):
    table = Path("study/study.csv")
    shutil.copy(table, "kept.csv")
    table.write_text(table.read_text().replace("\n", ",group\n"))
    os.utime(table, (1e9, 1e9))
    assert "study.csv: has changed" in voxphys.fails(*STUDY)
    shutil.copy("kept.csv", table)
    assert voxphys(*STUDY)["done"] == 2


def test_a_result_without_checksums_is_judged_by_dates(voxphys, own):
    os.utime("study/a/sed.nii.gz")
    assert "sed.nii.gz: has changed" in voxphys.fails(*AGAIN)
    os.utime("study/a/sed.nii.gz", (1e9, 1e9))
    assert "is an input" in voxphys.fails("info", "study/a/sed.nii.gz", *AGAIN[-3:])
    assert "sed.nii.gz" in voxphys(*AGAIN)["checksums"]


def test_the_shared_samples(voxphys, tmp_path, monkeypatch):
    data = Path(os.environ.get("VOXPHYS_DATA", ROOT.parent / "shared" / "data"))
    if not (samples := data.resolve().parent / "released").is_dir():
        pytest.skip(f"there is no {samples}")
    enter_copy(samples, tmp_path, monkeypatch)
    assert voxphys("run", "case.toml")["stiffness_N_per_mm"] == pytest.approx(1158.196, abs=2e-3)
    assert voxphys("model", "gemm", "--machine", "machine.toml")["machine"] == "A workstation"
    bone = ["b.nii.gz", "--modulus", 6829, "--no-report"]
    assert_study_goes_on(voxphys, ["bone", "a.nii.gz", *bone, "--out", "study", "--fields", "none"])
    load = ["--yield-strain", 0.007, "--strain", 0.02, "--steps", 400]
    result = voxphys("plasticity", *bone, *load, "--out", "plastic")
    assert result["resumed_steps"] > 0
    assert result["ultimate_load_N"] == pytest.approx(9.0996, abs=1e-3)
    assert voxphys(*FLOW.split(), "--out", "flow")["resumed_steps"] > 0
    assert_picture_decodes(voxphys)
