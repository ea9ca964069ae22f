"""Brings arrays into the form that a kernel needs, with a copy only where they lack it."""

import functools
import itertools
import operator
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxphys import _core
from voxphys._call import on_main_thread
from voxphys._errors import InputError

Array = NDArray[Any]
Type = np.dtype[Any]

SINGLE, DOUBLE = np.dtype(np.float32), np.dtype(np.float64)
_CACHE_LINE = 64
_MOST_THREADS = 4096

os.register_at_fork(before=_core.end_helper_threads)
_context = functools.cache(_core.KernelContext)


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    """The value, which must be an integer within the bounds."""
    if not hasattr(value, "__index__") or not least <= value <= most:
        raise InputError(f"`{name}` must be a whole number from {least} to {most}, not {value!r}")
    return operator.index(value)


def context(threads: int | None) -> _core.KernelContext:
    """How the library is to run a call from this thread."""
    count = 0 if threads is None else whole_number("threads", threads, 1, _MOST_THREADS)
    return _context(count, on_main_thread())


def as_array(name: str, value: ArrayLike, dimensions: int | None = None) -> Array:
    """The value as an array, which has so many dimensions if they are given."""
    if type(value) is not np.ndarray and np.ma.is_masked(value):
        raise InputError(f"`{name}` has masked values. Fill them first")
    array = np.asarray(value)
    if dimensions is not None and array.ndim != dimensions:
        raise InputError(f"`{name}` must have {dimensions} dimensions, not the shape {array.shape}")
    return array


@functools.cache
def working_type(*types: Type, is_complex: bool = False) -> Type:
    """Single precision if NumPy would compute in it or in less, else double."""
    for each in types:
        most_bytes = 16 if each.kind == "c" else 8
        if each.kind not in ("biufc" if is_complex else "biuf") or each.itemsize > most_bytes:
            numbers = "numbers" if is_complex else "real numbers"
            raise InputError(f"the kernel takes {numbers} of up to double precision, not {each}")
    common = np.result_type(*types)
    single = common.char in "efF"
    if is_complex:
        return np.dtype(np.complex64 if single else np.complex128)
    return SINGLE if single else DOUBLE


def converted(array: Array, dtype: Type, *, contiguous: bool = True) -> Array:
    """The array itself if it has the type, is aligned, and is in C's order where asked."""
    flags = array.flags
    if array.dtype == dtype and flags.aligned and (flags.c_contiguous or not contiguous):
        return array
    return np.array(array, dtype, order="C" if contiguous else "K")


def result(shape: tuple[int, ...], dtype: Type, size: int) -> Array:
    """An empty array of `size` values. A large one starts on a cache line, unlike NumPy's own."""
    if size < 4096:
        return np.empty(shape, dtype)
    block = np.empty(size * dtype.itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, block, -_core.address(block) % _CACHE_LINE)


def check_out(out: Array, shape: tuple[int, ...], dtype: Type) -> None:
    """Raises unless the result can go to `out`."""
    if not isinstance(out, np.ndarray) or out.shape != shape or out.dtype != dtype:
        found = f"{out.dtype} {out.shape}" if isinstance(out, np.ndarray) else type(out).__name__
        raise InputError(f"`out` must be an array of {dtype} {shape}, not {found}")
    if not out.flags.writeable:
        raise InputError("`out` is read-only")


def is_direct(out: Array, *inputs: Array) -> bool:
    """Whether a kernel can write straight to `out` while it reads the inputs."""
    return out.flags.carray and not any(map(np.may_share_memory, itertools.repeat(out), inputs))


def delivered(values: Array, out: Array | None) -> Array:
    """What the caller gets: `out` with the values, if it gave one."""
    if out is None:
        return values
    if values is not out:
        out[...] = values
    return out
