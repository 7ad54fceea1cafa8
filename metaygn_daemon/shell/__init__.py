"""Reading a command line without running it. Nothing here touches the disk or the environment."""

from functools import lru_cache

from metaygn_daemon.model.events import FileEdit, Place
from metaygn_daemon.shell.findings import Findings, allowance_for
from metaygn_daemon.shell.python_code import read_python
from metaygn_daemon.shell.scope import ShellState, Wiring
from metaygn_daemon.shell.script import Action, Command, Effect, Script
from metaygn_daemon.shell.walker import Walker

__all__ = ["Action", "Command", "Effect", "Script", "analyse", "python_writes"]

LONGEST_COMMAND = 1 << 20
LONGEST_CACHED = 1 << 15


def analyse(command: str, place: Place) -> Script:
    """Never raises: what could not be read is named in `Script.unread`."""
    if len(command) > LONGEST_COMMAND:
        return Script(unread="it is longer than 1 MiB")
    return (_cached if len(command) <= LONGEST_CACHED else _analyse)(command, place)


def python_writes(source: str, place: Place) -> tuple[FileEdit, ...]:
    """The files that a Python script would change, as far as its literals and simple variables tell."""
    findings, scope = _start(source, place)
    with findings:
        for effect in read_python(source[:LONGEST_COMMAND], place.home).effects:
            findings.add(effect, scope)
    return findings.script().edits


def _start(source: str, place: Place) -> tuple[Findings, ShellState]:
    scope = ShellState(place.cwd, place.home, {"CLAUDE_PROJECT_DIR": place.project})
    return Findings(allowance_for(source)), scope


def _analyse(command: str, place: Place) -> Script:
    findings, scope = _start(command, place)
    with findings:
        Walker(findings, place.project).run(command, scope, Wiring())
    return findings.script()


# A command is analysed before it runs and again after, and agents run the same ones many times.
_cached = lru_cache(maxsize=128)(_analyse)
