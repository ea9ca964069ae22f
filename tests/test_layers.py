"""A folder of src/ includes only those above it, and only its own layer names a back end."""

import re
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"
LAYERS = [["core"], ["device"], ["comm"], ["image"], ["grid"], ["linalg"]]
LAYERS += [["bone", "flow", "heat", "potential", "codec", "perf"], ["io"], ["report"], ["jobs"]]
DEPTHS = {folder: depth for depth, folders in enumerate(LAYERS) for folder in folders}
HOMES = {"mpi.h": "comm", "cuda.h": "device", "CL/cl.h": "device"}


def test_includes_point_upwards():
    files = [path for path in SOURCE.rglob("*") if path.suffix in (".cpp", ".hpp", ".h", ".cuh")]
    assert {path.relative_to(SOURCE).parts[0] for path in files} == set(DEPTHS)
    for path in files:
        own, text = path.relative_to(SOURCE).parts[0], path.read_text()
        for other in re.findall(r'#include "(\w+)/', text):
            assert other == own or DEPTHS[other] < DEPTHS[own], f"{path} includes {other}/"
        for header in re.findall(r"#include <(.+)>", text):
            assert HOMES.get(header, own) == own, f"{path} includes {header}"
