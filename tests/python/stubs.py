"""Writes python/voxphys/_commands.pyi: `./run stubs`.

Signatures are those of the functions. The attributes of a result are the keys of the sample runs
below, so a new command gets its function unaided, and a typed result from a line in `samples`.
"""

import inspect
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import vessels
from foreign_models import compression, porous, write_parosol

import voxphys
from voxphys._options import COMMANDS

STUB = Path(__file__).resolve().parents[2] / "python" / "voxphys" / "_commands.pyi"
HEAD = """# Written by ./run stubs.
import os
from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias

from numpy.typing import NDArray

from voxphys._call import Progress
from voxphys._result import Result

class _Array(Protocol):
    def __array__(self) -> NDArray[Any]: ...

class _Image(Protocol):
    def GetSpacing(self) -> Any: ...

class _NibabelImage(Protocol):
    @property
    def dataobj(self) -> Any: ...

Path: TypeAlias = str | os.PathLike[str]
Scan: TypeAlias = Path | _Array | _Image | _NibabelImage
Numbers: TypeAlias = float | Sequence[float] | _Array
"""


def samples(folder):
    block = np.ones((4, 4, 4), "uint8")
    block[0, 0, :2] = 0, 2
    model = {"scan": block, "voxel_size": 0.1, "modulus": 1000, "threads": 1}
    plastic = {**model, "yield_strain": 0.005, "strain": 0.02, "steps": 3}
    yield voxphys.bone(**model, threshold=0.5)
    yield voxphys.bone(**model, test="torsion", regions=block)
    yield voxphys.bone(**model, support="z=0 ux=0 uy=0 uz=0", load="z=4 fz=-1")
    yield voxphys.plasticity(**plastic)
    yield voxphys.plasticity(**plastic | {"strain": 0.001})
    yield voxphys.plasticity(**model, yield_strain=0.005, test="torsion", angle=5, steps=3)
    yield voxphys.homogenize(**model)
    for periodic in (False, True):
        yield voxphys.permeability(block, voxel_size=0.1, pore=1, periodic=periodic, threads=1)
    yield voxphys.load_history(**model, cases=COMMANDS["load-history"].options["cases"].choices)
    yield voxphys.parosol(write_parosol(folder / "case.h5", porous(), compression(porous())))
    yield voxphys.heat(block, voxel_size=1, conductivity=1, threshold=0.5, effective="x")
    yield voxphys.heat(
        block,
        voxel_size=1,
        material=[f"label={label} k=1 rho=1e3 c=1e3 initial=0" for label in (1, 2)],
        boundary="face=z+ flux=1",
        source="power=1",
        probe=[2, 2, 2],
        duration=1,
    )
    yield voxphys.export(**model, output=folder / "deck.inp")
    yield voxphys.phantom(folder / "bone.nii", size=24)
    for scan, threshold in ((folder / "bone.nii", 0.5), (np.array([[[np.nan, 0, 1]]]), None)):
        yield voxphys.info(scan, threshold=threshold)
        yield voxphys.convert(scan, folder / "copy.nrrd", threshold=threshold, overwrite=True)
    (folder / "ions.xyz").write_text("2\n\nNa 0 0 0 1\nCl 0 0 3 -1\n")
    for charges, size in ((folder / "ions.xyz", None), (block, 0.1)):
        yield voxphys.potential(charges, voxel_size=size, method="multigrid", tolerance=0.01)
    yield voxphys.potential(block, voxel_size=0.1, report=True)
    vessel = {"units": "mm", "cell_size": 0.4, "inlet": 1, "threads": 1}
    vessel["vessel"] = vessels.save_stl(folder / "pipe.stl", vessels.tube(1, 3, sides=12))
    yield voxphys.flow(**vessel, inflow=0.1, steps=8, out=folder / "flow", no_report=True)
    yield voxphys.flow(**vessel, inflow=0.1, out=folder / "flow", no_report=True, overwrite=True)
    yield voxphys.flow(**vessel, inflow=vessels.save_waveform(folder / "a.csv", 0.1, 0.1, 0.5))
    yield voxphys.devices()
    yield voxphys.bench("stencil", size=8, quick=True, device="cpu")
    yield voxphys.bench("flow", size=8, quick=True, device="cpu")
    yield voxphys.bench("heat", size=9, quick=True, device="cpu", device_watts=1)
    for kernel in ("gemm", "spmv", "stencil", "bone", "flow"):
        yield voxphys.model(kernel, machine="cell", size=8, latency_factor=2)


def hint(values):
    found = {type(value).__name__ for value in values if value is not None}
    if "list" in found:
        items = [item for value in values if isinstance(value, list) for item in value]
        found = found - {"list"} | {f"list[{hint(items)}]"}
    if "dict" in found:
        found = found - {"dict"} | {"dict[str, Any]"}
    if "float" in found:
        found.discard("int")
    return " | ".join(sorted(found or {"Any"}) + ["None"] * (None in values))


def declarations(command, results):
    keys = {key for result in results for key in result} - set(voxphys.Result.__annotations__)
    yield f"class {command.result_name}(Result):"
    for key in sorted(keys):
        values = [result[key] for result in results if key in result]
        yield f"    {key}: {'list[str]' if key in ('notes', 'files') else hint(values)}"
    if not results:
        yield "    def __getattr__(self, name: str) -> Any: ..."
    yield f"def {command.function_name}("
    keywords = False
    for each in inspect.signature(getattr(voxphys, command.function_name)).parameters.values():
        if each.kind == each.KEYWORD_ONLY and not keywords:
            keywords = True
            yield "*,"
        default = "" if each.default is each.empty else f" = {each.default!r}"
        yield f"{each.name}: {each.annotation}{default},"
    yield f') -> {command.result_name}:\n    """{command.summary}."""'


def stub_text():
    with tempfile.TemporaryDirectory() as folder:
        results = [result.to_dict() for result in samples(Path(folder))]
    lines = [HEAD, f"__all__ = {sorted(voxphys._commands.__all__)}"]
    for name, command in COMMANDS.items():
        lines += declarations(command, [each for each in results if each["command"] == name])
    ruff = [sys.executable, "-m", "ruff", "format", "--stdin-filename", STUB]
    return subprocess.check_output(ruff, input="\n".join(lines), text=True)


if __name__ == "__main__":
    STUB.write_text(stub_text())
