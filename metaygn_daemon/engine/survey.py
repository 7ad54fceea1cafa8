"""What must be looked up for an event, and whether it is too heavy to judge on the event loop."""

from collections.abc import Iterator

import orjson
from msgspec import Struct

from metaygn_daemon.checks.commands import check_kinds
from metaygn_daemon.model.events import Event, Place, ToolCall, ToolKind
from metaygn_daemon.shell import Script, analyse, is_quick_to_analyse
from metaygn_daemon.shell.git import GitCall

# At these sizes, the densest text takes some tens of milliseconds.
LARGEST_LIGHT_EVENT = 256 << 10
LARGEST_LIGHT_ARGUMENTS = 32 << 10
MOST_PATHS = 500
_DISCARDING_VERBS = frozenset(
    {"checkout", "checkout-index", "clean", "read-tree", "reset", "restore", "rm", "submodule", "switch"}
)


class Survey(Struct, frozen=True, kw_only=True):
    """It stays small whatever the size of the event, so that a worker can send it back."""

    edited: tuple[str, ...] = ()  # the files that the call says it will change
    may_discard: bool = False  # it runs git in a way that can lose uncommitted work
    cut_checks: tuple[int, ...] = ()  # which of the results are checks whose output was left in a file


def survey_of(event: Event, place: Place) -> Survey:
    if event.call is None:
        cut = [(index, result.call) for index, result in enumerate(event.results) if result.output_file]
        return Survey(cut_checks=tuple(index for index, call in cut if check_kinds(_script(call, place))))
    script = _script(event.call, place)
    edited = tuple(edit.path for edit in script.edits[:MOST_PATHS])
    git_verbs = {GitCall(command.argv[1:]).verb for command in script.commands if command.program == "git"}
    return Survey(edited=edited, may_discard=bool(git_verbs & _DISCARDING_VERBS))


def is_heavy(event: Event, place: Place, size: int) -> bool:
    """`size` is that of the whole event, in bytes."""
    if size > LARGEST_LIGHT_EVENT:
        return True
    if size > LARGEST_LIGHT_ARGUMENTS:
        arguments = orjson.dumps([call.arguments for call in _calls(event)])
        if len(arguments) > LARGEST_LIGHT_ARGUMENTS:
            return True
    commands = (call.command for call in _calls(event) if call.kind is ToolKind.SHELL)
    return not all(is_quick_to_analyse(command, place) for command in commands)


def _calls(event: Event) -> Iterator[ToolCall]:
    if event.call:
        yield event.call
    for result in event.results:
        yield result.call


def _script(call: ToolCall, place: Place) -> Script:
    if call.kind is ToolKind.SHELL:
        return analyse(call.command, place)
    return Script(edits=call.edits)
