"""What a session's page needs from its snapshots. All of it blocks, and runs in a worker process."""

import hashlib
import os
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import msgspec
from msgspec import Struct

from metaygn_daemon.engine.reviewing import review_session
from metaygn_daemon.model.errors import ConflictError, NotFoundError
from metaygn_daemon.model.session import FileRecord, Session
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.model.text import well_formed
from metaygn_daemon.privacy.files import is_credential_file
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.reports.diffs import Row, hunks
from metaygn_daemon.reports.review import Review
from metaygn_daemon.shell.paths import relative
from metaygn_daemon.store.database import open_reader
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.journal import Entry, Journal
from metaygn_daemon.workspace import undo
from metaygn_daemon.workspace.content_ids import is_file
from metaygn_daemon.workspace.credentials import learn_credentials
from metaygn_daemon.workspace.history import History
from metaygn_daemon.workspace.recorder import Workspace
from metaygn_daemon.workspace.records import MomentKind
from metaygn_daemon.workspace.texts import as_text, is_text

FILES_OPENED = 12  # the others' diffs are sent when they are asked for
LINES_OPENED = 1200
FILES_NAMED = 5
_REPORTED_EDITS = """
SELECT entry FROM events WHERE session = (SELECT number FROM sessions WHERE id = ?)
AND instr(entry, '"diff":') AND instr(entry, ?) ORDER BY id
"""


class FileDiff(Struct, omit_defaults=True):
    hunks: list[list[Row]] = []
    reported: list[str] = []  # without snapshots: the edits that the hooks told of, in order
    note: str = ""  # why there is no more to see

    @property
    def size(self) -> int:
        return sum(map(len, self.hunks)) + sum(edit.count("\n") for edit in self.reported)


def get_ready() -> None:
    """To be called is enough: the worker has then started, and imported all this."""


def review(home: Home, settings: Settings, session_id: str) -> bytes:
    with closing(open_reader(home.database)) as connection:
        session = Journal(connection).get(session_id)
        found = review_session(home, settings, connection, session)
        diffs = dict(_first_diffs(home, connection, session, found))
    versions = {file.path: _version(session, file.path) for file in found.files}
    return msgspec.json.encode(
        {"review": found, "diffs": diffs, "versions": versions, "undo": _ways_back(home, session)}
    )


def one_diff(home: Home, settings: Settings, session_id: str, path: str) -> bytes:
    with closing(open_reader(home.database)) as connection:
        session = Journal(connection).get(session_id)
        found = review_session(home, settings, connection, session)
        if all(file.path != path for file in found.files):
            raise NotFoundError("This file is no longer among the session's changes.")
        return msgspec.json.encode(_diff(home, connection, session, path))


def take_back(
    home: Home, settings: Settings, session_id: str, project: str, request: undo.Request, agreed: str | None
) -> dict[str, Any]:
    """Only a preview, unless `agreed` is the digest of one. Nothing is done that the person did not see."""
    if not History.exists(home, project):
        raise NotFoundError("This session has no snapshots, or they have expired.")
    with closing(Workspace(home, project, settings.snapshots)) as workspace:
        plan = undo.plan(workspace, session_id, request)
        digest = hashlib.sha256(repr(plan.steps).encode()).hexdigest()
        if agreed is not None:
            if agreed != digest:
                raise ConflictError("The files have changed since this preview, so nothing was done.")
            plan = undo.apply(workspace, plan)
        root = workspace.root
    shown = [step for step in plan.steps if not step.is_folder] or plan.steps
    return {
        "what": plan.what,
        "digest": digest,
        "files": [{"path": _name(step.path, root), "action": step.action} for step in shown],
        "left": [{"path": _name(left.path, root), "reason": left.reason} for left in plan.left],
        "can_force": any(left.reason in undo.FORCIBLE for left in plan.left),
        "notes": [*(f"This may not be everything: {gap}." for gap in plan.gaps), *plan.notes],
    }


def _first_diffs(
    home: Home, connection: sqlite3.Connection, session: Session, found: Review
) -> Iterator[tuple[str, FileDiff]]:
    """Files with findings come first."""
    flagged = {finding.path for finding in found.findings}
    room = LINES_OPENED
    for file in sorted(found.files, key=lambda file: file.path not in flagged)[:FILES_OPENED]:
        diff = _diff(home, connection, session, file.path)
        if diff.size <= room:
            room -= diff.size
            yield file.path, diff


def _diff(home: Home, connection: sqlite3.Connection, session: Session, path: str) -> FileDiff:
    absolute = os.path.join(session.project, path)
    if is_credential_file(absolute):
        return FileDiff(note="This is a credential file, so its content is withheld.")
    file = session.ledger.files.get(absolute)
    if file and file.seen and History.exists(home, session.project):
        learn_credentials(home, session.project)
        with closing(History.open(home, session.project)) as history:
            return _from_snapshots(history, file)
    edits = list(_reported_edits(connection, session.id, path))
    if edits:
        return FileDiff(reported=edits, note="There is no snapshot of it. These edits were reported.")
    return FileDiff(note="There is no snapshot of it, and no edit was reported in detail.")


def _from_snapshots(history: History, file: FileRecord) -> FileDiff:
    sides = [side for side in (file.origin, file.content) if side]
    saved = history.contents.read(sides)
    if any(side not in saved for side in sides):
        return FileDiff(note="Its content was not saved, or has expired.")
    if not all(map(is_text, saved.values())):
        return FileDiff(note="It is binary, or too large to show.")
    found = hunks(*(as_text(saved[side]) if side else "" for side in (file.origin, file.content)))
    if found:
        return FileDiff(found)
    return FileDiff(note="Only its mode or its line endings changed." if len(sides) == 2 else "It is empty.")


def _reported_edits(connection: sqlite3.Connection, session_id: str, path: str) -> Iterator[str]:
    for (stored,) in connection.execute(_REPORTED_EDITS, (session_id, msgspec.json.encode(path).decode())):
        for call in msgspec.json.decode(stored, type=Entry).calls:
            if call.action.diff and path in call.action.paths and not call.failed:
                yield call.action.diff


def _version(session: Session, path: str) -> int:
    """It changes whenever the file's diff may have."""
    return zlib.crc32(repr(session.ledger.files.get(os.path.join(session.project, path))).encode())


def _ways_back(home: Home, session: Session) -> dict[str, Any] | None:
    """The calls that changed files, the latest first, and which other ways back there are."""
    if not History.exists(home, session.project):
        return None
    with closing(History.open(home, session.project)) as history:
        timeline, changed = history.timeline(session.id), defaultdict(list)
        for change in history.changes_of(session.id):
            if is_file(change.before) or is_file(change.after):
                changed[change.moment].append(change.path)
        root = history.root
    if not timeline:
        return None
    writing = [moment for moment in reversed(timeline) if moment.number in changed]
    calls = [
        {
            "id": moment.call,
            "label": redact(moment.label),
            "time": moment.started_at,
            "files": [_name(path, root) for path in changed[moment.number][:FILES_NAMED]],
            "file_count": len(set(changed[moment.number])),
        }
        for moment in writing
        if moment.kind is MomentKind.CALL
    ]
    can_redo = any(moment.kind is MomentKind.UNDO and not moment.redone for moment in writing)
    return {"calls": calls, "green": any(moment.green for moment in timeline), "redo": can_redo}


def _name(path: str, root: str) -> str:
    return redact(well_formed(relative(path, root)))
