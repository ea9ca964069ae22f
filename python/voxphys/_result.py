"""What a command returns."""

from __future__ import annotations

import html
import json
import math
import os
from typing import TYPE_CHECKING, Any

from voxphys import _core
from voxphys._call import Call, Progress, changed_error
from voxphys._errors import InputError, suggestion
from voxphys._options import encoded
from voxphys._scans import Placement, image_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


# What these measure of the machine differs from run to run, whatever the inputs.
_MEASURING_COMMANDS = {"bench", "model"}
_MEASURED_KEYS = {"energy_J"}


class _Fields(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise KeyError(f"{name!r} is not among {list(self)}. The keyword `fields` chooses them")


def _components_last(values: NDArray[Any]) -> NDArray[Any]:
    """A scalar field has no axis for its component."""
    values = values.transpose(1, 2, 3, 0) if values.ndim == 4 else values
    return values[..., 0] if values.shape[-1] == 1 else values


class Result:
    """The findings of a command. Each key of its JSON result is an attribute, and an item.

    Fields, the report and save() take a second solve, unless the call asked for them with `fields`,
    `report` or `out`. For that the result keeps its scan alive.
    """

    command: str
    version: str
    format_version: int
    seconds: float
    options: dict[str, Any]

    def __init__(self, call: Call, output: _core.Output) -> None:
        self._json = output["json"]
        vars(self).update(self.to_dict())
        self._out = os.fsdecode(call.settings["out"]) if "out" in call.settings else None
        self._call = call if output["has_fields"] or output["has_report"] else None
        self._fields: _Fields | None = None if output["has_fields"] else _Fields()
        self._report: str | None = None if output["has_report"] else ""
        self._keep(output)

    def _keep(self, output: _core.Output) -> None:
        if output["fields"]:
            self._placement = Placement(*output["placement"])
            self._fields = _Fields(
                (name, _components_last(values)) for name, values in output["fields"].items()
            )
        if output["report"]:
            self._report = output["report"].decode(errors="replace")

    def _repeat(self, changes: dict[str, object], fields: bool, progress: Progress | None) -> None:
        assert self._call is not None
        report = self._report is None and changes["out"] is None
        output = self._call.run(fields=fields, report=report, progress=progress, changes=changes)
        # An input can name further files, whose changes show only in the quantities found.
        again = json.loads(output["json"])
        for key, value in self.to_dict().items():
            is_quantity = isinstance(value, float) and not key.islower()
            if key in _MEASURED_KEYS or self.command in _MEASURING_COMMANDS:
                continue
            if is_quantity and not math.isclose(value, again.get(key) or 0, rel_tol=1e-3):
                raise changed_error("an input")
        self._keep(output)
        if fields and self._fields is None:
            self._fields = _Fields()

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
            self._repeat({"out": None}, True, None)
        assert self._fields is not None
        return self._fields

    def image(self, field: str) -> Any:
        """A field as a SimpleITK image that overlays the scan."""
        return image_of(self.fields[field], self._placement)

    @property
    def report(self) -> str:
        """The page report.html, with its pictures inside. Empty if the command has no report."""
        if self._report is None:
            self._repeat({"out": None}, False, None)
        return self._report or ""

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> None:
        """Writes what the keyword `out` would have: result.json, the fields and the report."""
        path = encoded("folder", folder)
        if self._call is not None:
            self._repeat({"out": path, "overwrite": bool(overwrite)}, False, progress)
        elif getattr(self, "files", None):
            raise InputError(f"this result's files are in {self._out}. Copy that folder")
        else:
            self._json = _core.save_json(path, bool(overwrite), self._json)

    def __repr__(self) -> str:
        values = self.to_dict()
        if self._out is not None:  # The result itself has only the folder's last name.
            values["options"]["out"] = os.fsencode(self._out).decode(errors="replace")
        return _core.summary(json.dumps(values).encode()).decode(errors="replace").rstrip()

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
