"""The scripts that a session has written or been shown, so that the guard can read one without the disk."""

import re
from collections.abc import Iterable

from metaygn_daemon.checks.file_roles import is_test_file
from metaygn_daemon.guard.scripts import is_program, may_be_run
from metaygn_daemon.model.events import EditKind, FileEdit
from metaygn_daemon.model.session import Ledger
from metaygn_daemon.privacy.files import is_credential_file
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.shell.paths import relative

MOST_SCRIPTS = 8
LONGEST_SCRIPT = 16 << 10
_LINE_NUMBER = re.compile(r"^ *+\d++[→\t]", re.MULTILINE)


def note_edits(ledger: Ledger, edits: Iterable[FileEdit], project: str) -> None:
    for edit in edits:
        known = ledger.scripts.pop(edit.path, None)
        text = _after(edit, known)
        if text and (known or may_be_run(edit.path, text) or _is_loose_program(edit, project)):
            _keep(ledger, edit.path, text)


def note_shown(ledger: Ledger, path: str, output: str) -> None:
    """`output` is all of the file, perhaps with a number before each line."""
    if may_be_run(path, output):
        _keep(ledger, path, _LINE_NUMBER.sub("", output) if _LINE_NUMBER.match(output) else output)


def _after(edit: FileEdit, known: str | None) -> str | None:
    """Of a file that was never seen whole, the lines that were put in are better than nothing."""
    if edit.kind is EditKind.WRITE:
        return edit.new
    if edit.new is None or edit.kind not in (EditKind.APPEND, EditKind.MODIFY):
        return None
    if known and edit.old and edit.old in known:
        return known.replace(edit.old, edit.new, 1)
    return f"{known}\n{edit.new}" if known else edit.new


def _is_loose_program(edit: FileEdit, project: str) -> bool:
    """Code deep in a package is imported, and not run by itself."""
    path = relative(edit.path, project)
    is_loose = path == edit.path or path.count("/") < 2
    return edit.kind is EditKind.WRITE and is_program(path) and is_loose and not is_test_file(path)


def _keep(ledger: Ledger, path: str, text: str) -> None:
    if len(text) > LONGEST_SCRIPT or is_credential_file(path):
        return
    ledger.scripts[redact(path)] = redact(text)
    if len(ledger.scripts) > MOST_SCRIPTS:
        del ledger.scripts[next(iter(ledger.scripts))]
