"""The files that the session has changed, and what kind of change each edit was."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct, structs

from metaygn_daemon.checks.file_roles import is_test_file
from metaygn_daemon.model.events import EditKind, FileEdit, Place
from metaygn_daemon.model.session import Change, FileRecord, Ledger, Task
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.session import authorship, edit_roles, episodes, tasks
from metaygn_daemon.shell import Script, python_writes
from metaygn_daemon.shell.paths import relative

MOST_FILES = 500
_INTERPRETERS = ("python", "node", "bun", "deno", "tsx", "ruby", "perl", "php", "bash", "sh")


class Entered(Struct):
    edits: list[FileEdit]  # with those that the agent's own scripts made
    changes: set[Change]


def enter(
    ledger: Ledger, task: Task, reported: Sequence[FileEdit], script: Script, place: Place, *, failed: bool
) -> Entered:
    """Enter the edits of one call."""
    edits = [structs.replace(edit, path=redact(edit.path)) for edit in reported[:MOST_FILES]]
    for edit in edits:
        if edit.kind is EditKind.WRITE:
            _note_write(ledger, task, edit, place)
    for own_script in _own_scripts_run(ledger, script):
        if not own_script.scratch:
            own_script.scratch = True
            tasks.note_scratch_script(task)
            episodes.note_scratch_script(task)
        if not failed:
            edits += [FileEdit(path, EditKind.MODIFY) for path in own_script.writes]
    changes = [_enter_edit(ledger, task, edit, script, place) for edit in edits]
    _trim(ledger)
    return Entered(edits, set(filter(None, changes)))


def note_changes_by_others(ledger: Ledger, paths: Iterable[str]) -> None:
    ledger.shared_files.update(map(redact, paths))


def count_changed(ledger: Ledger, task: Task) -> int:
    return sum(file.edit > task.edits_at_start for file in ledger.files.values())


def deleted_throwaways(ledger: Ledger, task: Task, edits: Iterable[FileEdit]) -> set[str]:
    """The names of the scratch scripts and the new tests that these edits delete."""
    names = set()
    for edit in edits:
        if edit.kind is not EditKind.DELETE:
            continue
        file = ledger.files.get(edit.path)
        if file is None or is_own_test(file, edit.path, task):
            names.add(posixpath.basename(edit.path))
    return names


def is_own_test(file: FileRecord, path: str, task: Task) -> bool:
    return file.created_in == task.id and is_test_file(path)


def _note_write(ledger: Ledger, task: Task, edit: FileEdit, place: Place) -> None:
    if edit.old is None and not _existed(ledger, task, edit.path):
        ledger.files[edit.path] = FileRecord(0, task.id)
    file = ledger.files.get(edit.path)
    if file and edit.path.endswith(".py"):
        file.writes = tuple(redact(write.path) for write in python_writes(edit.new or "", place))


def _existed(ledger: Ledger, task: Task, path: str) -> bool:
    """The shell does not say whether a write made a new file. One that a failure names was there before."""
    if path in ledger.files:
        return True
    failures = (red.failure for episode in task.episodes for red in episode.red)
    names = (name for failure in failures for name in (*failure.files, failure.subject.partition("::")[0]))
    return any(path.endswith("/" + name.lstrip("./")) for name in names if name)


def _own_scripts_run(ledger: Ledger, script: Script) -> Iterator[FileRecord]:
    for command in script.commands:
        words = command.argv[1:3] if command.program.startswith(_INTERPRETERS) else command.argv[:1]
        for word in words:
            file = ledger.files.get(posixpath.normpath(posixpath.join(command.cwd or "", word)))
            if file and file.created_in:
                yield file


def _enter_edit(ledger: Ledger, task: Task, edit: FileEdit, script: Script, place: Place) -> Change | None:
    file = ledger.files.pop(edit.path, FileRecord(0))
    takes_back = edit.kind is EditKind.DELETE and bool(file.created_in)
    was_code = file.edit and not file.scratch
    if takes_back and not was_code:
        return None
    ledger.files[edit.path] = file
    path = relative(edit.path, place.project)
    if edit_roles.is_incidental(edit, script, path):
        return None
    inside = path != edit.path
    if inside and edit_roles.removes_build_output(edit, script, path):
        return Change.ENVIRONMENT
    authorship.note(task, edit)
    if inside and not takes_back and not edit_roles.only_rewords_comments(edit):
        ledger.edit_count += 1
        file.edit = ledger.edit_count
    if edit_roles.is_probe(edit):
        return Change.PROBE
    if file.scratch or is_test_file(edit.path):
        return Change.TESTS
    if file.created_in and edit.kind is EditKind.WRITE:
        return Change.NEW_FILE
    if not inside and edit_roles.is_throwaway(edit.path, place):
        return None
    return Change.CODE


def _trim(ledger: Ledger) -> None:
    for path in list(ledger.files)[:-MOST_FILES]:
        del ledger.files[path]
    if len(ledger.shared_files) > 2 * MOST_FILES:
        ledger.shared_files &= ledger.files.keys()
