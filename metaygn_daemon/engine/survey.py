"""What must be looked up for an event, and whether it is too heavy to judge on the event loop."""

import orjson
from msgspec import Struct, structs

from metaygn_daemon.checks.commands import check_kinds
from metaygn_daemon.guard import losses_of
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.loop.shown_secrets import secrets_of
from metaygn_daemon.model.events import Event, EventKind, Place, ToolCall, ToolKind
from metaygn_daemon.model.stakes import Loss
from metaygn_daemon.shell import Script, analyse, is_quick_to_analyse
from metaygn_daemon.workspace.targets import Targets, targets_of, writing_commands

# At these sizes, the densest text takes some tens of milliseconds.
LARGEST_LIGHT_EVENT = 256 << 10
LARGEST_LIGHT_ARGUMENTS = 32 << 10
LARGEST_LIGHT_AUDIT = 128 << 10


class Survey(Struct, frozen=True, kw_only=True):
    """It stays small whatever the size of the event, so that a worker can send it back."""

    losses: tuple[Loss, ...] = ()  # what the call could lose
    cut_checks: tuple[int, ...] = ()  # which of the results are checks whose output was left in a file
    targets: Targets | None = None  # what the call, or the result's call, can write to
    edits_and_checks: bool = False  # the same call runs a check, and may change files beside it
    secrets: tuple[str, ...] = ()  # that its calls write to credential files, or have shown
    credential_files: tuple[str, ...] = ()  # that they have read or changed


def survey_of(event: Event, place: Place, snapshots: bool = False) -> Survey:
    """`snapshots` says whether the project has them."""
    survey = _survey(event, place)
    secrets, credential_files = secrets_of(event, place)
    if secrets or credential_files:
        survey = structs.replace(survey, secrets=secrets, credential_files=credential_files)
    call = event.results[0].call if event.kind is EventKind.TOOL_RESULT and event.results else event.call
    targets = targets_of(call, place) if call and snapshots else None
    if call is None or targets is None:
        return survey
    script = _script(call, place)
    edits = bool(targets.effects) or writing_commands(script) > 1
    return structs.replace(survey, targets=targets, edits_and_checks=edits and bool(check_kinds(script)))


def _survey(event: Event, place: Place) -> Survey:
    if event.call is None:
        cut_checks = [
            index
            for index, result in enumerate(event.results)
            if result.output_file and check_kinds(_script(result.call, place))
        ]
        return Survey(cut_checks=tuple(cut_checks))
    return Survey(losses=losses_of(event.call, place))


def is_heavy(event: Event, place: Place, size: int) -> bool:
    """`size` is that of the whole event, in bytes."""
    if size > LARGEST_LIGHT_EVENT:
        return True
    if size > LARGEST_LIGHT_ARGUMENTS:
        arguments = orjson.dumps([call.arguments for call in event.calls])
        if len(arguments) > LARGEST_LIGHT_ARGUMENTS:
            return True
    for call in event.calls:
        if call.kind is ToolKind.SHELL and not is_quick_to_analyse(call.command, place):
            return True
    return False


def is_much_to_audit(facts: Facts) -> bool:
    return sum(map(len, facts.texts.values())) > LARGEST_LIGHT_AUDIT


def _script(call: ToolCall, place: Place) -> Script:
    if call.kind is ToolKind.SHELL:
        return analyse(call.command, place)
    return Script(edits=call.edits)
