"""Stage 7: enter what the agent did in the ledger."""

import posixpath
from collections.abc import Iterator

from msgspec import structs

from metaygn_daemon.audit.tampering import is_test_file
from metaygn_daemon.coach.recurrence import edits_are_about
from metaygn_daemon.loop import attention, authorship, edit_roles, evidence, intent
from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.loop.episodes import append_action
from metaygn_daemon.loop.records import Observation, relative
from metaygn_daemon.loop.streaks import count_streak
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.events import EditKind, FileEdit, ToolResult
from metaygn_daemon.model.session import Change, FileRecord, Ledger, Task, Work
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.shell import python_writes

MOST_FILES = 500
MOST_IN_BACKGROUND = 20
_INTERPRETERS = ("python", "node", "bun", "deno", "tsx", "ruby", "perl", "php", "bash", "sh")


def run(turn: EventContext) -> None:
    result, seen, task = turn.result, turn.seen, turn.task
    if result is None or seen is None or task is None or result.unconfirmed:
        return
    count_streak(turn)
    ledger = turn.session.ledger
    ledger.sees_subagents |= bool(turn.event.agent_id)
    if ledger.work is Work.NONE:
        ledger.work = Work.CHORES
    if turn.intent is Intent.READ:
        attention.note_files(task, result.call.reads or turn.script.reads, read=True)
        return
    if result.in_background and turn.intent is Intent.CHECK and result.call.id:
        ledger.background = dict(
            [*ledger.background.items(), (result.call.id, seen.call)][-MOST_IN_BACKGROUND:]
        )
    changes = {Change.WAIT} if intent.waits(turn.script) else set()
    # When a line with a check in it fails, it is the check that failed, and what came before took effect.
    if not result.failed or turn.intent is Intent.CHECK:
        changes |= _enter_edits(turn, task, result)
        changes |= _enter_commands(turn, task, seen)
    if turn.intent is Intent.CHECK or changes - {Change.WAIT, Change.ENVIRONMENT}:
        ledger.work = Work.CODE
    if changes:
        _enter_attempt(turn, task, seen, changes)


def _enter_commands(turn: EventContext, task: Task, seen: Observation) -> set[Change]:
    script = turn.script
    changes = {Change.ENVIRONMENT} if intent.changes_environment(script) else set()
    if turn.intent is not Intent.CHECK and intent.switches_branch(script):
        evidence.doubt_failures(turn.session.ledger)
        changes.add(Change.WAIT)
    if task.episodes and intent.commits(script):
        attention.note_commit(task)
    for episode in task.episodes:
        if episode.last_check.kind is CheckKind.LINT and intent.formats(script):
            episode.changes.add(Change.ENVIRONMENT)
            append_action(episode.record.rounds[-1].revision, seen.action)
    return changes


def _enter_edits(turn: EventContext, task: Task, result: ToolResult) -> set[Change]:
    ledger = turn.session.ledger
    edits = (result.call.edits or turn.script.edits)[:MOST_FILES]
    turn.edits = tuple(structs.replace(edit, path=redact(edit.path)) for edit in edits)
    for edit in turn.edits:
        if edit.kind is EditKind.WRITE and edit.old is None and not _existed(edit.path, task, ledger):
            ledger.files[edit.path] = FileRecord(0, task.id)
        if (
            edit.kind is EditKind.WRITE
            and edit.path.endswith(".py")
            and (file := ledger.files.get(edit.path))
        ):
            file.writes = tuple(redact(write.path) for write in python_writes(edit.new or "", turn.place))
    for script in _own_scripts_run(turn, ledger):
        if not script.scratch:
            _take_as_scratch(script, task)
        if not result.failed:
            turn.edits += tuple(FileEdit(path, EditKind.MODIFY) for path in script.writes)
    changes = {change for edit in turn.edits if (change := _enter_edit(turn, task, edit))}
    for path in list(ledger.files)[:-MOST_FILES]:
        del ledger.files[path]
    if len(ledger.shared_files) > 2 * MOST_FILES:
        ledger.shared_files &= ledger.files.keys()
    return changes


def _take_as_scratch(script: FileRecord, task: Task) -> None:
    script.scratch = True
    for changes in (task.changes, *(episode.changes for episode in task.episodes)):
        if Change.NEW_FILE in changes:
            changes.remove(Change.NEW_FILE)
            changes.add(Change.TESTS)


def _existed(path: str, task: Task, ledger: Ledger) -> bool:
    """The shell does not say whether a write made a new file. One that a failure names was there before."""
    failures = (red.failure for episode in task.episodes for red in episode.red)
    named = (name for failure in failures for name in (*failure.files, failure.subject.partition("::")[0]))
    return path in ledger.files or any(name and path.endswith("/" + name.lstrip("./")) for name in named)


def _own_scripts_run(turn: EventContext, ledger: Ledger) -> Iterator[FileRecord]:
    for command in turn.script.commands:
        words = command.argv[1:3] if command.program.startswith(_INTERPRETERS) else command.argv[:1]
        for word in words:
            file = ledger.files.get(posixpath.normpath(posixpath.join(command.cwd or "", word)))
            if file and file.created_in:
                yield file


def _enter_edit(turn: EventContext, task: Task, edit: FileEdit) -> Change | None:
    ledger, path = turn.session.ledger, relative(edit.path, turn.place.project)
    file = ledger.files.pop(edit.path, None) or FileRecord(0)
    if edit.kind is EditKind.DELETE and file.created_in and (file.scratch or not file.edit):
        return None
    ledger.files[edit.path] = file
    if edit_roles.is_incidental(edit, turn.script, path):
        return None
    inside = path != edit.path
    if inside and edit_roles.removes_build_output(edit, turn.script, path):
        return Change.ENVIRONMENT
    authorship.note(task, edit)
    takes_back = edit.kind is EditKind.DELETE and file.created_in
    if inside and not (takes_back or edit_roles.only_rewords_comments(edit)):
        ledger.edit_count += 1
        file.edit = ledger.edit_count
    if intent.is_probe(edit):
        return Change.PROBE
    if file.scratch or is_test_file(edit.path):
        return Change.TESTS
    if file.created_in and edit.kind is EditKind.WRITE:
        return Change.NEW_FILE
    return Change.CODE if inside or not edit_roles.is_throwaway(edit.path, turn.place) else None


def _enter_attempt(turn: EventContext, task: Task, seen: Observation, changes: set[Change]) -> None:
    paths = [edit.path for edit in turn.edits]
    if paths and not seen.action.paths:  # a helper script made them
        action = structs.replace(
            seen.action, paths=tuple(relative(path, turn.place.project) for path in paths)
        )
        turn.seen = seen = structs.replace(seen, action=action)
    worth_keeping = changes != {Change.WAIT}
    task.changes |= changes
    attention.note_files(task, paths, read=False)
    if worth_keeping:
        append_action(task.attempt, seen.action)
    for episode in task.episodes:
        episode.changes |= changes
        if worth_keeping:
            append_action(episode.record.rounds[-1].revision, seen.action)
        for red in episode.red:
            red.baseline = red.baseline and not edits_are_about(paths, red.failure)
