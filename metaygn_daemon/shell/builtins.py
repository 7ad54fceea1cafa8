"""The shell's own commands that change what later commands mean."""

from collections.abc import Callable

from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.paths import UNKNOWN_FOLDER
from metaygn_daemon.shell.scope import ShellState, Stream
from metaygn_daemon.shell.words import LONGEST_VALUE

MOST_EXPORTS = 32
LONGEST_FOLDER = 4096


def assign(assignment: str, scope: ShellState) -> None:
    name, _, value = assignment.partition("=")
    scope.variables[name] = value if len(value) <= LONGEST_VALUE else f"${name}"


def _cd(arguments: list[str], scope: ShellState, _: Stream) -> None:
    folder = next(iter(Options(arguments).operands), scope.home)
    scope.enter(scope.variables.get("OLDPWD", UNKNOWN_FOLDER) if folder == "-" else folder)
    if len(scope.cwd or "") > LONGEST_FOLDER:
        scope.cwd = None


def _pushd(arguments: list[str], scope: ShellState, stdin: Stream) -> None:
    scope.pushed = (*scope.pushed[-8:], scope.cwd)
    _cd(arguments or ["-"], scope, stdin)


def _popd(_: list[str], scope: ShellState, __: Stream) -> None:
    if scope.pushed:
        scope.cwd, scope.pushed = scope.pushed[-1], scope.pushed[:-1]


def _declare(arguments: list[str], scope: ShellState, _: Stream) -> None:
    for word in arguments:
        if "=" in word:
            assign(word, scope)


def _export(arguments: list[str], scope: ShellState, stdin: Stream) -> None:
    _declare(arguments, scope, stdin)
    scope.exported = (*scope.exported, *(word for word in arguments if "=" in word))[-MOST_EXPORTS:]


def _unset(arguments: list[str], scope: ShellState, _: Stream) -> None:
    scope.variables.update(dict.fromkeys(Options(arguments).operands, ""))


def _set(arguments: list[str], scope: ShellState, _: Stream) -> None:
    if arguments[:1] == ["--"]:
        scope.set_arguments(arguments[1:])
        return
    sign = ""
    for word in arguments:
        if word.startswith(("-", "+")):
            sign = word[0]
        if word == "pipefail":
            scope.pipefail = sign == "-"
        elif word == "errexit" or (word.startswith(("-", "+")) and "e" in word):
            scope.errexit = sign == "-"


def _shift(arguments: list[str], scope: ShellState, _: Stream) -> None:
    count = int(arguments[0]) if arguments and arguments[0] in tuple("23456789") else 1
    scope.set_arguments(scope.arguments()[count:])


def _read(arguments: list[str], scope: ShellState, stdin: Stream) -> None:
    names = Options(arguments, "-d -p -n -t -u").operands
    values = (stdin.text or "")[:LONGEST_FOLDER].partition("\n")[0].split(None, len(names) - 1)
    scope.variables.update({name: f"${name}" for name in names} | dict(zip(names, values, strict=False)))


BUILTINS: dict[str, Callable[[list[str], ShellState, Stream], None]] = {
    "cd": _cd,
    "pushd": _pushd,
    "popd": _popd,
    "export": _export,
    "unset": _unset,
    "set": _set,
    "shift": _shift,
    "read": _read,
    **dict.fromkeys(("declare", "local", "readonly", "typeset"), _declare),
}
