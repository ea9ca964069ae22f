"""What a command returns."""

from __future__ import annotations

import html
import json
import os
from typing import TYPE_CHECKING, Any

from voxphys import _core
from voxphys._call import Progress, checked_progress, log, on_main_thread
from voxphys._errors import InputError, suggestion
from voxphys._options import encoded
from voxphys._scans import Placement, image_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class _Fields(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise KeyError(f"{name!r} is not among {list(self)}. The keyword `fields` chooses them")


def _components_last(values: NDArray[Any]) -> NDArray[Any]:
    """A scalar field has no axis for its component."""
    values = values.transpose(1, 2, 3, 0) if values.ndim == 4 else values
    return values[..., 0] if values.shape[-1] == 1 else values


class Result:
    """The findings of a command. Each key of its JSON result is an attribute, and an item.

    It keeps what its fields, its report and save() need, so none of them solves again.
    """

    command: str
    version: str
    format_version: int
    seconds: float
    options: dict[str, Any]

    def __init__(self, native: _core.Result) -> None:
        self._json = native.json()
        vars(self).update(self.to_dict())
        self._summary = native.summary().decode(errors="replace").rstrip()
        self._native: _core.Result | None = native
        self._fields: _Fields | None = None if native.has_fields() else _Fields()
        self._report: str | None = None if native.has_report() else ""

    def __getstate__(self) -> dict[str, object]:
        """A pickled result has its numbers, and the fields and the report if they were made."""
        return {**vars(self), "_native": None}

    def _kept(self) -> _core.Result:
        if self._native is None:
            raise InputError(
                "a pickled result has no solution. Give `fields`, `report` or `out` in the call"
            )
        return self._native

    def to_dict(self) -> dict[str, Any]:
        """The result as the program prints it with --json."""
        values: dict[str, Any] = json.loads(self._json)
        return values

    def __getitem__(self, key: str) -> Any:
        return self.to_dict()[key]

    @property
    def fields(self) -> dict[str, NDArray[np.float32]]:
        """Arrays [z, y, x] or [z, y, x, component] over the prepared scan, 0 outside the model.

        Vectors run x, y, z and tensors xx, yy, zz, yz, zx, xy. The keyword `fields` chooses them.
        A deck's fields have a row for each node or element.
        """
        if self._fields is None:
            arrays, placement = self._kept().fields(log, on_main_thread())
            self._placement = Placement(*placement)
            self._fields = _Fields((name, _components_last(each)) for name, each in arrays.items())
        return self._fields

    def image(self, field: str) -> Any:
        """A field as a SimpleITK image that overlays the scan."""
        return image_of(self.fields[field], self._placement)

    @property
    def report(self) -> str:
        """The page report.html, with its pictures inside. Empty if the command has no report."""
        if self._report is None:
            self._report = self._kept().report(log, on_main_thread()).decode(errors="replace")
        return self._report

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> None:
        """Writes what the keyword `out` would have: result.json, the fields and the report."""
        path = encoded("folder", folder)
        self._kept().save(path, bool(overwrite), checked_progress(progress), log, on_main_thread())

    def __repr__(self) -> str:
        return self._summary

    def _repr_html_(self) -> str | None:
        """The notebook view, in a frame that keeps the report's styles out of the notebook."""
        if not self.report:
            return None
        return (
            '<iframe title="voxphys report" sandbox="allow-scripts" '
            f'style="width:100%;height:48em;border:0" srcdoc="{html.escape(self.report)}"></iframe>'
        )

    if not TYPE_CHECKING:  # So that a type checker finds a misspelt key

        def __getattr__(self, name: str) -> Any:
            keys = [key for key in vars(self) if not key.startswith("_")]
            raise AttributeError(f"this result has no {name!r}.{suggestion(name, keys)}")
