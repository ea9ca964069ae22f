"""A bone model that is set up once and solved many times."""

from __future__ import annotations

import numbers
from typing import Any, TypeAlias

from voxphys import _commands, _core
from voxphys._call import Call, Progress, checked_progress, log, on_main_thread
from voxphys._errors import InputError
from voxphys._functions import make_requested_outputs
from voxphys._options import COMMANDS, is_text
from voxphys._scans import Volume, is_from_nibabel, volume_of

Solution: TypeAlias = _commands.BoneResult

_SOLVE_KEYWORDS = frozenset(_core.BoneModel.solve_keywords())


class BoneModel:
    """A scan with its material, for many mechanical tests.

    It takes the keywords of `voxphys.bone` for the scan, the material and the solver, and
    `threads`, `device` and `watts`. It reads its inputs at once, so they may change afterwards.

    While the specimen stays the same, the model keeps its set-up, and each solve starts from the
    last solution.

    >>> model = voxphys.BoneModel("radius.aim", modulus=6829)
    >>> solution = model.solve(test="axial")
    >>> model.set_moduli(moduli)
    >>> model.solve(test="axial").stiffness_N_per_mm
    """

    __module__ = "voxphys"

    def __init__(self, scan: Any, *, progress: Progress | None = None, **options: Any) -> None:
        call = Call(COMMANDS["bone"], {"scan": scan, **options})
        if "scan" not in call.settings:
            raise InputError("BoneModel needs `scan`")
        if misplaced := sorted(call.settings.keys() & _SOLVE_KEYWORDS):
            raise InputError(f"`{misplaced[0]}` belongs to a test. Give it to the model's solve()")
        name = call.settings.pop("scan")
        self._is_from_nibabel = is_from_nibabel(scan)
        self._native = _core.BoneModel(
            call.settings, name, call.volumes, checked_progress(progress), log, on_main_thread()
        )

    @property
    def shape(self) -> tuple[int, int, int]:
        """The voxels of the prepared scan along z, y and x."""
        x, y, z = self._native.shape()
        return z, y, x

    def solve(
        self, *, report: bool = False, progress: Progress | None = None, **options: Any
    ) -> Solution:
        """Runs one test. Its solution stays valid whatever happens to the model.

        It takes the keywords of `voxphys.bone` for the test, the failure criterion and the fields,
        and `out`, `overwrite` and `no_report`. None of them carries over from an earlier solve.
        """
        call = Call(COMMANDS["bone"], options)
        if misplaced := sorted(call.settings.keys() - _SOLVE_KEYWORDS):
            raise InputError(
                f"`{misplaced[0]}` belongs to the model. Give it to BoneModel(), "
                "or change moduli with set_moduli()"
            )
        native = self._native.solve(
            call.settings, checked_progress(progress), log, on_main_thread()
        )
        solution = _commands.BoneResult(native)
        make_requested_outputs(solution, call, report)
        return solution

    def set_moduli(self, moduli: Any) -> None:
        """Gives the bone new Young's moduli in MPa: an array [z, y, x] of `shape`, or one number.

        A voxel with 0 is left out, and values outside the scan's bone have no effect. Poisson's
        ratios stay as they are. The array is copied.
        """
        is_flag = isinstance(moduli, bool) or str(getattr(moduli, "dtype", "")) == "bool"
        if moduli is None or is_text(moduli) or is_flag:
            raise InputError("`moduli` must be an array [z, y, x] or one number, in MPa")
        is_number = isinstance(moduli, numbers.Real) or getattr(moduli, "ndim", None) == 0
        given = float(moduli) if is_number else volume_of("moduli", moduli)
        is_plain = isinstance(given, Volume) and given.placement is None
        if is_plain and self._is_from_nibabel and getattr(moduli, "shape", ()) == self.shape[::-1]:
            raise InputError(
                "`moduli` is a plain array, which counts as [z, y, x], but the scan came from "
                "nibabel, whose arrays run [x, y, z]. Give voxphys.Scan(moduli.T) if it runs "
                "[x, y, z], or voxphys.Scan(moduli) if it runs [z, y, x]"
            )
        self._native.set_moduli(given, log, on_main_thread())

    def __repr__(self) -> str:
        return f"<voxphys.BoneModel of shape {self.shape}>"
