"""A GPU's element product, and whole solves of the radius and mirrored biopsies."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

from measure import PROGRAM, SCANS


def run(*words: object) -> str:
    """What a program prints."""
    return subprocess.run([*map(str, words)], stdout=subprocess.PIPE, text=True, check=True).stdout


def solve(scan: Path, device: str) -> None:
    """One whole process, with the SED written beside the scan."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        options = ["--device", device, "--out", folder, "--no-report", "--json"]
        result = json.loads(run(PROGRAM, "bone", scan, "--modulus", 10000, *options))
        seconds = time.perf_counter() - start
    stages = ", ".join(f"{name} {value:.2f}" for name, value in result["stage_seconds"].items())
    print(
        f"{result['device']}: {result['elements']:,} elements, {result['iterations']} iterations, "
        f"{result['stiffness_N_per_mm']:.8g} N/mm, {seconds:.2f} s ({stages})",
        flush=True,
    )


def main() -> None:
    """Each device solves the radius twice, since the first run may compile kernels."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="+", default=["cuda", "opencl"])
    parser.add_argument("--copies", nargs="+", default=["3,3,6"], help="8,7,7 is 730 million")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scans = [Path(folder) / f"{copies}.nii.gz" for copies in options.copies]
        for scan, copies in zip(scans, options.copies, strict=True):
            run(PROGRAM, "phantom", scan, "--mirror", SCANS / "biopsy.nii.gz", "--copies", copies)
        for device in options.devices:
            print(run(PROGRAM, "bench", "bone", "--scan", scans[0], "--device", device), end="")
            for scan in (SCANS / "radius.AIM", SCANS / "radius.AIM", *scans):
                solve(scan, device)


if __name__ == "__main__":
    main()
