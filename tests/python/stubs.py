"""Writes python/voxphys/_commands.pyi: `./run stubs`.

Signatures are those of the functions, and the attributes of a result are the keys that it declares.
"""

import inspect
import subprocess
import sys
from pathlib import Path

import voxphys
from voxphys._options import COMMANDS

STUB = Path(__file__).resolve().parents[2] / "python" / "voxphys" / "_commands.pyi"
HEAD = """# Written by ./run stubs.
import os
from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict

from numpy.typing import NDArray

from voxphys._call import Progress
from voxphys._result import Result
from voxphys._scan import ScanResult

class _Array(Protocol):
    def __array__(self) -> NDArray[Any]: ...

class _Image(Protocol):
    def GetSpacing(self) -> Any: ...

class _NibabelImage(Protocol):
    @property
    def dataobj(self) -> Any: ...

Path: TypeAlias = str | os.PathLike[str]
Scan: TypeAlias = Path | _Array | _Image | _NibabelImage
Numbers: TypeAlias = float | Sequence[float] | _Array
"""


def annotation(key, owner, records):
    """The key's type. Each kind of record in it becomes a TypedDict among `records`."""
    name, kind, _, _, members = key
    if "Record" not in kind:
        return kind
    title = owner + name.title().replace("_", "")
    body = "\n".join(attributes(members, title, records))
    return kind.replace("Record", records.setdefault(body, "_" + title))


def attributes(keys, owner, records):
    kinds = {}
    for key in keys:
        kinds.setdefault(key[0], {})[annotation(key, owner, records)] = None
    return [f"    {name}: {' | '.join(each)}" for name, each in kinds.items()]


def declarations(command, records):
    keys = voxphys._core.result_keys(command.name)
    keys = [key for key in keys if key[0] not in voxphys.Result.__annotations__]
    yield f"class {command.result_name}({getattr(voxphys, command.result_name).__base__.__name__}):"
    yield from attributes(keys, command.result_name.removesuffix("Result"), records)
    yield f"def {command.function_name}("
    keywords = False
    for each in inspect.signature(getattr(voxphys, command.function_name)).parameters.values():
        if each.kind == each.KEYWORD_ONLY and not keywords:
            keywords = True
            yield "*,"
        default = "" if each.default is each.empty else f" = {each.default!r}"
        yield f"{each.name}: {each.annotation}{default},"
    yield f') -> {command.result_name}:\n    """{command.summary}."""'


def stub_text():
    records = {}
    body = [line for command in COMMANDS.values() for line in declarations(command, records)]
    lines = [HEAD, f"__all__ = {sorted(voxphys._commands.__all__)}"]
    lines += [f"class {name}(TypedDict, total=False):\n{keys}" for keys, name in records.items()]
    ruff = [sys.executable, "-m", "ruff", "format", "--stdin-filename", STUB]
    return subprocess.check_output(ruff, input="\n".join(lines + body), text=True)


if __name__ == "__main__":
    STUB.write_text(stub_text())
