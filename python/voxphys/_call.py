"""One call of a command, which can be run again for what it did not keep."""

from __future__ import annotations

import atexit
import logging
import os
import threading
from collections.abc import Callable, Mapping
from typing import Any

from voxphys import _core
from voxphys._errors import InputError
from voxphys._options import Command, encoded, is_text, plain
from voxphys._scans import Volume, volume_of

Progress = Callable[[str, float], object]

atexit.register(_core.stop_jobs)
os.register_at_fork(after_in_child=_core.forget_jobs)


def _log(message: bytes) -> None:
    logging.getLogger("voxphys").info("%s", os.fsdecode(message))


def on_main_thread() -> bool:
    """Only that thread gets signals."""
    return threading.current_thread() is threading.main_thread()


def _stamp(path: bytes) -> object:
    """What changes when the file does, or a file in the folder."""
    try:
        files = sorted(each.path for each in os.scandir(path)) if os.path.isdir(path) else [path]
        states = [os.stat(file) for file in files if os.path.isfile(file)]
    except OSError:
        return None
    return [(state.st_ino, state.st_size, state.st_mtime_ns) for state in states]


class Call:
    """The options that were given: arrays and images in `scans`, all others in `settings`."""

    def __init__(self, command: Command, given: Mapping[str, object]) -> None:
        self.command = command
        self.settings: dict[str, Any] = {}
        self.scans: dict[str, object] = {}
        self._stamps: dict[str, object] | None = None
        for name, value in given.items():
            option = command.option(name)
            if value is None:
                continue
            if option.takes_scan and not is_text(value):
                self.scans[name] = value
            elif (
                option.kind == "text"
                and not option.takes_number
                and (option.reads or option.writes)
            ):
                self.settings[name] = encoded(name, value)
            else:
                self.settings[name] = plain(name, value)

    def _anchor_inputs(self) -> None:
        """Lets a later run find the same files from any working folder."""
        for name, value in self.settings.items():
            reads = self.command.options[name].reads and isinstance(value, bytes)
            if reads and not os.path.isabs(value) and os.path.exists(value):
                self.settings[name] = os.path.join(os.getcwdb(), value)

    def __getstate__(self) -> dict[str, object]:
        """A result that returns from another process does not bring its scans along."""
        return {**vars(self), "scans": dict.fromkeys(self.scans)}

    def _stamp_inputs(self, volumes: list[Volume]) -> dict[str, object]:
        stamps = {
            name: _stamp(value)
            for name, value in self.settings.items()
            if self.command.options[name].reads and isinstance(value, bytes)
        }
        for name, volume in zip(self.scans, volumes, strict=True):
            checksum = _core.checksum(volume, on_main_thread())
            stamps[name] = (checksum, volume.voxels.shape, volume.type, volume.placement)
        return stamps

    def _volumes(self) -> list[Volume]:
        """The scans in memory. All inputs must be as they were at the first run."""
        if any(scan is None for scan in self.scans.values()):
            raise InputError("a pickled result has no scan. Give `fields`, `report` or `out` first")
        volumes = [volume_of(name, scan) for name, scan in self.scans.items()]
        stamps = self._stamp_inputs(volumes)
        if self._stamps is None:
            self._stamps = stamps
        for name, stamp in stamps.items():
            if stamp != self._stamps[name]:
                raise changed_error(f"`{name}`")
        return volumes

    def run(
        self,
        *,
        fields: bool = False,
        report: bool = False,
        progress: Progress | None = None,
        changes: Mapping[str, object] | None = None,
        study: list[bytes] | None = None,
    ) -> _core.Output:
        """Runs the job with some settings changed, where None removes one."""
        if progress is not None and not callable(progress):
            raise InputError("`progress` must be a function of a stage and a fraction")
        volumes = self._volumes()
        settings = {**self.settings, **(changes or {})}
        self._anchor_inputs()
        settings = {name: value for name, value in settings.items() if value is not None}
        settings.update(zip(self.scans, (volume.name for volume in volumes), strict=True))
        scans = study or []
        for option in self.command.options.values():
            if option.required and option.name not in settings and not (option.repeats and study):
                raise InputError(f"{self.command.function_name} needs `{option.name}`")
            if option.repeats and not study:
                scans = [settings.pop(option.name)]
        name = self.command.name
        main = on_main_thread()
        return _core.run(name, settings, scans, volumes, fields, report, progress, _log, main)


def changed_error(what: str) -> InputError:
    """For a second run that would not repeat the first."""
    return InputError(
        f"{what} has changed since this result was found, so its fields and report cannot be made "
        "now. Ask for them in the call itself, with `fields`, `report` or `out`"
    )
