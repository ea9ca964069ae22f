"""Physics straight from the scan: bone mechanics, blood flow, heat and electrostatics.

Each command of the voxphys program is a function here, and each flag a keyword:

>>> result = voxphys.bone(scan, modulus=6829, voxel_size=0.082)
>>> result.stiffness_N_per_mm

A scan is a path, a NumPy array indexed [z, y, x], or an image of SimpleITK or nibabel.
"""

import importlib as _importlib
import typing as _typing

from voxphys import _core
from voxphys._bone import BoneModel as BoneModel
from voxphys._bone import Solution as Solution
from voxphys._cases import StudyResult as StudyResult
from voxphys._cases import run as run
from voxphys._cases import study as study
from voxphys._commands import *  # noqa: F403
from voxphys._errors import ConvergenceError as ConvergenceError
from voxphys._errors import Error as Error
from voxphys._errors import InputError as InputError
from voxphys._errors import ResourceError as ResourceError
from voxphys._result import Result as Result

__version__: str = _core.version

# These need NumPy, which takes longer to import than all else, so each loads at its first use.
_SUBMODULES = ("codec", "electrostatics", "kernels")

if _typing.TYPE_CHECKING:
    from voxphys import codec as codec
    from voxphys import electrostatics as electrostatics
    from voxphys import kernels as kernels
else:

    def __getattr__(name: str) -> object:
        if name not in _SUBMODULES:
            raise AttributeError(f"module 'voxphys' has no attribute {name!r}")
        return _importlib.import_module(f"voxphys.{name}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *_SUBMODULES})
