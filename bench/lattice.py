"""The lattice beside RRZE's list-aa-pv, in million fluid-cell updates a second.

RRZE's lbm-benchmark-kernels read no geometry. --rrze names a single-precision build of them that
takes its cells from the file in the variable RRZE_MASK: one byte each, x fastest, 1 for fluid.
"""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from measure import PROGRAM, SCANS, measure

FLOW = SCANS.parent / "flow"
GEOMETRIES = {
    "Aneurysm": f"{FLOW / 'gmsh_aneurysm.stl'}@0.17",
    "Berea": str(FLOW / "berea_pores.nii.gz"),
    "Channel": "channel",
}


def rrze(program: str, mask: Path, threads: int) -> float:
    """The best of three runs, on the same cells inside a solid layer."""
    cells = np.pad(sitk.GetArrayFromImage(sitk.ReadImage(mask)), 1)
    cells.tofile(mask.with_suffix(".raw"))
    words = f"-kernel list-aa-pv-soa -geometry box -iterations 40 -t {threads} -dims".split()
    runs = [
        subprocess.check_output(
            [program, *words, "x".join(map(str, cells.shape[::-1]))],
            env=os.environ | {"RRZE_MASK": str(mask.with_suffix(".raw"))},
            cwd=mask.parent,
            text=True,
        )
        for _ in range(3)
    ]
    return max(float(re.findall(r"P: *([\d.]+) MFLUP/s", run)[0]) for run in runs)


def main() -> None:
    """Prints a table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rrze", metavar="PROGRAM")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--device", default="", help="opencl, cuda or an instruction set")
    options = parser.parse_args()
    print("| Geometry | Cells | RRZE | TRT | Default | Carreau-Yasuda | Bytes for each cell |")
    print("|---|---|---|---|---|---|---|")
    for name, geometry in GEOMETRIES.items():
        with tempfile.TemporaryDirectory() as folder:
            mask = Path(folder) / "mask.mha"
            words = [PROGRAM.with_name("bench_lattice"), geometry, options.threads, options.device]
            run = measure([str(word) for word in (*words, mask)])
            peer = f"{rrze(options.rrze, mask, options.threads):.0f}" if options.rrze else ""
        speeds = " | ".join(re.findall(r"(\d+) MFLUPS", run.output))
        cells = int(re.findall(r"(\d+) cells", run.output)[0])
        print(f"| {name} | {cells:,} | {peer} | {speeds} | {run.peak_bytes / cells:.0f} |")


if __name__ == "__main__":
    main()
