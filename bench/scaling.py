"""How the bone solver's cost goes with threads, ranks, size, material, bone and test."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from measure import SCANS, Measurement, voxphys

CPU = ["--modulus", 10000, "--device", "cpu"]
RADIUS, BIOPSY, LARGE = (
    SCANS / name for name in ("radius.AIM", "biopsy.nii.gz", "biopsy_large.nii.gz")
)


def show(name: str, run: Measurement) -> None:
    """One line for a run."""
    elements = run.result["elements"]
    print(
        f"{name:44} {elements:11,} elements {run.result['iterations']:4} iterations "
        f"{run.seconds:7.3f} s {1e6 * run.seconds / elements:6.2f} us/element "
        f"{run.peak_bytes / 1e6:6.0f} MB",
        flush=True,
    )


def threads(_: Path) -> None:
    """One thread, two threads and two ranks."""
    for count in (1, 2):
        show(
            f"radius, {count} threads", voxphys("bone", RADIUS, *CPU, "--threads", count, repeats=3)
        )
    show("radius, 2 ranks", voxphys("bone", RADIUS, *CPU, "--threads", 1, ranks=2, repeats=3))


def ranks(_: Path) -> None:
    """The largest rank's peak memory."""
    show("biopsy_large, 1 process", voxphys("bone", LARGE, *CPU))
    show("biopsy_large, 8 ranks", voxphys("bone", LARGE, *CPU, "--threads", 1, ranks=8))


def size(folder: Path) -> None:
    """The time for each element at 7.5 and 100 million. It needs 10 GB."""
    show("biopsy_large", voxphys("bone", LARGE, *CPU))
    voxphys("phantom", folder / "huge.nii.gz", "--mirror", BIOPSY, "--copies", "3,3,6")
    show("biopsy, mirrored 3 x 3 x 6", voxphys("bone", folder / "huge.nii.gz", *CPU))


def marrow(folder: Path) -> None:
    """The iterations with the void filled at 1e-5 of the bone's modulus."""
    for name in ("tibia", "hrpqct_cube", "biopsy_thin"):
        scan = sitk.ReadImage(SCANS / f"{name}.nii.gz")
        filled = sitk.GetImageFromArray(np.where(sitk.GetArrayFromImage(scan), 1e4, 0.1))
        filled.CopyInformation(scan)
        sitk.WriteImage(filled, folder / "filled.nii")
        show(name, voxphys("bone", SCANS / f"{name}.nii.gz", *CPU))
        show(f"{name} with marrow", voxphys("bone", folder / "filled.nii", "--modulus-image"))


def phantoms(folder: Path) -> None:
    """Bone that the solver was not tuned to."""
    scan = folder / "phantom.nii.gz"
    for fraction, strut, side in (
        (0.05, 1.5, 200),
        (0.05, 20, 300),
        (0.2, 5, 160),
        (0.6, 1.5, 100),
        (0.6, 20, 140),
    ):
        shape = ["--size", side, "--voxel-size", 0.1, "--strut-thickness", strut / 10]
        voxphys("phantom", scan, *shape, "--volume-fraction", fraction)
        show(f"{fraction:.0%} bone, struts of {strut}", voxphys("bone", scan, *CPU))
    for axis in "xy":
        show(f"biopsy along {axis}", voxphys("bone", BIOPSY, *CPU, "--axis", axis))
    tibia = sitk.ReadImage(SCANS / "tibia.nii.gz")
    sitk.WriteImage(sitk.ConstantPad(tibia, [200] * 3, [200] * 3), scan)
    show("tibia in a box of 509 x 499 x 480", voxphys("bone", scan, *CPU))


def tests(_: Path) -> None:
    """Each linear test and homogenisation, against the axial test."""
    for scan in (SCANS / "tibia.nii.gz", BIOPSY):
        for test in (
            "axial",
            "uniaxial",
            "confined",
            "shear",
            "symmetric-shear",
            "bending",
            "torsion",
        ):
            show(f"{scan.name} {test}", voxphys("bone", scan, *CPU, "--test", test, repeats=2))
    # The tibia does not fill its box.
    for words in ([], ["--periodic"]):
        show(
            f"{BIOPSY.name} homogenize {' '.join(words)}",
            voxphys("homogenize", BIOPSY, *words, *CPU, repeats=2),
        )


PARTS: list[Callable[[Path], None]] = [threads, ranks, size, marrow, phantoms, tests]


def main() -> None:
    """Runs the named parts, or all of them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(part.__name__ for part in PARTS))
    wanted = parser.parse_args().parts
    with tempfile.TemporaryDirectory() as folder:
        for part in PARTS:
            if not wanted or part.__name__ in wanted:
                print(part.__doc__)
                part(Path(folder))


if __name__ == "__main__":
    main()
