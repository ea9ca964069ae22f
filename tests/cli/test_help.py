"""Help, suggestions and the summary for people."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import scans

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(("flag", "page"), [("--markdown", "options"), ("--results", "results")])
def test_the_reference_pages_are_current(voxphys, flag, page):
    assert voxphys.run("help", flag).stdout == (DOCS / f"{page}.md").read_text(), "run ./run stubs"


def test_every_command_has_an_example_of_its_own_options(voxphys):
    listed = voxphys.run("--help").stdout.split("Commands:")[1].split("Examples:")[0]
    commands = re.findall(r"^  (\S+)", listed, re.MULTILINE)
    assert {"bone", "info", "run"} <= set(commands)
    for command in commands:
        options, example = voxphys.run(command, "--help").stdout.split("Example:")
        words = shlex.split(example)
        assert words[:2] == ["voxphys", command]
        flags = re.findall(r"^  (--\S+)", options, re.MULTILINE)
        assert {word for word in words if word.startswith("--")} <= set(flags)
        assert max(len(line) for line in options.splitlines()) <= 100


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("boen a", "Did you mean bone?"),
        ("homogenise a", "Did you mean homogenize?"),
        ("xyzzy", "--help lists them"),
        ("--verison", "Did you mean --version?"),
        ("bone a --modulos 1", "no option --modulos. Did you mean --modulus?"),
        ("bone a --voxel_size=1", "Did you mean --voxel-size?"),
        ("bone a -modulus 1", "Did you mean --modulus?"),
        ("bone a --tol 1", "Did you mean --tolerance?"),
        ("bone a --xyzzy", "--help lists them"),
        ("bone a --test sheer", "must be one of"),
        ("bone a --modulus one", "--modulus"),
        ("bone a --labels 100 127", "join a list with commas"),
        ("bone a --fields sed stress", "join a list with commas"),
        ("bone a --support z=0 uz=0", "put a text in quotes"),
        ("bone --modulus 1", "scan is required"),
        ("run a --ot b", "Did you mean --out?"),
    ],
)
def test_mistakes_get_a_hint(voxphys, words, message):
    assert message in voxphys.fails(*words.split())


def test_the_summary_starts_with_the_main_numbers(voxphys, tmp_path):
    scan = scans.save(tmp_path / "a.mha", np.ones((5, 4, 3), "uint8"))
    summary = voxphys.run("bone", scan, "--modulus", 1000, "--test", "uniaxial").stdout
    lines = [" ".join(line.split()) for line in summary.splitlines()]
    assert lines[:3] == ["Stiffness 160 N/mm", "Failure load 1.68 N", "Apparent modulus 1000 MPa"]
    assert "Force 2.4 N" in lines
    assert len(lines) < 20
