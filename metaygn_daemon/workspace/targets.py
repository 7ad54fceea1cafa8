"""What a call can write to."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct

from metaygn_daemon.guard.call_effects import effects_of
from metaygn_daemon.model.events import Place, ToolCall, ToolKind
from metaygn_daemon.shell import Action, Command, Effect, Script, analyse
from metaygn_daemon.shell.git import GitCall
from metaygn_daemon.shell.paths import is_glob, name_of
from metaygn_daemon.workspace.coverage import MOST_FILES_IN_FOLDER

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
    writing = filter(_writes_here, effects_of(call, place).effects)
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
    paths: list[str] = []
    for effect in effects:
        for path in _expand(effect.path):
            paths += _touched(effect, path)
    return list(dict.fromkeys(paths))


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


def _expand(path: str) -> Iterable[str]:
    if not path.startswith("/") or "\0" in path:
        return ()
    if os.path.lexists(path) or not (is_glob(path) or "[" in path):
        return (path,)
    matches = list(islice(glob.iglob(path), MOST_FILES_IN_FOLDER)) if "**" not in path else []
    return matches if is_glob(path) else [path, *matches]


def _touched(effect: Effect, path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield locate(path)
        if effect.action not in _ON_WHOLE_FOLDERS:
            yield os.path.realpath(path)
    elif effect.action in _ON_WHOLE_FOLDERS or (effect.action is Action.PERMIT and effect.recursive):
        yield locate(path)
    elif effect.source:
        for source in _expand(effect.source):
            yield os.path.join(os.path.realpath(path), name_of(source))
