"""Times each command and Python function on a small input, a usual one and one ten times that.

./run bench everything [NAME...] prints the table of docs/performance.md, or the rows named.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft
import scipy.sparse
from measure import PROGRAM, Measurement, measure
from workloads import WORKLOADS, Workload, side_for

import voxphys
from voxphys import kernels

SCALES = (0.03, 1, 10)


def seconds_of(work: Callable[[], object]) -> float:
    """The least of three calls, or of those that start within a second."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 1:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def least_traffic(result: dict[str, Any]) -> float:
    """The bytes to read and write each unknown once in each iteration or step, in 32 bits."""
    for count, unknowns in (("fluid_cells", 19), ("nodes", 1), ("elements", 3)):
        if isinstance(cells := result.get(count), dict):
            return (
                8.0 * unknowns * float(sum(cells[axis] * result["steps"][axis] for axis in cells))
            )
        if cells:
            passes = max(result.get(key) or 0 for key in ("iterations", "steps", "time_steps"))
            return 8.0 * unknowns * float(cells * passes)
    return 0


def file_seconds(job: Workload, out: Path) -> float:
    """To read the inputs, and to write as many bytes as the outputs have."""
    block = bytearray(1 << 20)
    start = time.perf_counter()
    for path in job.inputs:
        with path.open("rb", buffering=0) as file:
            while file.readinto(block):
                pass
    left = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    with (out.parent / "copy").open("wb", buffering=0) as copy:
        while left > 0:
            left -= copy.write(memoryview(block)[:left])
        os.fsync(copy.fileno())
    return time.perf_counter() - start


def time_command(name: str, scale: float, bandwidth: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        job = WORKLOADS[name](Path(folder), scale)
        out = Path(folder) / "out"
        out.mkdir()
        runs: list[Measurement] = []
        command = [str(PROGRAM), *job.words(out), "--json", "--overwrite"]
        seconds_of(lambda: runs.append(measure(command)))
        run = min(runs, key=lambda each: each.seconds)
        paths, options = job.arguments(out)
        function = getattr(voxphys, job.command.replace("-", "_"))
        python = seconds_of(partial(function, *paths, **options, overwrite=True))
        floor = file_seconds(job, out) + least_traffic(run.result) / bandwidth
    stages = run.result.get("stage_seconds", {})
    solver = sum(stages[stage] for stage in stages if stage not in ("read", "write", "report"))
    cells = f"{run.seconds:.3g} | {python:.3g} | {f'{solver:.3g}' if solver else ''}"
    print(
        f"| {name} | {job.size} | {cells} | {run.peak_bytes / 1e6:.0f} | {floor:.2g} |", flush=True
    )


def numpy_stencil(grid: Any) -> Any:
    for _ in range(4):
        ring = sum(np.roll(grid, shift, axis) for axis in range(3) for shift in (1, -1))
        grid = 0.4 * grid + 0.1 * ring
    return grid


def time_kernels(scale: float) -> None:
    random = np.random.default_rng(0)
    square = random.random((side_for(1100, scale, 2),) * 2)
    cube = random.random((side_for(130, scale),) * 3)
    rows = square.size // 4
    offsets = [0, *np.unique(random.integers(1, len(square), 19)).tolist()]
    sparse = scipy.sparse.diags([1.0] * len(offsets), offsets, (rows, rows), "csr")
    ours, vector = kernels.SparseMatrix(sparse), random.random(rows)
    waves = square + 0j
    pairs: list[tuple[str, str, Callable[[], object], Callable[[], object]]] = [
        ("gemm", f"{len(square)}²", lambda: kernels.gemm(square, square), lambda: square @ square),
        ("SparseMatrix", f"{rows:,} rows", lambda: ours @ vector, lambda: sparse @ vector),
        (
            "stencil, 4 steps",
            f"{len(cube)}³",
            lambda: kernels.stencil(cube, 0.4, 0.1, steps=4),
            lambda: numpy_stencil(cube),
        ),
        (
            "fft2",
            f"{len(square)}²",
            lambda: kernels.fft2(waves),
            lambda: scipy.fft.fft2(waves, workers=-1),
        ),
    ]
    for name, size, work, peer in pairs:
        time.sleep(0.2)  # OpenBLAS's threads spin on after a call.
        print(f"| {name} | {size} | | {seconds_of(work):.3g} | | | {seconds_of(peer):.3g}, peer |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*WORKLOADS, "kernels"])
    parser.add_argument("--scales", type=float, nargs="+", default=SCALES)
    options = parser.parse_args()
    machine = measure([str(PROGRAM), "bench", "stencil", "--size=64", "--device=cpu", "--json"])
    bandwidth = 1e9 * machine.result["memory_GB_per_s"]
    print("| Job | Size | Program | Python | Solver | MB | Floor |\n|---|---|---|---|---|---|---|")
    for name in options.names:
        for scale in options.scales:
            time_kernels(scale) if name == "kernels" else time_command(name, scale, bandwidth)


if __name__ == "__main__":
    main()
