"""Complex Fourier transforms along any axes, as in numpy.fft."""

import functools
import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from voxphys import _core
from voxphys import _kernel_arrays as arrays
from voxphys._errors import InputError
from voxphys._kernel_arrays import Array

Norm = Literal["backward", "ortho", "forward"]
# The power of the number of points by which a forward transform is multiplied.
_POWERS = {"backward": 0.0, "ortho": -0.5, "forward": -1.0}


@functools.lru_cache(maxsize=16)
def _plan(
    shape: tuple[int, ...], axes: tuple[int, ...], single: bool
) -> tuple[_core.KernelPlan, int]:
    """With the number of points in one transform."""
    rank = len(shape)
    own = {arrays.whole_number("axis", axis, -rank, rank - 1) % rank for axis in axes}
    if not own or len(own) != len(axes):
        raise InputError(f"a transform needs one axis or more, each once, not {axes}")
    mask = sum(1 << axis for axis in own)
    points = math.prod(shape[axis] for axis in own)
    return _core.plan_fft(arrays.context(None), shape, mask, single), points


def _transform(
    x: Array,
    axes: tuple[int, ...],
    backward: bool,
    norm: Norm,
    out: Array | None,
    threads: int | None,
) -> Array:
    dtype = arrays.working_type(x.dtype, is_complex=True)
    if norm not in _POWERS:
        raise InputError(f"`norm` must be one of {', '.join(_POWERS)}, not {norm!r}")
    if x.ndim == 0:
        raise InputError("a transform needs an array, not one number")
    if out is not None:
        arrays.check_out(out, x.shape, dtype)
    if x.flags.fnc:  # In Fortran's order, which is C's with the axes reversed.
        mirrored = tuple(-1 - axis for axis in axes)
        turned = x.T
        turned_out = turned if out is x else None if out is None else out.T
        values = _transform(turned, mirrored, backward, norm, turned_out, threads)
        return values.T if out is None else out
    plan, points = _plan(x.shape, axes, dtype.char == "F")
    if out is not None and (out.flags.carray if out is x else arrays.is_direct(out, x)):
        values = out
    else:
        values = arrays.result(x.shape, dtype, x.size)
    if x.dtype != dtype or not (x.flags.c_contiguous and x.flags.aligned):
        np.copyto(values, x)
        x = values
    scale = points ** (-1 - _POWERS[norm] if backward else _POWERS[norm])
    _core.run_plan(arrays.context(threads), plan, x, values, backward, scale)
    return arrays.delivered(values, out)


def fft(
    x: ArrayLike,
    *,
    axis: int = -1,
    norm: Norm = "backward",
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """The transform along one axis, of any length. `out=x` works in place."""
    return _transform(arrays.as_array("x", x), (axis,), False, norm, out, threads)


def ifft(
    x: ArrayLike,
    *,
    axis: int = -1,
    norm: Norm = "backward",
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """The inverse of `fft`."""
    return _transform(arrays.as_array("x", x), (axis,), True, norm, out, threads)


def fft2(
    x: ArrayLike,
    *,
    axes: Sequence[int] = (-2, -1),
    norm: Norm = "backward",
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """The transform along two axes."""
    return _transform(arrays.as_array("x", x), tuple(axes), False, norm, out, threads)


def ifft2(
    x: ArrayLike,
    *,
    axes: Sequence[int] = (-2, -1),
    norm: Norm = "backward",
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """The inverse of `fft2`."""
    return _transform(arrays.as_array("x", x), tuple(axes), True, norm, out, threads)


def fftn(
    x: ArrayLike,
    *,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """The transform along the axes, by default all."""
    x = arrays.as_array("x", x)
    return _transform(x, tuple(range(x.ndim) if axes is None else axes), False, norm, out, threads)


def ifftn(
    x: ArrayLike,
    *,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """The inverse of `fftn`."""
    x = arrays.as_array("x", x)
    return _transform(x, tuple(range(x.ndim) if axes is None else axes), True, norm, out, threads)
