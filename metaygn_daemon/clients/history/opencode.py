"""OpenCode's database, which holds all its sessions: their messages, and each message's parts, as JSON."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from metaygn_daemon.clients import fields, opencode
from metaygn_daemon.clients.history.items import Damaged, Item, Spent, Transcript, Unknown, in_time_order
from metaygn_daemon.clients.history.lines import Json
from metaygn_daemon.clients.install.installer import folder_from
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.events import Event, EventKind
from metaygn_daemon.model.payloads import parse_object

NAME = opencode.NAME
PATTERNS: tuple[str, ...] = ("opencode*.db",)

_SQLITE_MAGIC = b"SQLite format 3\0"
_KNOWN_PARTS = frozenset(
    {"agent", "compaction", "file", "patch", "reasoning", "retry", "snapshot", "subtask", "text", "tool"}
    | {"step-start", "step-finish"}
)
_FAMILY = """
WITH RECURSIVE family(id) AS (
    VALUES (?) UNION SELECT session.id FROM session JOIN family ON parent_id = family.id
)
SELECT id, directory FROM session WHERE id IN family ORDER BY time_created
"""


def usual_places() -> list[Path]:
    folder = folder_from("XDG_DATA_HOME", Path.home() / ".local/share") / "opencode"
    return sorted(folder.glob(PATTERNS[0]))


def identify(path: Path, opening: Json) -> list[Transcript]:
    if opening or not _is_database(path):
        return []
    try:
        with closing(_open(path)) as database:
            query = "SELECT id, time_updated FROM session WHERE parent_id IS NULL ORDER BY time_created"
            rows = database.execute(query).fetchall()
    except sqlite3.Error:
        rows = []
    sessions = [Transcript(NAME, path, str(name), revision=str(updated)) for name, updated in rows]
    return sessions or [Transcript(NAME, path)]  # so that no other importer reads it as text


def read(transcript: Transcript) -> Iterator[Item]:
    try:
        with closing(_open(transcript.path)) as database:
            family = database.execute(_FAMILY, (transcript.session_id,)).fetchall()
            yield from in_time_order(_Converter(transcript, *member).items(database) for member in family)
    except sqlite3.Error as error:
        yield Damaged(transcript.path, 0, f"it cannot be read as OpenCode's database ({error}).")


def _is_database(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC
    except OSError:
        return False


def _open(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)


class _Converter:
    def __init__(self, transcript: Transcript, own_id: str, folder: str) -> None:
        self._transcript, self._own_id, self._folder = transcript, own_id, folder

    def items(self, database: sqlite3.Connection) -> Iterator[Item]:
        messages = "SELECT id, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
        parts_of = "SELECT id, CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
        for row in database.execute(messages, (self._own_id,)).fetchall():
            try:
                message = _record(*row)
                parts = [_record(*part) for part in database.execute(parts_of, (row[0],))]
                yield from self._convert(message, parts)
            except BadInputError as error:
                yield Damaged(self._transcript.path, 0, f"message {row[0]}: {error}")

    def _convert(self, message: Json, parts: list[Json]) -> Iterator[Item]:
        for kind in {fields.name(part, "type") for part in parts} - _KNOWN_PARTS:
            yield Unknown(NAME, kind)
        texts = [part for part in parts if part.get("type") == "text"]
        if message.get("role") == "user":
            event = self._event("chat.message", _time(message, "created"), parts=texts)
        else:
            calls = [part for part in parts if part.get("type") == "tool"]
            if report := opencode.usage_of(message, _time(message, "created")):
                yield Spent(self._transcript.session_id, report)
            for call in calls:
                yield from self._call(call)
            step = {"message": message, "text": fields.content_text(texts), "called_tools": bool(calls)}
            event = self._event("message.updated", _time(message, "completed", "created"), **step)
        if event.kind is not EventKind.OTHER:
            yield event

    def _call(self, part: Json) -> Iterator[Event]:
        state = fields.table(part, "state")
        if state.get("status") not in ("completed", "error"):
            return
        call = {
            "tool_name": part.get("tool"),
            "tool_use_id": part["id"],
            "tool_input": fields.table(state, "input"),
        }
        yield self._event("tool.execute.before", _time(state, "start"), **call)
        yield self._event("tool.execute.after", _time(state, "end"), **call, result=state)

    def _event(self, name: str, time: float | None, **more: object) -> Event:
        root = self._transcript.session_id
        agent_id = "" if self._own_id == root else self._own_id
        payload = {"hook_event_name": name, "session_id": root, "agent_id": agent_id, "cwd": self._folder}
        return opencode.parse(payload | more, time)


def _record(record_id: str, data: bytes | None) -> Json:
    return parse_object(data or b"") | {"id": record_id}


def _time(record: Json, *names: str) -> float | None:
    """The first of these times that it has."""
    times = fields.table(record, "time")
    return next(filter(None, (fields.timestamp({"timestamp": times.get(name)}) for name in names)), None)
