"""A function and a result class for each command. Type checkers read _commands.pyi instead."""

from voxphys._functions import function_for
from voxphys._options import COMMANDS, SCAN_COMMANDS
from voxphys._result import Result
from voxphys._scan import ScanResult

__all__: list[str] = []

for _command in COMMANDS.values():
    _about = {"__doc__": f"What {_command.function_name}() found.", "__module__": "voxphys"}
    _base = ScanResult if _command.name in SCAN_COMMANDS else Result
    _result_type = type(_command.result_name, (_base,), _about)
    globals()[_command.result_name] = _result_type
    globals()[_command.function_name] = function_for(_command, _result_type)
    __all__ += [_command.result_name, _command.function_name]
