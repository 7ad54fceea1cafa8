"""Where a command stands in its line: the pipeline after it, and the `&&` chain around it."""

from collections.abc import Sequence
from itertools import takewhile

from metaygn_daemon.checks.utilities import DEPENDABLE
from metaygn_daemon.shell.script import Command, Script

_LOOK_AROUND = 20  # commands


def position(command: Command, script: Script) -> int:
    return next(index for index, other in enumerate(script.commands) if other is command)


def after(command: Command, script: Script) -> Sequence[Command]:
    index = position(command, script)
    return script.commands[index + 1 : index + _LOOK_AROUND]


def pipeline(command: Command, script: Script) -> list[Command]:
    """The commands that its output passes through. In `(a; b) | tail`, they do not come right after `a`."""
    stages: list[Command] = []
    for later in after(command, script) if command.piped_to else ():
        if (later.program, *later.piped_to) == command.piped_to[len(stages) :]:
            stages.append(later)
    return stages


def prerequisites(command: Command, script: Script) -> list[Command]:
    """The commands that had to succeed for this one to run, the nearest first."""
    chain = takewhile(lambda other: other.then == "&&", _before(command, script))
    return [other for other in chain if not other.piped_to]


def is_fallback(command: Command, script: Script) -> bool:
    """Whether it runs only if another has failed."""
    earlier = _before(command, script)
    return bool(earlier) and earlier[0].then == "||"


def surely_ran(command: Command, script: Script, *, line_succeeded: bool) -> bool:
    if is_fallback(command, script) or command.then == "&":
        return False
    last = [command, *pipeline(command, script)][-1]
    if line_succeeded and last.decides_status:
        return True
    return all(other.program in DEPENDABLE for other in prerequisites(command, script))


def _before(command: Command, script: Script) -> list[Command]:
    index = position(command, script)
    earlier = script.commands[max(index - _LOOK_AROUND, 0) : index]
    return [other for other in reversed(earlier) if not other.captured]
