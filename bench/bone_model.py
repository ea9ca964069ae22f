"""What a kept model saves on the tibia: `./run bench bone_model [SCAN]`.

Each case changes the moduli so that the stiffness moves by under 1%. Times are the least of five.
"""

import sys
import time

import numpy as np
from measure import SCANS

import voxphys

TIBIA = SCANS / "tibia.nii.gz"
MODULUS = 8748.0
REPEATS = 5


def changes(shape: tuple[int, int, int]) -> dict[str, object]:
    """New moduli, by the name of the case."""
    noise = np.random.default_rng(1).uniform(-1, 1, shape)
    wave = np.sin(np.linspace(0, 2 * np.pi, shape[0]))[:, None, None] * np.ones(shape)
    return {
        "all voxels by 0.5%": 1.005 * MODULUS,
        "each voxel by up to 1%": MODULUS * (1 + 0.01 * noise),
        "each voxel by up to 10%": MODULUS * (1 + 0.1 * noise),
        "a wave of 2% along the axis": MODULUS * (1 + 0.02 * wave),
    }


def main() -> None:
    """Prints a row for each case."""
    scan = next((word for word in sys.argv[1:] if word.endswith((".gz", ".aim"))), TIBIA)
    print("| Change | Stiffness | Iterations | First solve | set_moduli | Next solve | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for name, moduli in changes(voxphys.BoneModel(scan, modulus=MODULUS).shape).items():
        times = []
        for _ in range(REPEATS):
            model = voxphys.BoneModel(scan, modulus=MODULUS)
            clock = [time.perf_counter()]
            first = model.solve()
            clock.append(time.perf_counter())
            model.set_moduli(moduli)
            clock.append(time.perf_counter())
            second = model.solve()
            clock.append(time.perf_counter())
            times.append(np.diff(clock))
        assert first.stiffness_N_per_mm and second.stiffness_N_per_mm
        cold, setting, warm = np.min(times, axis=0)
        print(
            f"| {name} | {second.stiffness_N_per_mm / first.stiffness_N_per_mm - 1:+.3%} "
            f"| {first.iterations}, {second.iterations} "
            f"| {cold:.3f} s | {setting:.3f} s | {warm:.3f} s | {warm / cold:.2f} |"
        )


if __name__ == "__main__":
    main()
