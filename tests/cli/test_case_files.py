"""voxphys run."""

import json

import numpy as np
import pytest
import scans

CASE = 'scan = "block.mha"\nmodulus = 1000\ntest = "uniaxial"\nthreads = 1\n'
# EA/L of the block.
STIFFNESS = 1000 * 0.3 * 0.8 / 1.5


@pytest.fixture
def case(tmp_path):
    """`case(text)` writes a case file beside a scan, in a folder that is not the working one."""
    folder = tmp_path / "the [1] case"
    folder.mkdir()
    scans.save(folder / "block.mha", np.ones((5, 4, 3), "uint8"))

    def write(text):
        (folder / "case.toml").write_bytes(text.encode())
        return folder / "case.toml"

    return write


def toml(values):
    return "".join(f"{k} = {json.dumps(v)}\n" for k, v in values.items() if v is not None)


@pytest.mark.parametrize(
    "text",
    [
        CASE,
        'format_version = 1\ncommand = "Bone"\n' + CASE,
        'command = "bone"\n[options]\n' + CASE,
        "\ufeff# A title\r\n\r\n" + CASE.replace("\n", "\r\n"),
        CASE.replace("modulus", "Modulus").replace("uniaxial", "Uniaxial"),
        CASE + "voxel-size = [0.1, 0.2, 0.3]\nfields = []\nlabels = 1\nthreshold = 0.5\n",
        CASE.replace('"block.mha"', '["bl*.mha"]'),
    ],
)
def test_ways_to_write_one_case(voxphys, case, text):
    assert voxphys("run", case(text))["stiffness_N_per_mm"] == pytest.approx(STIFFNESS, rel=1e-5)


def test_a_command_without_options(voxphys, case):
    assert voxphys("run", case('command = "devices"'))["devices"][0]["backend"] == "cpu"


def test_paths_start_at_the_file_and_flags_win(voxphys, case, tmp_path):
    path = case(CASE + 'mask = "block.mha"\nout = "results"\n')
    voxphys("run", path.relative_to(tmp_path), cwd=tmp_path)
    assert (path.parent / "results" / "report.html").exists()
    assert "earlier result" in voxphys.fails("run", path)
    voxphys("run", "--out", "here", path, "--no-report", cwd=tmp_path)
    assert {each.name for each in (tmp_path / "here").iterdir()} == {"result.json", "sed.nii.gz"}


@pytest.mark.parametrize(
    "words",
    [
        ["bone", "block.mha", "--modulus", 10, "--test", "bending", "--smooth", "0.1"],
        ["homogenize", "block.mha", "--modulus", 10],
        ["info", "block.mha"],
        ["convert", "block.mha", "copy.nii", "--overwrite"],
        ["phantom", "made.nii", "--size", 20, "--overwrite"],
        ["plasticity", "block.mha", "--modulus", 10, "--yield-strain", 0.007, "--steps", 2],
        ["load-history", "block.mha", "--modulus", 10],
        ["export", "block.mha", "deck.inp", "--modulus", 10, "--overwrite"],
    ],
)
def test_the_options_of_a_result_repeat_it(voxphys, case, words):
    folder = case("").parent
    first = voxphys(*words, cwd=folder)
    case(toml(first["options"]))
    second = voxphys("run", "case.toml", cwd=folder)
    for key in first.keys() - {"seconds", "stage_seconds", "energy_J"}:
        assert second[key] == first[key]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CASE + "poison = 0.3", "line 5: bone has no option 'poison'. Did you mean poisson?"),
        (CASE + 'command = "boen"', "Did you mean bone?"),
        (CASE + 'comand = "bone"', "Did you mean command?"),
        (CASE + "format_version = 2", "format_version"),
        (CASE + 'poisson = "0.3"', "line 5: --poisson must be a number"),
        (CASE + "poisson = nan", "must be finite"),
        (CASE + "poisson = 0,3", "line 5: this is not TOML"),
        (CASE + "axis = 2024-01-01", "line 5: --axis must be a text"),
        (CASE + 'smooth = [1, "a"]', "a list of numbers"),
        (CASE + "MODULUS = 1", "modulus is given twice"),
        (CASE + "[solver]\ntolerance = 1", "no option 'solver'"),
        ("", "lacks the key scan"),
        ("modulus = 1", "lacks the key scan"),
        ("scan = []", "must be a path"),
        ('scan = "*.aim"', "no file matches"),
        pytest.param("a." * 200_000 + "a = 1", "nested too deeply", id="keys"),
        pytest.param("a = " + "[" * 200_000, "nested too deeply", id="lists"),
        pytest.param("#" * 2_000_000, "over 1 MB", id="size"),
    ],
)
def test_faults_are_named(voxphys, case, text, message):
    error = voxphys.fails("run", case(text))
    assert message in error
    assert "case.toml" in error
