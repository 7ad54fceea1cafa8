"""Reading a command line without running it. Nothing here touches the disk or the environment."""

from collections import OrderedDict

from metaygn_daemon.model.events import FileEdit, Files, Place
from metaygn_daemon.model.windows_paths import is_on_drive
from metaygn_daemon.shell.findings import STEP, Findings, allowance_for
from metaygn_daemon.shell.python_code import read_python
from metaygn_daemon.shell.scope import ShellState, Wiring
from metaygn_daemon.shell.script import Action, Command, Effect, Script
from metaygn_daemon.shell.walker import Walker

__all__ = ["Action", "Command", "Effect", "Script", "analyse", "is_quick_to_analyse", "python_writes"]

LONGEST_COMMAND = 1 << 20
QUICK_ALLOWANCE = 1000 * STEP  # some tens of milliseconds
MOST_CACHED = 128
LONGEST_SHORT = 32 << 10

# A command is analysed before it runs and again after, and agents run the same ones many times.
_cache: OrderedDict[tuple[str, Place, Files], Script] = OrderedDict()


def analyse(command: str, place: Place, files: Files = ()) -> Script:
    """Never raises: what could not be read is named in `Script.unread`.

    Scripts and tasks are followed into `files`. `Script.runs` tells which would be worth giving.
    """
    if len(command) > LONGEST_COMMAND:
        return Script(unread="it is longer than 1 MiB")
    script = _cache.get((command, place, files))
    if script is None:
        script = _analyse(command, place, allowance_for(command), files).script()
        _remember((command, place, files), script)
    return script


def is_quick_to_analyse(command: str, place: Place) -> bool:
    """Length does not tell, since loops can multiply a short line. The work is not lost to `analyse`."""
    if (command, place, ()) in _cache:
        return True
    if len(command) > LONGEST_SHORT:
        return False
    findings = _analyse(command, place, QUICK_ALLOWANCE)
    if findings.allowance < 0:
        return False
    _remember((command, place, ()), findings.script())
    return True


def python_writes(source: str, place: Place) -> tuple[FileEdit, ...]:
    """The files that a Python script would change, as far as its literals and simple variables tell."""
    findings, scope = Findings(allowance_for(source)), _initial_state(place)
    with findings:
        for effect in read_python(source[:LONGEST_COMMAND], place.home).effects:
            findings.add(effect, scope)
    return findings.script().edits


def _initial_state(place: Place) -> ShellState:
    drives = "" if is_on_drive(place.project) else "/mnt"
    return ShellState(place.cwd, place.home, {"CLAUDE_PROJECT_DIR": place.project}, drives=drives)


def _analyse(command: str, place: Place, allowance: int, files: Files = ()) -> Findings:
    findings = Findings(allowance, dict(files))
    with findings:
        Walker(findings, place.project).run(command, _initial_state(place), Wiring())
    return findings


def _remember(key: tuple[str, Place, Files], script: Script) -> None:
    if len(key[0]) > LONGEST_SHORT:  # the analysis of a long one is large, so only the latest is kept
        for other in [other for other in _cache if len(other[0]) > LONGEST_SHORT]:
            del _cache[other]
    _cache[key] = script
    if len(_cache) > MOST_CACHED:
        _cache.popitem(last=False)
