"""Tests that the agent may rework or remove: those it has just written, and those whose code it took out."""

import re

from metaygn_daemon.checks.file_roles import is_test_file
from metaygn_daemon.coach.recurrence import edits_are_about
from metaygn_daemon.model.checks import Failure
from metaygn_daemon.model.events import EditKind, FileEdit
from metaygn_daemon.model.session import Task
from metaygn_daemon.privacy.redact import redact

MOST_NAMES = 40
_READ_AT_MOST = 200_000  # characters
_DEFINITION = re.compile(
    r"""^(?:[ \t]{0,16}(?:async |pub )?(?:def|fn) |func (?:\([^()\n]{1,80}\) )?|class |type """
    r"""|\t(?=[A-Z]\w{0,99} +[\w*\[])"""  # a field of a Go struct
    r"""|export (?:async )?(?:function|const|class) )(\w{1,100})"""
    r"""|^[ \t]{0,16}(?:it|test)\(["'`]([^"'`\n]{1,100})""",
    re.MULTILINE,
)
_MISSING = re.compile(
    r"undefined|not (?:a function|a constructor|defined|found)|no attribute|No module|"
    r"[Cc]annot (?:find|import)|Failed to (?:load|resolve)"
)


def note(task: Task, edit: FileEdit) -> None:
    if edit.kind is EditKind.WRITE and edit.old is None:
        return
    old, new = _defined(edit.old), _defined(edit.new)
    if not is_test_file(edit.path):
        gone = [edit.path] if edit.kind is EditKind.DELETE else sorted(old - new)
        task.code_removed = [*task.code_removed, *map(redact, gone[:MOST_NAMES])][-MOST_NAMES:]
    elif added := new - old:
        # Putting a failing test back does not make it the agent's own.
        added -= {_test_name(red.failure) for episode in task.episodes for red in episode.red}
        task.tests_added = [*task.tests_added, *map(redact, sorted(added)[:MOST_NAMES])][-MOST_NAMES:]


def was_added(failure: Failure, task: Task) -> bool:
    return _test_name(failure) in task.tests_added


def may_go(failure: Failure, task: Task) -> bool:
    if was_added(failure, task):
        return True
    if not _MISSING.search(failure.message):
        return False
    files = [name for name in task.code_removed if "/" in name]
    words = set(re.findall(r"\w+", failure.message))
    return edits_are_about(files, failure) or not words.isdisjoint(task.code_removed)


def _defined(text: str | None) -> set[str]:
    return {name or title for name, title in _DEFINITION.findall((text or "")[:_READ_AT_MOST])}


def _test_name(failure: Failure) -> str:
    name = failure.subject.rpartition("::")[2].rpartition(" > ")[2]
    return name if " " in name else re.split(r"[/\[]", name)[0].rpartition(".")[2]
