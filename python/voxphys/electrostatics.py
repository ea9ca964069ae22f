"""Solvers for Coulomb's law in open space, which a dynamics loop calls in every step.

>>> solver = ChargeSolver(tolerance=1e-5)
>>> forces = solver.solve(positions, charges).forces

Lengths are in angstroms, charges in elementary charges and energies in kJ/mol, unless
`coulomb_constant` sets other units.
"""

import threading
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxphys import _core
from voxphys import _kernel_arrays as arrays
from voxphys._errors import InputError

__all__ = [
    "COULOMB_KJ_PER_MOL",
    "ChargeSolution",
    "ChargeSolver",
    "DensitySolution",
    "DensitySolver",
]

COULOMB_KJ_PER_MOL: float = _core.coulomb_kj_per_mol
Device = Literal["cpu", "opencl", "cuda"]


def _choice(name: str, value: str, choices: list[str]) -> int:
    if value not in choices:
        raise InputError(f"`{name}` must be one of {', '.join(choices)}, not {value!r}")
    return choices.index(value)


def _codes(device: str, method: str) -> tuple[int, int]:
    backend = _choice("device", device, ["cpu", "opencl", "cuda"])
    code = _choice("method", method, _core.poisson_methods)
    if device != "cpu" and method not in ("auto", "multigrid"):
        raise InputError(f"the method {method} runs on the CPU; the multigrid runs on any `device`")
    return backend, code


def _doubles(name: str, value: ArrayLike, dimensions: int | None) -> NDArray[np.float64]:
    array = arrays.as_array(name, value, dimensions)
    if array.dtype.kind not in "biuf":
        raise InputError(f"`{name}` must hold real numbers, not {array.dtype}")
    return arrays.converted(array, arrays.DOUBLE)


@dataclass(frozen=True)
class ChargeSolution:
    """Each potential is that of all other charges. The error is from a sample of direct sums."""

    potentials: NDArray[np.float64]
    forces: NDArray[np.float64]
    energy: float
    estimated_error: float
    method: str
    cycles: int


class ChargeSolver:
    """Point charges. It keeps its meshes while they suit them, and the multigrid its solution.

    The tolerance bounds the relative error of the energy, and that of the forces and of the
    potentials as root mean squares.
    """

    def __init__(
        self,
        *,
        tolerance: float = 1e-5,
        method: Literal["auto", "multigrid", "fft", "direct"] = "auto",
        coulomb_constant: float = COULOMB_KJ_PER_MOL,
        device: Device = "cpu",
        threads: int | None = None,
    ) -> None:
        arrays.context(threads)
        self._threads = threads
        self._lock = threading.Lock()
        self._solver = _core.ChargeSolver(*_codes(device, method), tolerance, 6, coulomb_constant)

    def solve(self, positions: ArrayLike, charges: ArrayLike) -> ChargeSolution:
        """For positions [n, 3] and charges [n], which may change in any way between calls."""
        positions, charges = _doubles("positions", positions, 2), _doubles("charges", charges, 1)
        if positions.shape != (len(charges), 3):
            raise InputError(
                f"`positions` must have the shape {len(charges), 3}, not {positions.shape}"
            )
        potentials, forces = np.empty_like(charges), np.empty_like(positions)
        with self._lock:
            context = arrays.context(self._threads)
            found = self._solver.solve(context, positions, charges, potentials, forces)
        return ChargeSolution(potentials, forces, *found)


@dataclass(frozen=True)
class DensitySolution:
    """The multigrid gives each cycle's residual, and estimates what its stencil misses."""

    potential: NDArray[np.float64]
    energy: float
    method: str
    residuals: list[float]
    stencil_error: float


class DensitySolver:
    """A density on a grid, and none outside it. The multigrid starts from its last solution.

    `spacing` is one value, or one for each axis in the order of `shape`. The tolerance is relative
    to the largest potential. `order` is the multigrid's: 2, 4 or 6.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        spacing: ArrayLike,
        *,
        tolerance: float = 1e-5,
        method: Literal["auto", "multigrid", "fft"] = "auto",
        order: int = 6,
        coulomb_constant: float = COULOMB_KJ_PER_MOL,
        device: Device = "cpu",
        threads: int | None = None,
    ) -> None:
        steps = _doubles("spacing", spacing, None)
        if np.shape(shape) != (3,) or steps.shape not in ((), (1,), (3,)):
            raise InputError("`shape` must have three values, and `spacing` one or three")
        self.shape = tuple(arrays.whole_number("shape", each, 1, 2**31) for each in shape)
        arrays.context(threads)
        self._threads = threads
        self._lock = threading.Lock()
        self._solver = _core.DensitySolver(
            *_codes(device, method),
            tolerance,
            arrays.whole_number("order", order, 2, 6),
            coulomb_constant,
            self.shape[::-1],
            np.broadcast_to(steps, 3).tolist()[::-1],
        )

    def solve(
        self, density: ArrayLike, *, out: NDArray[np.float64] | None = None
    ) -> DensitySolution:
        """The potential goes to `out` if that is given, which may be the density itself."""
        density = _doubles("density", density, 3)
        if density.shape != self.shape:
            raise InputError(f"`density` must have the shape {self.shape}, not {density.shape}")
        if out is not None:
            arrays.check_out(out, self.shape, arrays.DOUBLE)
        if out is not None and (out is density or arrays.is_direct(out, density)):
            potential = out
        else:
            potential = arrays.result(self.shape, arrays.DOUBLE, density.size)
        with self._lock:
            found = self._solver.solve(arrays.context(self._threads), density, potential)
        return DensitySolution(arrays.delivered(potential, out), *found)
