"""The files that the session has changed, and what kind of change each edit was.

An edit is what the snapshots saw, or where there are none, what the hook reported.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct, structs

from metaygn_daemon.checks.file_roles import is_code, is_test_file
from metaygn_daemon.model.events import EditKind, FileEdit, Place
from metaygn_daemon.model.session import Change, FileRecord, Ledger, Purpose, Task
from metaygn_daemon.model.workspace import same_bytes
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.session import authorship, edit_roles, episodes, tasks, versions
from metaygn_daemon.shell import Script, python_writes
from metaygn_daemon.shell.paths import is_within, relative

MOST_FILES = 500
LONGEST_SEARCHED = 20_000  # characters, for imports
_IMPORT = re.compile(r"\b(?:import|from|require|source|use|mod)\b.{1,200}")
_WORD = re.compile(r"[\w-]+")
_SCRATCH_FOLDER = re.compile(r"\.?(?:te?mp|scratch|scripts?|repro|debug|test)")
_INTERPRETERS = ("python", "node", "bun", "deno", "tsx", "ruby", "perl", "php", "bash", "sh")


class Entered(Struct):
    edits: list[FileEdit] = []  # the session's own
    changes: set[Change] = set()


def enter(
    ledger: Ledger, task: Task, edits: Sequence[FileEdit], purpose: Purpose, script: Script, place: Place
) -> Entered:
    """Enter the edits of one call."""
    entered = Entered()
    for edit in map(_redacted, edits):
        if purpose is Purpose.HISTORY and edit.path not in ledger.files:
            enter_foreign(ledger, edit, place)  # the commits that it came from are not this session's work
            continue
        if purpose is Purpose.CHECK and _is_by_product(ledger, edit):
            continue
        _note_creation(ledger, task, edit, place)
        _note_uses(ledger, edit)
        entered.edits.append(edit)
        if change := _enter_edit(ledger, task, edit, purpose, script, place):
            entered.changes.add(change)
    _trim(ledger)
    return entered


def enter_foreign(ledger: Ledger, edit: FileEdit, place: Place) -> None:
    """A change by the person, by another session, or by an undo."""
    edit = _redacted(edit)
    file = ledger.files.get(edit.path)
    if file:
        ledger.shared_files.add(edit.path)
        if edit.change and file.seen:
            file.content = edit.change.after
    is_new = edit.change is not None and edit.change.before is None
    is_stray = is_new and not is_code(edit.path) and file is None
    if is_stray or not _is_project_code(edit, file, Script(), place):
        return
    if _keeps_meaning(edit):
        versions.note_equivalent(ledger, edit)
    else:
        versions.note(ledger, edit)


def note_scripts_run(ledger: Ledger, task: Task, script: Script, place: Place) -> list[FileEdit]:
    """A loose new file that is run by itself is a scratch script. Returns the edits that those would make."""
    edits = []
    for path, file in _own_scripts_run(ledger, script):
        file.ran = True
        if not file.scratch and _is_loose(path, file, place):
            file.scratch = True
            versions.forget(ledger, path)
            tasks.note_scratch_script(task)
            episodes.note_scratch_script(task)
        edits += [FileEdit(written, EditKind.MODIFY) for written in file.writes]
    return edits


def note_unseen_work(ledger: Ledger) -> None:
    ledger.unseen_work = True


def count_changed(ledger: Ledger, task: Task) -> int:
    return sum(file.edit > task.edits_at_start for file in ledger.files.values())


def deleted_throwaways(ledger: Ledger, edits: Iterable[FileEdit]) -> set[str]:
    """The names of the scratch scripts and the new tests that these edits delete."""
    deleted = (edit.path for edit in edits if edit.kind is EditKind.DELETE)
    return {posixpath.basename(path) for path in deleted if path not in ledger.files}


def _redacted(edit: FileEdit) -> FileEdit:
    return structs.replace(edit, path=redact(edit.path))


def _is_by_product(ledger: Ledger, edit: FileEdit) -> bool:
    """A report, a cache or the like, which a check makes and makes again."""
    if edit.change is None or edit.path in ledger.files:
        return False
    if edit.change.before is None and not is_code(edit.path):
        ledger.by_products = [*ledger.by_products[-MOST_FILES // 10 :], edit.path]
    return edit.change.ignored or edit.path in ledger.by_products


def _note_creation(ledger: Ledger, task: Task, edit: FileEdit, place: Place) -> None:
    if edit.kind is not EditKind.WRITE:
        return
    if edit.change:
        ledger.files.setdefault(edit.path, FileRecord(0, task.id))
        return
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


def _own_scripts_run(ledger: Ledger, script: Script) -> Iterator[tuple[str, FileRecord]]:
    for command in script.commands:
        words = command.argv[1:3] if command.program.startswith(_INTERPRETERS) else command.argv[:1]
        for word in words:
            path = posixpath.normpath(posixpath.join(command.cwd or "", word))
            file = ledger.files.get(path)
            if file and file.created_in:
                yield path, file


def _enter_edit(
    ledger: Ledger, task: Task, edit: FileEdit, purpose: Purpose, script: Script, place: Place
) -> Change | None:
    file = ledger.files.pop(edit.path, FileRecord(0))
    if edit.kind is EditKind.DELETE and _is_throwaway(edit.path, file, place):
        versions.forget(ledger, edit.path)
        return None
    ledger.files[edit.path] = file
    _note_content(file, edit)
    path = relative(edit.path, place.project)
    if edit_roles.is_incidental(edit, script, path):
        return None
    inside = path != edit.path
    is_ignored = edit.change is not None and edit.change.ignored and not is_code(path)
    if is_ignored or (inside and edit_roles.removes_build_output(edit, script, path)):
        return Change.ENVIRONMENT
    if purpose is Purpose.FORMAT and edit_roles.only_changes_layout(edit):
        versions.note_equivalent(ledger, edit)
        return None
    authorship.note(task, edit)
    if _keeps_meaning(edit):
        versions.note_equivalent(ledger, edit)
    elif _is_project_code(edit, file, script, place):
        file.edit = versions.note(ledger, edit)
    if edit_roles.is_probe(edit):
        return Change.PROBE
    if file.scratch or is_test_file(edit.path):
        return Change.TESTS
    if file.created_in and edit.kind is EditKind.WRITE:
        return Change.NEW_FILE
    if not inside and edit_roles.is_throwaway(edit.path, place):
        return None
    return Change.CODE


def _is_throwaway(path: str, file: FileRecord, place: Place) -> bool:
    """The session made it, and it was a script, a test or a note rather than a part of a package."""
    if not file.created_in:
        return False
    was_a_tool = file.ran and not file.used
    return not file.edit or was_a_tool or _is_loose(path, file, place) or is_test_file(path)


def _is_loose(path: str, file: FileRecord, place: Place) -> bool:
    """Whether a file that the session made stands apart from the project's packages."""
    if file.used:
        return False
    folder = posixpath.dirname(relative(path, place.project))
    return (
        not folder
        or not is_within(path, place.project)
        or is_test_file(path)
        or bool(_SCRATCH_FOLDER.match(folder))
    )


def _note_uses(ledger: Ledger, edit: FileEdit) -> None:
    """A new file that other code imports is part of the code, even if it was also run by itself."""
    user = ledger.files.get(edit.path)
    if not edit.new or not is_code(edit.path) or (user and user.scratch):
        return
    imported = set(_WORD.findall(" ".join(_IMPORT.findall(edit.new[:LONGEST_SEARCHED]))))
    for path, file in ledger.files.items() if imported else ():
        name = posixpath.basename(path).partition(".")[0]
        if file.created_in and path != edit.path and name in imported:
            if file.scratch:
                file.edit = versions.note(ledger, FileEdit(path, EditKind.MODIFY))
            file.used, file.scratch = True, False


def _keeps_meaning(edit: FileEdit) -> bool:
    if edit.change and same_bytes(edit.change.before, edit.change.after):
        return True
    return edit_roles.only_rewords_comments(edit)


def _note_content(file: FileRecord, edit: FileEdit) -> None:
    file.deleted = edit.kind is EditKind.DELETE
    if edit.change is None:
        file.seen = False
        return
    if not (file.seen or file.edit):
        file.origin, file.seen = edit.change.before, True
    file.content = edit.change.after
    file.ignored = edit.change.ignored


def _is_project_code(edit: FileEdit, file: FileRecord | None, script: Script, place: Place) -> bool:
    """Whether it is a file that can change what a check says."""
    if not is_within(edit.path, place.project) or (file and file.scratch):
        return False
    if edit.change and edit.change.ignored:
        return False
    return not edit_roles.is_incidental(edit, script, relative(edit.path, place.project))


def _trim(ledger: Ledger) -> None:
    for path in list(ledger.files)[:-MOST_FILES]:
        del ledger.files[path]
    ledger.shared_files &= ledger.files.keys()
