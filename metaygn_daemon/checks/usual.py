"""The one command by which a project runs each kind of check."""

import re
import shlex
from collections.abc import Container, Sequence

from metaygn_daemon.checks.commands import invocations
from metaygn_daemon.checks.project_files import LOCK_FILES, Definition
from metaygn_daemon.checks.utilities import UTILITIES
from metaygn_daemon.model.checks import CheckKind, DeclaredChecks, UsualCommand
from metaygn_daemon.model.settings.checks import CheckSettings
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.shell.paths import relative
from metaygn_daemon.shell.script import Script

LONGEST_LINE = 100
_KINDS = (CheckKind.TEST, CheckKind.BUILD, CheckKind.TYPECHECK, CheckKind.LINT)
_RUN_BY = {"make": "make", "just": "just", "mise": "mise run"}
_LEADING_CD = re.compile(r"""cd (?:[^\s"';&|]+|"[^"]*"|'[^']*') && """)
_FILTERS = re.compile(r" 2>&1| ?\| ?(?:tail|head)(?: -n)?(?: -?\d+)?")


def usual_commands(
    settings: CheckSettings,
    scripts: Sequence[tuple[Definition, Script]],
    paths: Container[str],
    declared: DeclaredChecks,
    project: str,
) -> dict[CheckKind, UsualCommand]:
    """From the project's settings, or else a task that bears the kind's name, or else a step of its CI."""
    usual = {}
    for kind in _KINDS:
        if lines := getattr(settings, kind.value):
            usual[kind] = UsualCommand(redact(lines[0]), ".metaygn.toml")
    at_top = [(definition, script) for definition, script in scripts if definition.folder == project]
    for definition, _ in at_top:
        runner = _task_runner(definition.family, paths, project)
        checks_nothing = declared.tasks.get((project, definition.family, definition.name)) == ()
        if runner and definition.name in _KINDS and not checks_nothing:
            command = UsualCommand(
                f"{runner} {shlex.quote(definition.name)}", relative(definition.path, project)
            )
            usual.setdefault(CheckKind(definition.name), command)
    for definition, script in at_top:
        line, found = definition.body.strip(), invocations(script, declared)
        is_ci = not definition.family and "pre-commit" not in definition.path
        if is_ci and len(found) == 1 and "$" not in line and _can_be_repeated(line, script):
            usual.setdefault(
                found[0].kinds[0], UsualCommand(redact(line), relative(definition.path, project))
            )
    return usual


def without_trimmings(command: str) -> str:
    """A command line less its opening `cd`, and whatever only shortens its output."""
    start = _LEADING_CD.match(command)
    return _FILTERS.sub("", command[start.end() if start else 0 :]).strip()


def repeatable_line(command: str, script: Script) -> str:
    """Empty for a command that did more than run one check."""
    line = without_trimmings(command)
    return line if _can_be_repeated(line, script) else ""


def _can_be_repeated(line: str, script: Script) -> bool:
    programs = [command for command in script.commands if command.program not in UTILITIES]
    steps = [step for step in line.split("&&") if not step.strip().startswith(("source ", ". "))]
    is_simple = len(steps) == 1 and not any(mark in line for mark in ("\n", ";", ">", "|", "://"))
    return len(programs) == 1 and is_simple and len(line) <= LONGEST_LINE


def _task_runner(family: str, paths: Container[str], project: str) -> str:
    if family != "npm":
        return _RUN_BY.get(family, "")
    managers = (manager for name, manager in LOCK_FILES.items() if f"{project}/{name}" in paths)
    return f"{next(managers, 'npm')} run"
