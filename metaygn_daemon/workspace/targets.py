"""What a call can write to."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct

from metaygn_daemon.guard.call_effects import effects_of, effects_with_scripts
from metaygn_daemon.guard.places import emptied
from metaygn_daemon.model.events import Place, ToolCall, ToolKind
from metaygn_daemon.shell import Action, Command, Effect, Script, analyse
from metaygn_daemon.shell.git import GitCall
from metaygn_daemon.shell.paths import is_glob
from metaygn_daemon.workspace.coverage import MOST_FILES_IN_FOLDER, is_too_wide

_LOOKING = frozenset({Action.READ, Action.COPY, Action.SEND})
_STREAMS = frozenset({"/dev/null", "/dev/stdout", "/dev/stderr"})
_ON_WHOLE_FOLDERS = frozenset({Action.DELETE, Action.MOVE, Action.UNTRACK})
# These write only through a redirection or an option that the shell's analysis reports as an effect.
_READER_NAMES = (
    "[ [[ ack ag basename bat cat cd cmp column cut date df diff dirname du echo egrep env export false "
    "file find grep head jq ls nl od printenv printf ps pwd readlink realpath rg sed sleep sort stat tail "
    "test tr tree true type uname wc which whoami"
)
_READERS = frozenset(_READER_NAMES.split())
_WRITING_OPTIONS = {
    "find": ("-fprint", "-fls"),
    "sort": ("-o", "--output"),
    "tree": ("-o",),
    "git": ("--output",),
}
_SED_WRITES = re.compile(r"(?:^|[\d$/;{gp|#]) ?[wW] \S")
_GIT_READERS = frozenset(
    {
        "blame",
        "branch",
        "cat-file",
        "describe",
        "diff",
        "grep",
        "log",
        "ls-files",
        "rev-parse",
        "show",
        "status",
    }
)
_READING_TOOL = re.compile(r"(?:get|list|search|read|describe|find|show|view|count|fetch)(?:[_A-Z-]|$)")


class Targets(Struct, frozen=True):
    effects: tuple[Effect, ...] = ()  # on the paths that it names
    anywhere: bool = False  # it can also write to paths that it does not name


def targets_of(call: ToolCall, place: Place) -> Targets | None:
    """None for a call that only reads. Nothing here looks at the disk."""
    if call.kind is ToolKind.READ:
        return None
    indirect = effects_with_scripts(call, place).effects
    writing = filter(_writes_here, dict.fromkeys([*effects_of(call, place).effects, *indirect]))
    # Without the texts, which may be large.
    effects = tuple(Effect(each.action, each.path, each.recursive, source=each.source) for each in writing)
    if len(effects) > MOST_FILES_IN_FOLDER:
        return Targets(effects[:MOST_FILES_IN_FOLDER], anywhere=True)
    if call.kind is ToolKind.EDIT:
        return Targets(effects, anywhere=not effects)
    if effects or call.discards_worktree or _runs_unknown_code(call, place):
        return Targets(effects, anywhere=True)
    return None


def writing_commands(script: Script) -> int:
    return sum(not _only_reads(command) for command in script.commands)


def named_paths(effects: Iterable[Effect]) -> list[str]:
    """With globs expanded and links followed, as the disk is now."""
    paths = (path for effect in effects for path in islice(_touched(effect), 2 * MOST_FILES_IN_FOLDER))
    return list(dict.fromkeys(paths))[:MOST_FILES_IN_FOLDER]


def expand(path: str) -> list[str]:
    """A name such as `[id].tsx` is taken as it is, if there is such a file."""
    return [path] if os.path.lexists(path) else glob.glob(path)


def written(path: str, source: str) -> Iterator[str]:
    """A copy into a folder replaces only the files that have a namesake in what is copied."""
    if not source.startswith("/"):
        yield from expand(path)
        return
    for copied in expand(source) or [source]:  # the same call may make it first
        if is_glob(path):
            target = os.path.join(os.path.dirname(path), os.path.basename(copied))
        elif os.path.isdir(path) and os.path.basename(path) != os.path.basename(copied):
            target = os.path.normpath(os.path.join(path, os.path.basename(copied)))
        else:
            target = path
        if os.path.islink(copied) or not (os.path.isdir(copied) and os.path.isdir(target)):
            yield target
            continue
        for folder, _, names in os.walk(copied):
            yield from (os.path.join(target + folder.removeprefix(copied), name) for name in names)


def locate(path: str) -> str:
    """Follow the links on the way to a path, but not the path itself."""
    folder, name = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(folder), name)


def _writes_here(effect: Effect) -> bool:
    return not (effect.action in _LOOKING or effect.remote or effect.path in _STREAMS)


def _runs_unknown_code(call: ToolCall, place: Place) -> bool:
    if call.kind is ToolKind.MCP:
        return not _READING_TOOL.match(call.name.rpartition("__")[2])
    if call.kind is not ToolKind.SHELL:
        return False
    script = analyse(call.command, place)
    return bool(script.unread) or writing_commands(script) > 0


def _only_reads(command: Command) -> bool:
    program, arguments = command.program, command.argv[1:]
    if any(word.startswith(_WRITING_OPTIONS.get(program, ())) for word in arguments):
        return False
    if program == "git":
        return GitCall(arguments).verb in _GIT_READERS
    if program == "sed" and any(map(_SED_WRITES.search, arguments)):
        return False
    is_a_script = "/" in command.argv[0] and not command.argv[0].startswith(("/bin/", "/usr/"))
    return program in _READERS and not is_a_script


def _touched(effect: Effect) -> Iterator[str]:
    path = effect.path
    # Recursive globs are left to the snapshot of the whole project, and to the guard's own search.
    if not path.startswith("/") or "\0" in path or "**" in path or _empties_too_much(path):
        return
    for match in written(path, effect.source) if effect.source else expand(path):
        if effect.action in _ON_WHOLE_FOLDERS or (effect.action is Action.PERMIT and effect.recursive):
            yield locate(match)
        elif not os.path.isdir(match):
            yield locate(match)
            yield os.path.realpath(match)
    if not is_glob(path) and not os.path.lexists(path):
        yield locate(path)


def _empties_too_much(path: str) -> bool:
    """Such as `~/*`, which the guard denies: there is no point in copying it first."""
    folder = emptied(path)
    return folder != path and is_too_wide(os.path.realpath(folder))
