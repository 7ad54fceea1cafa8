"""From what the snapshots saw, or what a hook reported, to the session's edits and attempts."""

from collections.abc import Sequence
from itertools import groupby

from msgspec import structs

from metaygn_daemon.loop import circling
from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.loop.records import with_edits
from metaygn_daemon.model.episodes import Action
from metaygn_daemon.model.events import EditKind, FileEdit, ToolResult
from metaygn_daemon.model.session import Change, Purpose, StartedCall, Task
from metaygn_daemon.model.text import quote
from metaygn_daemon.model.workspace import FileChange, Restoration
from metaygn_daemon.session import checks, deeds, edits, episodes, files_seen, findings, tasks
from metaygn_daemon.shell import Script
from metaygn_daemon.shell.paths import relative

FILES_NAMED = 5
_FORGOTTEN_CALL = StartedCall("", "shell", "", Purpose.WORK)


def enter_earlier(context: EventContext) -> None:
    """Enter what has changed since the last event, but for the changes of this event's own call."""
    ledger, workspace = context.session.ledger, context.facts.workspace
    reported = context.facts.reported_by_others
    if reported:
        for path in reported:
            edits.enter_foreign(ledger, FileEdit(path, EditKind.MODIFY), context.place)
        files_seen.note_changed_by_others(ledger, reported)
    if workspace is None:
        return
    deeds.note_workspace(ledger, workspace)
    earlier = [change for change in workspace.changes if not _is_of_result(context, change)]
    for call_id, changes in groupby(earlier, lambda change: change.call):
        made = [_as_edit(context, change) for change in changes]
        if call_id is None or context.task is None:
            _enter_foreign(context, made)
        else:
            _enter_late(context, context.task, call_id, made)
    for restoration in workspace.restorations:
        deeds.add_news(ledger, _describe(restoration, context.place.project))


def enter_own(context: EventContext, task: Task, result: ToolResult, purpose: Purpose) -> set[Change]:
    """Enter the edits of the call whose result this is."""
    ledger, script, workspace = context.session.ledger, context.script, context.facts.workspace
    seen = (
        [_as_edit(context, change) for change in workspace.changes if _is_of_result(context, change)]
        if workspace
        else []
    )
    guesses = workspace is None or bool(workspace.gap)
    # When a line with a check in it fails, it is the check that failed, and what came before took effect.
    took_effect = context.intent is Intent.CHECK or not result.failed
    reported: Sequence[FileEdit] = ()
    if took_effect:
        reported = result.call.edits or (script.edits if guesses else ())
    # An editing tool is believed about a file that the snapshots do not show, such as one in a container.
    shown = {edit.path for edit in seen}
    unseen = [edit for edit in reported[: edits.MOST_FILES] if edit.path not in shown]
    context.edits_before_call = ledger.edit_count
    entered = edits.enter(ledger, task, [*seen, *unseen], purpose, script, context.place)
    written = edits.note_scripts_run(ledger, task, script, context.place)
    if written and guesses and not result.failed:
        more = edits.enter(ledger, task, written, purpose, script, context.place)
        entered = edits.Entered(entered.edits + more.edits, entered.changes | more.changes)
    if context.seen and entered.edits and not result.call.edits and (seen or written):
        action = with_edits(context.seen.action, entered.edits, context.place.project)
        context.seen = structs.replace(context.seen, action=action)
    context.edits += entered.edits
    circling.follow_edits(context, entered.edits, purpose)
    context.own_paths = [edit.path for edit in entered.edits]
    return entered.changes


def enter_attempt(
    context: EventContext, task: Task, action: Action, changes: set[Change], paths: Sequence[str]
) -> None:
    if changes - {Change.WAIT, Change.ENVIRONMENT}:
        tasks.note_work_on_code(context.session.ledger)
    if changes:
        tasks.note_attempt(task, action, changes)
        episodes.note_attempt(task, action, changes, paths)


def _is_of_result(context: EventContext, change: FileChange) -> bool:
    result = context.result
    return result is not None and change.call is not None and change.call == result.call.id


def _as_edit(context: EventContext, change: FileChange) -> FileEdit:
    kind = EditKind.MODIFY
    if change.before is None:
        kind = EditKind.WRITE
    elif change.after is None:
        kind = EditKind.DELETE
    old, new = (context.facts.texts.get(side or "") for side in (change.before, change.after))
    return FileEdit(change.path, kind, old, new, change=change)


def _enter_foreign(context: EventContext, made: list[FileEdit]) -> None:
    ledger = context.session.ledger
    for edit in made:
        edits.enter_foreign(ledger, edit, context.place)
    files_seen.note_changed_by_others(ledger, [edit.path for edit in made])
    readable = [edit for edit in made if edit.new is not None or edit.kind is EditKind.DELETE]
    findings.drop_undone(ledger, readable, context.place.project)


def _enter_late(context: EventContext, task: Task, call_id: str, made: list[FileEdit]) -> None:
    """The snapshot after a call is taken while the model thinks, so its changes come with the next event."""
    ledger, call = context.session.ledger, context.session.calls.get(call_id, _FORGOTTEN_CALL)
    entered = edits.enter(ledger, task, made, call.purpose, Script(), context.place)
    context.edits += entered.edits
    circling.follow_edits(context, entered.edits, call.purpose)
    if call.purpose is Purpose.CHECK:
        checks.note_own_changes(ledger, call_id)
    action = with_edits(Action(call.tool, call.command), entered.edits, context.place.project)
    enter_attempt(context, task, action, entered.changes, [edit.path for edit in entered.edits])


def _describe(restoration: Restoration, project: str) -> str:
    names = [quote(relative(path, project), 60) for path in restoration.paths[:FILES_NAMED]]
    if len(restoration.paths) > FILES_NAMED:
        names.append(f"{len(restoration.paths) - FILES_NAMED} more")
    deed = f"{'redid' if restoration.redo else 'undid'} {restoration.what}"
    return f"The user {deed}, which changed {', '.join(names)}. What you last saw there is out of date."
