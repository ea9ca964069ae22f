"""Heat on scans beside its peers: `./run bench heat_scan [CASE...] [--size N]`.

voxphys is timed as a whole process that reads a file and writes its default fields. The peers are
timed from an array in memory to their answer. TauFactor needs PyTorch, and so a Python of its own.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from measure import ROOT, voxphys
from numpy.typing import NDArray
from scipy import ndimage

TAUFACTOR = """
import sys, time, numpy, taufactor
pores = numpy.load(sys.argv[1])
start = time.perf_counter()
solver = taufactor.Solver(pores, device="cpu")
solver.solve(verbose=False)
print(time.perf_counter() - start, float(solver.D_eff[0]), solver.iter)
"""
TISSUE = ["--conductivity", 0.52, "--density", 1079, "--specific-heat", 3540, "--perfusion", 0.01]
BLOOD = ["--blood-temperature", 37, "--blood-density", 1060, "--blood-specific-heat", 3617]


def save(folder: Path, voxels: NDArray[np.uint8]) -> Path:
    sitk.WriteImage(sitk.GetImageFromArray(voxels), folder / "scan.mha")
    return folder / "scan.mha"


def microstructure(size: int) -> NDArray[np.uint8]:
    """The largest piece of a smooth random field's upper half."""
    noise = np.random.default_rng(0).standard_normal((size,) * 3, dtype=np.float32)
    pieces, _ = ndimage.label(ndimage.gaussian_filter(noise, 4) > 0)
    return np.asarray(pieces == np.bincount(pieces[pieces > 0]).argmax(), np.uint8)


def show(name: str, seconds: float, remark: str) -> None:
    print(f"  {name:<16}{seconds:8.3f} s  {remark}", flush=True)


def pyamg_conductivity(voxels: NDArray[np.uint8]) -> None:
    """The same equations, without the time that their assembly takes."""
    sys.path.insert(0, str(ROOT / "tests" / "cli"))
    import pyamg
    from thermal_twin import conduction  # type: ignore[import-not-found]

    matrix = conduction(voxels.astype(float), (1e3,) * 3)
    heights = np.repeat(np.linspace(1, 0, len(voxels) + 1), (len(voxels) + 1) ** 2)
    free = (matrix.diagonal() > 0) & (heights > 0) & (heights < 1)
    inner = matrix[free][:, free]
    inner.indices, inner.indptr = inner.indices.astype("int32"), inner.indptr.astype("int32")
    load = -(matrix @ heights)[free]
    start = time.perf_counter()
    heights[free] += pyamg.ruge_stuben_solver(inner).solve(load, tol=1e-2, accel="cg")
    seconds = time.perf_counter() - start
    show("PyAMG", seconds, f"{heights @ matrix @ heights / len(voxels):.5f}")


def effective(folder: Path, arguments: argparse.Namespace) -> None:
    voxels = microstructure(arguments.size)
    scan = save(folder, voxels)
    run = voxphys(
        "heat", scan, "--voxel-size", 1, "--conductivity", 1, "--effective", "z", repeats=3
    )
    found = run.result["effective_conductivity_W_per_m_K"]["z"]
    show(
        "voxphys",
        run.seconds,
        f"{found:.5f}, {run.result['iterations']} iterations, {run.peak_bytes >> 20} MiB",
    )
    if arguments.no_peers:
        return
    pyamg_conductivity(voxels)
    if arguments.taufactor:
        np.save(folder / "scan.npy", voxels)
        command = [arguments.taufactor, "-c", TAUFACTOR, str(folder / "scan.npy")]
        seconds, found, sweeps = subprocess.check_output(command, text=True).split()
        show("TauFactor", float(seconds), f"{float(found):.5f}, {sweeps} sweeps")


def numpy_step_seconds(size: int) -> float:
    """The least for an explicit step of one material, in place, without a dose or a boundary."""
    old, new, load = np.ones((3, *[size + 3] * 3), np.float32)
    times = []
    for _ in range(5):
        start = time.perf_counter()
        for z in range(1, size + 2):  # A slice at a time stays in the cache
            plane, out = old[z], new[z, 1:-1, 1:-1]
            near = plane[2:, 1:-1] + plane[:-2, 1:-1]
            for more in (
                plane[1:-1, 2:],
                plane[1:-1, :-2],
                old[z - 1, 1:-1, 1:-1],
                old[z + 1, 1:-1, 1:-1],
            ):
                near += more
            near *= 0.15
            near += load[z, 1:-1, 1:-1]
            np.multiply(plane[1:-1, 1:-1], 0.09, out=out)
            out += near
        times.append(time.perf_counter() - start)
    return min(times)


def ablation(folder: Path, arguments: argparse.Namespace) -> None:
    """Pennes's closed form in a cube of 60 mm, which gives 49.7026 C."""
    size = arguments.size
    scan = [save(folder, np.ones((size,) * 3, np.uint8)), "--voxel-size", 60 / size]
    source = ["--source", f"per_volume=2e6 x=30 y=30 z=30 sigma={8**0.5}"]
    course = ["--initial", 37, "--duration", 150, "--frames", 0]
    run = voxphys("heat", *scan, *TISSUE, *BLOOD, *source, *course)
    result = run.result
    steps = result["time_steps"]
    rate = steps * result["nodes"] / result["stage_seconds"]["solve"] / 1e9
    remark = f"{result['max_temperature']:.4f} C, {steps} steps, {rate:.2f} billion nodes/s"
    show("voxphys", run.seconds, f"{remark}, {run.peak_bytes >> 20} MiB")
    if not arguments.no_peers and result["iterations"] == 0:
        show("NumPy", steps * numpy_step_seconds(size), "from the best of 5 steps")


def main() -> None:
    cases = {"effective": effective, "ablation": ablation}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(cases), help=", ".join(cases))
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--taufactor", metavar="PYTHON", help="a Python that has TauFactor")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.cases:
        print(f"{name}, {arguments.size}^3 voxels")
        with tempfile.TemporaryDirectory() as folder:
            cases[name](Path(folder), arguments)


if __name__ == "__main__":
    main()
