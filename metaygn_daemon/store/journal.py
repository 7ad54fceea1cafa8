"""Sessions, and each event with the answer that it got."""

import sqlite3
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct, structs

from metaygn_daemon.model.episodes import Observation
from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.model.events import Event, EventKind, Pause
from metaygn_daemon.model.session import PROBE_PREFIX, Changed, Ledger, OpenEpisode, Phase, Session
from metaygn_daemon.model.text import one_line
from metaygn_daemon.model.verdicts import Verdict
from metaygn_daemon.privacy.redact import excerpt
from metaygn_daemon.session.upgrade import upgrade
from metaygn_daemon.store.checkouts import SAME_PROJECT

SESSIONS_IN_MEMORY = 128
RESTING_IN_MEMORY = 16  # of those between turns, when another begins
SESSIONS_BESIDE = 8
TEXT_CHARACTERS = 2000
FAILURES_KEPT = 5
NOT_A_PROBE = f"id NOT GLOB '{PROBE_PREFIX}*'"
# Sorts sessions by their last event. It is one integer, so that it can be a cursor: milliseconds, then row.
RECENCY = "((CAST(max(0, min(coalesce(last_seen, 0), 4e9)) * 1000 AS INTEGER) << 20) + number % 1048576)"
_AT_WORK = (Phase.WORKING, Phase.STUCK)
_NO_LEDGER = Ledger()
_pack = msgspec.msgpack.Encoder().encode
_unpack_session = msgspec.msgpack.Decoder(Session).decode
_unpack_ledger = msgspec.msgpack.Decoder(Ledger).decode
_unpack_episodes = msgspec.msgpack.Decoder(list[OpenEpisode]).decode
_CHANGES = "project = ?2, last_seen = ?3, task_open = ?4, state = ?5"
_UPDATE_SESSION = f"UPDATE sessions SET {_CHANGES} WHERE number = ?6 AND id = ?1"
_UPSERT_SESSION = (
    "INSERT INTO sessions (id, project, last_seen, task_open, state, demo) VALUES (?1, ?2, ?3, ?4, ?5, ?6) "
    f"ON CONFLICT (id) DO UPDATE SET {_CHANGES} RETURNING number"
)
# Unlike REPLACE, an update leaves alone each page that stays the same, and most do.
_UPSERT_LEDGER = "INSERT INTO ledgers VALUES (?1, ?2) ON CONFLICT (session) DO UPDATE SET ledger = ?2"
_UPSERT_EPISODES = (
    "INSERT INTO open_episodes VALUES (?1, ?2) ON CONFLICT (session) DO UPDATE SET episodes = ?2"
)


class Entry(Struct, kw_only=True, omit_defaults=True):
    """An event as it is stored: redacted and clipped."""

    event: str
    agent_id: str = ""
    text: str = ""
    pause: Pause | None = None
    calls: list[Observation] = []
    verdict: Verdict
    reply: dict[str, Any] = {}

    @classmethod
    def of(cls, event: Event, calls: list[Observation], verdict: Verdict, reply: dict[str, Any]) -> "Entry":
        if (check := verdict.check) and len(check.failures) > FAILURES_KEPT:
            verdict = structs.replace(
                verdict, check=structs.replace(check, failures=check.failures[:FAILURES_KEPT])
            )
        if verdict.guard:
            verdict = structs.replace(verdict, guard=verdict.guard.as_given(can_ask=event.can_ask))
        return cls(
            event=event.name,
            agent_id=event.agent_id,
            text=event.text and excerpt(event.text, TEXT_CHARACTERS),
            pause=event.pause,
            calls=calls,
            verdict=verdict,
            reply=reply,
        )

    @property
    def note(self) -> str | None:
        verdict = self.verdict
        if verdict.guard:
            return verdict.guard.verdict
        return verdict.interventions[0].kind if verdict.interventions else None


class NewEvent(Struct):
    time: float | None
    kind: EventKind
    entry: Entry


class StoredEvent(Struct):
    id: int
    time: float | None
    kind: EventKind
    entry: Entry


class _Loaded(Struct):
    session: Session
    number: int | None = None  # its row, once this process has saved it


class Journal:
    """Writes belong inside the caller's transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._write = connection.cursor().execute  # one cursor, since each hook would make two or three
        self._loaded: OrderedDict[str, _Loaded] = OrderedDict()
        self._unsaved: dict[str, Session] = {}  # newer than their rows, so never dropped from memory

    def find(self, session_id: str) -> Session | None:
        """The live state, which stays in memory while it is in use."""
        if loaded := self._loaded.get(session_id):
            self._loaded.move_to_end(session_id)
            return loaded.session
        if session_id in self._unsaved:
            return self.adopt(self._unsaved[session_id])
        found = self._select("WHERE id = ?", session_id)
        return self.adopt(found[0][1]) if found else None

    def get(self, session_id: str) -> Session:
        if (session := self.find(session_id)) is None:
            raise NotFoundError(
                f"There is no session {one_line(session_id, 80)}. `metaygn sessions` lists them."
            )
        return session

    def adopt(self, session: Session) -> Session:
        self._loaded[session.id] = _Loaded(session)
        if len(self._loaded) > SESSIONS_IN_MEMORY:
            self._loaded.popitem(last=False)
        return session

    def unload(self, session_id: str) -> None:
        self._loaded.pop(session_id, None)

    def unload_resting(self) -> None:
        resting = [key for key, loaded in self._loaded.items() if loaded.session.phase not in _AT_WORK]
        for session_id in resting[:-RESTING_IN_MEMORY]:
            self.unload(session_id)

    def unload_idle(self, before: float) -> None:
        for session_id in [key for key, at in self._loaded.items() if (at.session.last_seen or 0) < before]:
            self.unload(session_id)

    def save(self, session: Session, changed: Changed = Changed.EPISODES) -> int:
        """Returns the session's row number. `changed` says how much can differ from the last save."""
        execute, loaded = self._write, self._loaded.get(session.id) or _Loaded(session)
        if loaded.session is not session:  # it was dropped while it was being judged, and read back since
            loaded.session, loaded.number = session, None
        state = _pack(structs.replace(session, ledger=_NO_LEDGER))
        row = (session.id, session.project, session.last_seen, session.ledger.task is not None, state)
        # Another process may have removed the row since, so the quick way is not trusted blindly.
        if loaded.number is None or not execute(_UPDATE_SESSION, (*row, loaded.number)).rowcount:
            loaded.number = int(execute(_UPSERT_SESSION, (*row, session.demo)).fetchall()[0][0])
            changed = Changed.EPISODES
        if changed >= Changed.LEDGER:
            execute(_UPSERT_LEDGER, (loaded.number, _pack(_without_episodes(session.ledger))))
        if changed >= Changed.EPISODES:
            task = session.ledger.task
            execute(_UPSERT_EPISODES, (loaded.number, _pack(task.episodes if task else [])))
        return loaded.number

    def mark_unsaved(self, session: Session) -> None:
        """Its transaction was rolled back, or has yet to run."""
        self._unsaved[session.id] = session
        if loaded := self._loaded.get(session.id):
            loaded.number = None

    def is_unsaved(self, session_id: str) -> bool:
        return session_id in self._unsaved

    def mark_all_saved(self) -> None:
        self._unsaved.clear()

    def append(self, session_number: int, event: NewEvent) -> None:
        entry = event.entry
        self._write(
            "INSERT INTO events (session, time, kind, note, entry) VALUES (?, ?, ?, ?, ?)",
            (session_number, event.time, event.kind, entry.note, msgspec.json.encode(entry).decode()),
        )

    def page(self, limit: int, before: int | None = None) -> list[tuple[int, Session]]:
        """Sessions with their `RECENCY`, the latest first, without the probes that `doctor` sends."""
        rows = self._connection.execute(
            f"SELECT {RECENCY} AS recency, id FROM sessions WHERE (?1 IS NULL OR recency < ?1) "
            f"AND {NOT_A_PROBE} ORDER BY recency DESC LIMIT ?2",
            (before, limit),
        )
        return [(recency, self.get(session_id)) for recency, session_id in rows.fetchall()]

    def open_since(self, since: float) -> list[Session]:
        """Those that have sent an event since then and have not ended, the latest first."""
        rows = self._connection.execute(
            f"SELECT id, state FROM sessions WHERE last_seen >= ? AND {NOT_A_PROBE} ORDER BY last_seen DESC",
            (since,),
        )
        still_open = [row[0] for row in rows if _unpack_session(row[1]).phase is not Phase.ENDED]
        return [self.get(session_id) for session_id in still_open]

    def latest_in(self, project: str) -> Session | None:
        found = self._select("WHERE project = ? ORDER BY last_seen DESC LIMIT 1", project)
        return found[0][1] if found else None

    def beside(self, session: Session) -> Iterator[Session]:
        """The latest few others in any checkout of its project, the latest first."""
        rows = self._connection.execute(
            f"SELECT id FROM sessions WHERE project {SAME_PROJECT} AND id != :id AND NOT demo "
            "ORDER BY last_seen DESC, number DESC LIMIT :limit",
            {"project": session.project, "id": session.id, "limit": SESSIONS_BESIDE},
        )
        yield from filter(None, [self.find(row[0]) for row in rows.fetchall()])

    def with_idle_tasks(self, before: float) -> list[str]:
        query = "SELECT id FROM sessions WHERE task_open AND last_seen < ? LIMIT 200"
        return [row[0] for row in self._connection.execute(query, (before,))]

    def events(self, session_id: str, limit: int, before: int | None = None) -> list[StoredEvent]:
        """The latest `limit` events with an id below `before`, the oldest first."""
        rows = self._connection.execute(
            "SELECT id, time, kind, entry FROM events "
            "WHERE session = (SELECT number FROM sessions WHERE id = ?) "
            "AND id < coalesce(?, 1e18) ORDER BY id DESC LIMIT ?",
            (session_id, before, limit),
        ).fetchall()
        return [
            StoredEvent(row[0], row[1], EventKind(row[2]), msgspec.json.decode(row[3], type=Entry))
            for row in reversed(rows)
        ]

    def prompts(self, session_id: str) -> list[str]:
        rows = self._connection.execute(
            "SELECT json_extract(entry, '$.text') FROM events "
            "WHERE session = (SELECT number FROM sessions WHERE id = ?) AND kind = ? ORDER BY id",
            (session_id, EventKind.PROMPT),
        )
        return [row[0] for row in rows if row[0]]

    def _select(self, condition: str, *values: object) -> list[tuple[int, Session]]:
        query = f"""SELECT number, state, ledger, episodes FROM sessions
            JOIN ledgers ON session = number LEFT JOIN open_episodes USING (session) {condition}"""
        rows = self._connection.execute(query, values)
        return [(number, _unpack(*parts)) for number, *parts in rows]


def _without_episodes(ledger: Ledger) -> Ledger:
    if ledger.task is None:
        return ledger
    return structs.replace(ledger, task=structs.replace(ledger.task, episodes=[]))


def _unpack(state: bytes, packed_ledger: bytes, episodes: bytes | None) -> Session:
    session, ledger = _unpack_session(state), _unpack_ledger(packed_ledger)
    if ledger.task and episodes:
        ledger.task.episodes = _unpack_episodes(episodes)
    return structs.replace(session, ledger=upgrade(ledger, session.project))
