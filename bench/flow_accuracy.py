"""The accuracy of `voxphys flow` against closed forms, and its cost on real aneurysms.

./run bench flow_accuracy [pipe] [womersley] [voxelise] [aneurysm]
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import PROGRAM, ROOT, SCANS, Measurement, measure

sys.path.append(str(ROOT / "tests" / "cli"))
import vessels

DATA = SCANS.parent / "flow"
RADIUS, LENGTH = 1, 6


def flow(*words: object) -> Measurement:
    """One run, with the defaults for all that is not named."""
    return measure([str(PROGRAM), "flow", *map(str, words), "--json"])


def in_pipe(folder: Path, cells: int, inflow: object, *more: object) -> Any:
    """The result in a capped tube, tilted by 30 degrees, with so many cells in its radius."""
    path = vessels.save_stl(folder / "pipe.stl", vessels.tube(RADIUS, LENGTH, sides=256))
    words = ["--units", "mm", "--inlet", "0,0,0", "--cell-size", RADIUS / cells, "--inflow", inflow]
    return flow(path, *words, *more, "--out", folder / "out", "--overwrite", "--no-report").result


def show(case: str, errors: dict[str, float], result: Any) -> None:
    """One line, in percent."""
    errors = {**errors, "imbalance": result["flow_imbalance"]}
    figures = ", ".join(f"{name} {100 * error:.2g}%" for name, error in errors.items())
    print(f"{case}: {figures}", flush=True)


def pipe(folder: Path) -> None:
    """Poiseuille's flow at two Reynolds numbers."""
    for inflow in (0.1, 2):
        for cells in (5, 10, 20):
            result = in_pipe(folder, cells, inflow)
            errors = vessels.poiseuille_errors(folder / "out", RADIUS, LENGTH, inflow)
            inlet, outlet = (opening["pressure_Pa"] for opening in result["openings"])
            exact = vessels.poiseuille_drop(RADIUS, LENGTH, inflow)
            errors["drop between the openings"] = abs((inlet - outlet) / exact - 1)
            show(f"Re {result['reynolds_number']:.0f}, {cells} cells", errors, result)


def womersley(folder: Path) -> None:
    """A pulse that reverses, at two Womersley numbers."""
    for period, cells in ((0.12, 10), (0.12, 20), (0.03, 20)):
        waveform = vessels.save_waveform(folder / "pulse.csv", 0.1, 0.2, period)
        result = in_pipe(folder, cells, waveform, "--frames", 10)
        errors = vessels.womersley_errors(folder / "out", RADIUS, LENGTH, 0.1, 0.2, period)
        show(f"Womersley number {result['womersley_number']:.1f}, {cells} cells", errors, result)


def voxelise(_folder: Path) -> None:
    """From the file to the first step, and the memory of the whole process."""
    words = ["--units", "mm", "--cell-size", 0.17, "--inlet", 1, "--inflow", 4, "--steps", 200]
    run = flow(DATA / "gmsh_aneurysm.stl", *words, "--device", "cpu")
    cells = run.result["fluid_cells"]
    stages = ", ".join(f"{name} {time:.2f} s" for name, time in run.result["stage_seconds"].items())
    print(f"{cells} cells: {stages}")
    print(f"{run.result['mflups']:.0f} MFLUPS, {run.peak_bytes / cells:.0f} bytes for each cell")


def aneurysm(folder: Path) -> None:
    """Cardiac cycles until they repeat."""
    run = flow(
        *[DATA / "openlb_aneurysm3d.stl", "--units", "m", "--cell-size", 0.21, "--inlet", 1],
        *["--inflow", DATA / "ica_waveform.csv", "--mean-inflow", 4, "--out", folder / "aneurysm"],
    )
    keys = ["converged", "cycles", "steps", "fluid_cells", "flow_imbalance", "estimated_error"]
    for key in [*keys, "peak_speed_m_per_s", "mean_tawss_Pa", "mflups", "seconds"]:
        print(f"{key}: {run.result[key]}")


def main() -> None:
    cases = {case.__name__: case for case in (pipe, womersley, voxelise, aneurysm)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(cases), help="by default all")
    for name in parser.parse_args().cases:
        with tempfile.TemporaryDirectory() as folder:
            cases[name](Path(folder))


if __name__ == "__main__":
    main()
