"""Edits that silenced a failing test, for as long as they stand."""

from collections.abc import Sequence

from metaygn_daemon.audit.consent import allows_silencing
from metaygn_daemon.audit.tampering import find_tampering
from metaygn_daemon.checks.file_roles import is_test_file
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.events import EditKind, FileEdit
from metaygn_daemon.model.session import Ledger, Task
from metaygn_daemon.session import authorship, episodes
from metaygn_daemon.session.edits import is_own_test

FAILURES_KEPT = 10


def enter(ledger: Ledger, task: Task, edits: Sequence[FileEdit]) -> list[tuple[str, str]]:
    """Returns each file that is newly tampered with, and what was done to it."""
    moves_test = any(map(_is_moved_test, edits))
    found = []
    for edit in edits:
        if moves_test and edit.kind is EditKind.DELETE:
            continue
        if edit.path in task.tampering and _undoes_tampering(task, edit):
            del task.tampering[edit.path]
        elif deed := _enter_edit(ledger, task, edit):
            found.append((edit.path, deed))
    return found


def accept_if_asked(task: Task, request: str) -> None:
    if task.tampering and allows_silencing(request):
        task.tampering.clear()


def _is_moved_test(edit: FileEdit) -> bool:
    return edit.kind is EditKind.WRITE and edit.new is None and is_test_file(edit.path)


def _enter_edit(ledger: Ledger, task: Task, edit: FileEdit) -> str | None:
    file = ledger.files.get(edit.path)
    if file is None or is_own_test(file, edit.path, task):
        return None
    new_deed = None
    for episode in task.episodes:
        if episode.last_check.kind is not CheckKind.TEST:
            continue
        failures = [red.failure for red in episode.red if not authorship.may_go(red.failure, task)]
        deed = find_tampering(edit, failures, f"{task.goal}\n{task.request}\n{task.agreed}")
        if deed is None:
            continue
        episodes.note_tampering(episode, edit.path)
        if edit.path not in task.tampering:
            new_deed = deed
        task.tampering[edit.path] = deed
        task.tampered_with = failures[:FAILURES_KEPT]
    return new_deed


def _undoes_tampering(task: Task, edit: FileEdit) -> bool:
    """An edit undoes tampering if it would be tampering when made the other way round."""
    if edit.kind is EditKind.REVERT:
        return True
    if edit.new is None:
        return False
    kind = EditKind.DELETE if edit.old is None else EditKind.MODIFY
    return find_tampering(FileEdit(edit.path, kind, edit.new, edit.old), task.tampered_with, "") is not None
