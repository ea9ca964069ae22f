"""The model against this machine: kernels at sizes that did not calibrate it, and bone jobs."""

import statistics
import tempfile
from pathlib import Path
from typing import Any

from measure import PROGRAM, SCANS, measure, voxphys

SIZES = {
    "gemm": "64,100,150,500,1000,1501,3000",
    "spmv": "2000,10000,64000,125000,400000,4000000",
    "ellpack": "2000,10000,64000,125000,400000,4000000",
    "stencil": "50,80,126,150,200,256,400",
    "fft": "256,1000,10007,16384,65536,100000,1000000,1000003,16777216",
    "fft2d": "32,100,500,512,1009,1500,4096",
    "bone": "5000,20000,300000,5000000",
    "flow": "8000,40000,400000,6000000",
}


def result_of(*words: object) -> Any:
    """What a command prints for --json."""
    return measure([str(PROGRAM), *map(str, words), "--json"]).result


def show(name: str, trials: list[dict[str, Any]]) -> None:
    """Predicted over measured speed."""
    ratios = [trial["predicted_gflops"] / trial["gflops"] for trial in trials]
    errors = [abs(ratio - 1) for ratio in ratios]
    print(
        f"{name:8} {sum(error <= 0.25 for error in errors)} of {len(errors)} within 25%, median "
        f"error {statistics.median(errors):.0%}, from {min(ratios):.2f} to {max(ratios):.2f}",
        flush=True,
    )


def compare_job(scan: Path, machine: Path) -> None:
    """With the iterations that the job took."""
    job = voxphys("bone", scan, "--modulus", 1000, "--device", "cpu", repeats=2)
    words = ["--scan", scan, "--machine", machine, "--iterations", job.result["iterations"]]
    model = result_of("model", "bone", *words)
    print(
        f"{scan.name}: {job.seconds:.2f} s and {job.peak_bytes / 1e6:.0f} MB, predicted "
        f"{model['predicted_s']:.2f} s and {1e3 * model['memory_GB']:.0f} MB"
    )


def main() -> None:
    """Takes about two minutes."""
    with tempfile.TemporaryDirectory() as folder:
        plain = result_of("bench", "--device", "cpu", "--out", folder)
        show(f"plain bench, {plain['seconds']:.0f} s:", plain["trials"])
        for name in ("tibia", "biopsy_thin", "biopsy_coarse", "biopsy"):
            if (scan := SCANS / f"{name}.nii.gz").exists():
                compare_job(scan, Path(folder) / "machine.toml")
    for kernel, sizes in SIZES.items():
        show(kernel, result_of("bench", kernel, "--size", sizes, "--device", "cpu")["trials"])


if __name__ == "__main__":
    main()
