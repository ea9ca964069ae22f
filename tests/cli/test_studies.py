"""Many scans in one call."""

import csv
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest
import scans
from PIL import Image

BONE = ["--test", "uniaxial", "--threads", 1, "--no-report", "--out", "out"]


def block(path, width):
    """Its stiffness is `width` times the modulus."""
    path.parent.mkdir(exist_ok=True)
    scans.save(path, np.ones((4, 4, width), "uint8"), (1, 2, 2))


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for width, name in enumerate("abc", 1):
        block(tmp_path / f"{name}.mha", width)
    return tmp_path


@pytest.fixture
def study(voxphys, lab):
    def run(*words, modulus=10, code=0, program=voxphys):
        process = program.run("bone", "--modulus", modulus, *BONE, *words)
        assert process.returncode == code, process.stderr
        return process

    return run


def table():
    with open("out/study.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def stiffnesses():
    return [
        row["stiffness_N_per_mm"] and round(float(row["stiffness_N_per_mm"])) for row in table()
    ]


def written():
    """When each scan's result was written."""
    folders = [row["folder"] for row in table() if row["status"] == "done"]
    return {name: os.stat(f"out/{name}/result.json").st_mtime_ns for name in folders}


@pytest.mark.parametrize("ranks", [1, 2])
def test_bad_scans_get_their_rows(voxphys, study, lab, ranks):
    (lab / "broken.aim").write_bytes(b"no scan")
    names = ["a.mha", "broken.aim", "b.mha", "absent.nii", "c.mha"]
    process = study(*names, code=2, program=voxphys.on_ranks(ranks) if ranks > 1 else voxphys)
    assert "2 of 5 scans failed" in process.stderr
    assert "30 N/mm" in process.stdout
    assert [row["scan"] for row in table()] == names
    assert stiffnesses() == [10, "", 20, "", 30]
    assert "No such file" in table()[3]["reason"]
    assert sorted(os.listdir("out"))[1:] == ["a", "b", "c", "result.json", "study.csv"]

    before = written()
    block(lab / "absent.nii", 4)
    study(*names, code=2)
    assert stiffnesses() == [10, "", 20, 40, 30]
    assert written().items() > before.items()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_it_goes_on_where_it_stopped(voxphys, study, lab, stop):
    voxphys("phantom", "slow.mha", "--size", 130)
    words = ["a.mha", "slow.mha", "c.mha", "--preconditioner", "jacobi"]
    command = voxphys.command("bone", "--modulus", 10, *BONE, *words)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("[2/3]" in line for line in process.stderr)
        process.send_signal(stop)
        assert process.wait() == (130 if stop == signal.SIGINT else -stop)
    assert [row["status"] for row in table()] == ["done", "waiting", "waiting"]
    before = written()
    block(lab / "slow.mha", 5)
    study(*words)
    assert stiffnesses() == [10, 50, 30]
    assert written()["a"] == before["a"]


def test_a_missing_scan_may_follow_a_list(study):
    study("--fields", "none", "absent", "a.mha", code=2)
    assert stiffnesses() == ["", 10]


def test_changed_options_are_noticed(study):
    study("a.mha", "b.mha")
    assert "--modulus was different" in study("a.mha", "b.mha", modulus=20, code=2).stderr
    assert stiffnesses() == [10, 20]
    study("a.mha", "b.mha", "--overwrite", modulus=20)
    assert stiffnesses() == [20, 40]


@pytest.mark.parametrize(
    ("scan", "data"), [("d.mhd", "d.raw"), ("d.nhdr", "d.raw"), ("d.hdr", "d.img")]
)
def test_changed_scans_are_noticed_by_their_content(study, lab, scan, data):
    block(lab / scan, 4)
    study("a.mha", scan)
    before = written()
    data = lab / data
    times = data.stat()
    data.write_bytes(bytes([1, 1, 1, 0] * 16))
    os.utime(data, ns=(times.st_atime_ns, times.st_mtime_ns))
    os.utime("a.mha")
    study("a.mha", scan, code=2)
    assert stiffnesses() == [10, ""]
    assert "has changed" in table()[1]["reason"]
    study("a.mha", scan, "--overwrite")
    assert stiffnesses() == [10, 30]
    assert written()["a"] == before["a"]


def test_a_default_that_overrides_a_preset_is_noticed(voxphys, lab):
    words = ["bone", "a.mha", "b.mha", "--preset", "xtremect1", "--no-report", "--out", "out"]
    voxphys(*words)
    assert "--test was different" in voxphys.fails(*words, "--test", "axial")


def test_results_that_were_replaced_or_removed_are_noticed(voxphys, study):
    study("a.mha", "b.mha")
    voxphys("bone", "c.mha", "--modulus", 1, "--out", "out/a", "--overwrite")
    os.remove("out/b/sed.nii.gz")
    study("a.mha", "b.mha", code=2)
    assert stiffnesses() == ["", 20]
    assert os.path.exists("out/b/sed.nii.gz")


def test_scans_may_be_added_and_moved_but_not_left_out(study, lab, monkeypatch):
    block(lab / "other" / "a.mha", 7)
    study("a.mha", "b.mha")
    shutil.copytree(lab, moved := lab.with_name(lab.name + "-moved"))
    monkeypatch.chdir(moved)
    before = written()
    study("other/a.mha", "b.mha", moved / "a.mha", "./b.mha")
    assert stiffnesses() == [70, 20, 10, 20]
    assert [row["folder"] for row in table()] == ["a-2", "b", "a", "b"]
    assert written().items() > before.items()
    assert "a.mha too, with its result in a-2" in study("a.mha", "b.mha", code=2).stderr


def test_other_results_and_files_are_left_alone(study, lab):
    study("a.mha")
    assert "earlier result" in study("a.mha", "b.mha", code=2).stderr
    (lab / "out" / "study.csv").write_text("mine")
    assert "study.csv" in study("a.mha", "b.mha", "--overwrite", code=2).stderr
    assert (lab / "out" / "study.csv").read_text() == "mine"


def test_text_stays_text_in_a_spreadsheet(study, lab):
    names = ["=1+1.mha", "@a.mha", "+b.mha", " =c.mha", "-d.mha", 'e, "f";\ng.mha']
    for name in names:
        shutil.copy(lab / "a.mha", lab / name)
    study("--strain", -0.01, "--", *names)
    assert [row["scan"] for row in table()] == ["'" + name for name in names[:-1]] + names[-1:]
    assert table()[0]["folder"] == "'=1+1"
    assert table()[0]["strain"] == "-0.01"


def test_from_a_case_file_with_a_mask_for_each_scan(voxphys, lab):
    (lab / "masks").mkdir()
    for name, width in zip("abc", [1, 1, 2], strict=True):
        scan = scans.load(lab / f"{name}.mha")
        scan[:, :, width:] = 0
        scans.save(lab / "masks" / f"{name}.mha", scan, (1, 2, 2))
    (lab / "case.toml").write_text(
        'scan = "*.mha"\nmask = "masks/{name}.mha"\nmodulus = 10\ntest = "uniaxial"\nout = "out"'
    )
    result = voxphys("run", "case.toml")
    assert stiffnesses() == [10, 10, 20]
    assert result["options"]["scan"] == ["a.mha", "b.mha", "c.mha"]
    assert result["options"]["mask"] == "{name}.mha"
    assert (lab / "out" / "c" / "report.html").exists()


def test_labels_keep_their_columns(study, lab):
    for name, labels in [("p", [1, 2, 2]), ("q", [2, 3, 3])]:
        scans.save(lab / f"{name}.mha", np.tile(np.uint8([0, *labels]), (2, 1, 1)))
    study("p.mha", "q.mha")
    columns = [[row[f"labels.{label}.elements"] for label in "123"] for row in table()]
    assert columns == [["2", "4", ""], ["", "2", "4"]]


def test_another_command_and_no_folder(voxphys, lab):
    result = voxphys("info", "a.mha", "b.mha")
    assert [row["result"]["shape"] for row in result["scans"]] == [[1, 4, 4], [2, 4, 4]]
    assert sorted(os.listdir()) == ["a.mha", "b.mha", "c.mha"]


def test_folders_of_slices(study, lab):
    for name in ["s", "t"]:
        (lab / name).mkdir()
        for z in range(3):
            Image.fromarray(np.ones((3, 2), "uint8")).save(lab / name / f"{z}.png")
    study("s", "--voxel-size", 1)
    assert sorted(os.listdir("out")) == ["result.json", "sed.nii.gz"]
    study("s", "t/", "--voxel-size", 1, "--overwrite")
    assert stiffnesses() == [20, 20]
    os.remove("t/2.png")
    study("s", "t/", "--voxel-size", 1, "--overwrite")
    assert stiffnesses() == [20, 30]
