"""The checks that a project declares: in its settings, by its tasks, and in its hooks and CI."""

from collections.abc import Iterable, Mapping, Sequence

from metaygn_daemon.checks.commands import declared_words, find_invocations, invocations
from metaygn_daemon.checks.coverage import includes
from metaygn_daemon.checks.project_files import Definition, definitions_in
from metaygn_daemon.checks.tasks import is_chore
from metaygn_daemon.checks.usual import usual_commands
from metaygn_daemon.checks.utilities import QUIET, UTILITIES
from metaygn_daemon.model.checks import Check, CheckKind, DeclaredChecks, Status
from metaygn_daemon.model.events import Place
from metaygn_daemon.model.settings.checks import CheckSettings
from metaygn_daemon.shell import analyse, is_quick_to_analyse
from metaygn_daemon.shell.script import Command, Script

_MOST_DEFINITIONS = 400
_DEEPEST_NESTING = 3  # of tasks that run tasks
_INERT = QUIET | {"echo", "printf", "exit"}


def declare(files: Mapping[str, str], settings: CheckSettings, place: Place) -> DeclaredChecks:
    """`files` holds the text of the project's files, by absolute path."""
    declared = DeclaredChecks({}, {}, settings.done, {})
    _add_settings(declared, settings, place)
    definitions = [each for path, text in files.items() for each in definitions_in(path, text, place.project)]
    scripts = []
    for definition in definitions[:_MOST_DEFINITIONS]:
        where = Place(definition.folder, place.project, place.home)
        if is_quick_to_analyse(definition.body, where):
            scripts.append((definition, analyse(definition.body, where)))
    for _ in range(_DEEPEST_NESTING):
        for definition, script in scripts:
            _add_task(declared, definition, script)
    for definition, script in scripts:
        _add_command(declared, definition, script)
    declared.usual.update(usual_commands(settings, scripts, files, declared, place.project))
    return declared


def has_passed(command: str, checks: Iterable[Check], place: Place, declared: DeclaredChecks) -> bool:
    """Whether these checks ran all that a declared command does, however they were spelt, and passed."""
    script = analyse(command, Place(place.project, place.project, place.home))
    passed = [check.scope for check in checks if check.status is Status.PASSED]
    wanted = [invocation.scope for invocation in invocations(script, declared)]
    return bool(wanted) and all(any(includes(scope, each) for scope in passed) for each in wanted)


def _add_settings(declared: DeclaredChecks, settings: CheckSettings, place: Place) -> None:
    def script_of(command: str) -> Script:
        return analyse(command, Place(place.project, place.project, place.home))

    for kind in (CheckKind.TEST, CheckKind.BUILD, CheckKind.TYPECHECK, CheckKind.LINT):
        for command in getattr(settings, kind.value):
            for each in _programs(script_of(command)) or script_of(command).commands[-1:]:
                declared.commands[declared_words(each)] = kind
    for script in map(script_of, settings.done):
        unknown = _unknown(script, declared)
        if not (unknown or _kinds(script, declared)):
            unknown = script.commands[-1:]
        for each in unknown:
            declared.commands[declared_words(each)] = CheckKind.TEST


def _add_task(declared: DeclaredChecks, definition: Definition, script: Script) -> None:
    if not definition.family or is_chore(definition.name) or script.unread:
        return
    key = (definition.folder, definition.family, definition.name)
    kinds = _kinds(script, declared)
    if not kinds:
        if script.commands and all(command.program in _INERT for command in script.commands):
            declared.tasks[key] = ()
    elif not _unknown(script, declared) and _only_checks(script, definition):
        declared.tasks[key] = tuple(sorted(kinds, key=lambda kind: kind is not definition.kind))
    elif definition.kind:
        declared.tasks[key] = tuple(dict.fromkeys([definition.kind, *kinds]))


def _only_checks(script: Script, definition: Definition) -> bool:
    """A task that builds and then uploads is no check, unless its name says so."""
    utilities = {command.program for command in script.commands} & UTILITIES
    return definition.kind is not None or utilities <= _INERT


def _add_command(declared: DeclaredChecks, definition: Definition, script: Script) -> None:
    """Where a check runs just one program, that program is the check."""
    programs = _programs(script)
    if definition.kind is None or len(programs) != 1 or not _unknown(script, declared):
        return
    words = declared_words(programs[0])
    is_particular = len(words) > 1 or len(programs[0].argv) == 1 or "/" in words[0]
    if is_particular and not any(is_chore(word) or "$" in word for word in programs[0].argv[:3]):
        declared.commands.setdefault(words, definition.kind)


def _programs(script: Script) -> Sequence[Command]:
    return [each for each in script.commands if each.program not in UTILITIES and not each.captured]


def _kinds(script: Script, declared: DeclaredChecks) -> list[CheckKind]:
    checks = (each for each in find_invocations(script, declared) if not each.is_script)
    return list(dict.fromkeys(kind for each in checks for kind in each.kinds))


def _unknown(script: Script, declared: DeclaredChecks) -> Sequence[Command]:
    known = {id(each.command) for each in find_invocations(script, declared) if not each.is_script}
    return [command for command in _programs(script) if id(command) not in known]
