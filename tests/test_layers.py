"""The rules of docs/architecture.md that the build's targets cannot enforce."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "src"
FILES = [path for path in SOURCE.rglob("*") if path.suffix in (".cpp", ".hpp", ".h", ".cuh")]
PHYSICS = {"bone", "flow", "heat", "potential", "codec", "perf"}
ON_FILES = {"io", "setup", "plastic", "problem", "report", "bench"}
# These know nothing of options, keys or a run.
SERVICES = {"job/checkpoint.hpp", "job/device_choice.hpp", "job/job_energy.hpp"}
HOMES = {
    "mpi.h": {"comm"},
    "cuda.h": {"device"},
    "CL/cl.h": {"device"},
    "nlohmann/json.hpp": {"io", "job", "app"},
}


def stage(parts):
    """Within a physics: 0 for numerics, 1 for what works with files, and 2 for commands."""
    return 2 if "commands" in parts else 1 if ON_FILES & {*parts[1:]} else 0


def test_only_its_own_layer_names_a_library():
    for path in FILES:
        own = path.relative_to(SOURCE).parts[0]
        for header in re.findall(r"#include <(.+)>", path.read_text()):
            assert own in HOMES.get(header, {own}), f"{path} includes {header}"


def test_only_commands_know_a_run():
    for path in FILES:
        own = path.relative_to(SOURCE).parts
        if own[0] not in PHYSICS | {"scan"} or stage(own) == 2:
            continue
        for header in re.findall(r'#include "(.+)"', path.read_text()):
            other = header.split("/")
            assert other[0] != "job" or header in SERVICES, f"{path} includes {header}"
            assert stage(other) < 2, f"{path} includes {header}"
            assert other[0] != own[0] or stage(other) <= stage(own), f"{path} includes {header}"


def test_messages_from_below_the_commands_name_no_flag():
    for path in FILES:
        own = path.relative_to(SOURCE).parts
        if own[0] not in {"job", "app"} and stage(own) < 2:
            assert not re.findall(r'"[^"\n]*(?<![\w<!-])--[a-z]{2}[^"\n]*"', path.read_text()), path


def test_public_headers_stand_alone():
    headers = sorted((ROOT / "include" / "voxphys").glob("*.hpp"))
    check = ["g++", "-std=c++20", "-fsyntax-only", "-w", "-I", ROOT / "include", "-x", "c++"]
    subprocess.run([*check, *headers], check=True)


def test_the_library_is_versioned_and_hides_its_solvers(voxphys):
    library = voxphys.path.with_name("libvoxphys.so")
    header = subprocess.check_output(["readelf", "-d", library], text=True)
    assert re.search(r"soname: \[libvoxphys\.so\.\d+\.\d+\]", header)
    symbols = subprocess.check_output(["nm", "-DC", "--defined-only", library], text=True)
    assert "voxphys::bone(" in symbols
    assert not re.search(r" T voxphys::(physics::(bone|flow|heat)|Multigrid)", symbols)
