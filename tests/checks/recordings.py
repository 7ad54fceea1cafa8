"""Output of real tools, from fixtures/outputs/TOOL/CASE.txt: a command, its status, and what it printed.

Files named *.written.txt are not recordings: a model wrote them in the tool's format.
"""

from pathlib import Path
from typing import NamedTuple

from metaygn_daemon.checks.outcome import read_checks
from metaygn_daemon.model.events import Place, ToolCall, ToolKind, ToolResult
from metaygn_daemon.shell import analyse

PLACE = Place("/home/dev/project", "/home/dev/project", "/home/dev")
FOLDER = Path(__file__).parent / "fixtures" / "outputs"


class Recording(NamedTuple):
    command: str
    exit_code: int
    output: str


def _load(path):
    command, status, output = path.read_bytes().decode().split("\n", 2)
    return Recording(command.removeprefix("$ "), int(status.removeprefix("exit ")), output)


RECORDINGS = {
    f"{path.parent.name}/{path.name.partition('.')[0]}": _load(path)
    for path in sorted(FOLDER.glob("*/*.txt"))
}


def printed(*names):
    return "".join(RECORDINGS[name].output for name in names)


def result_of(command, output, exit_code, **fields):
    call = ToolCall("Bash", ToolKind.SHELL, command=command)
    return ToolResult(call, output, failed=bool(exit_code), exit_code=exit_code, **fields)


def checks_of(command, output="", exit_code=0, **fields):
    return read_checks(analyse(command, PLACE), result_of(command, output, exit_code, **fields))


def replayed(name):
    command, exit_code, output = RECORDINGS[name]
    return checks_of(command, output, exit_code)
