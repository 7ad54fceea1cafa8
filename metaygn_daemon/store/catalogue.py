"""The catalogue of sessions: what each is about, in a form that can be searched.

It is made from the journal afterwards, so no hook pays for it. It has no full-text index, because SQLite's
keeps the words of deleted rows, and a scan is fast enough.
"""

import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec
from msgspec import Struct

from metaygn_daemon.model.session import Session
from metaygn_daemon.session.verdict import verdict_of
from metaygn_daemon.shell.paths import relative
from metaygn_daemon.store.database import transaction
from metaygn_daemon.store.journal import NOT_A_PROBE, Entry, Journal

MOST_CHARACTERS = 60_000  # of each kind of text in one session; the first ones stay

Kind = Literal["prompt", "file", "failure"]
Line = tuple[Kind, str]

_LAST_EVENT = "(SELECT max(id) FROM events WHERE session = number)"
_OUTDATED = f"""
SELECT id FROM sessions LEFT JOIN catalogue ON session = number
WHERE (client IS NULL OR event IS NOT {_LAST_EVENT}) AND {NOT_A_PROBE} ORDER BY last_seen DESC
"""
_STORED = f"""
SELECT number, {_LAST_EVENT}, event, lines FROM sessions
LEFT JOIN catalogue c ON c.session = number LEFT JOIN catalogue_texts t ON t.session = number WHERE id = ?
"""
_TELLING_EVENTS = """
SELECT kind, entry FROM events WHERE session = ? AND id > ?
AND (kind = 'prompt' OR (kind != 'tool-call' AND (instr(entry, '"failures":') OR instr(entry, '"paths":'))))
ORDER BY id
"""


class Card(Struct):
    number: int
    session_id: str
    event: int | None
    client: str
    verdict: str
    started_at: float | None
    folded: bytes
    lines: str


def fold(text: str) -> bytes:
    """The form in which texts are compared: without case or accents."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return text.casefold().encode(errors="replace")


def outdated(connection: sqlite3.Connection) -> list[str]:
    """The ids of the sessions that have gone on since their card was made, the latest first."""
    return [row[0] for row in connection.execute(_OUTDATED)]


def make_card(connection: sqlite3.Connection, session_id: str) -> Card | None:
    """Only the events since its last card are read. None if the session is gone, or cannot be read."""
    try:
        session = Journal(connection).find(session_id)
        if session is None:
            return None
        number, last_event, known_until, stored = connection.execute(_STORED, (session_id,)).fetchone()
        known = decode_lines(stored or "[]")
        lines = _capped([*known, *_in_events(connection, number, known_until or 0), *_in_ledger(session)])
    except msgspec.DecodeError:
        return None
    return Card(
        number,
        session_id,
        last_event,
        session.client,
        verdict_of(session).trust,
        session.started_at,
        fold("\n".join([session_id, session.project, *(text for _, text in lines)])),
        msgspec.json.encode(lines).decode(),
    )


def save_cards(connection: sqlite3.Connection, cards: Iterable[Card]) -> None:
    """A session may have been forgotten since its card was made."""
    exists = "SELECT 1 FROM sessions WHERE number = ? AND id = ?"
    with transaction(connection):
        for card in cards:
            if not connection.execute(exists, (card.number, card.session_id)).fetchone():
                continue
            connection.execute(
                "REPLACE INTO catalogue VALUES (?, ?, ?, ?, ?)",
                (card.number, card.event, card.client, card.verdict, card.started_at),
            )
            connection.execute(
                "REPLACE INTO catalogue_texts VALUES (?, ?, ?)", (card.number, card.folded, card.lines)
            )


def decode_lines(stored: str) -> list[Line]:
    return msgspec.json.decode(stored, type=list[Line])


def _in_events(connection: sqlite3.Connection, number: int, after: int) -> Iterator[Line]:
    for kind, stored in connection.execute(_TELLING_EVENTS, (number, after)):
        entry = msgspec.json.decode(stored, type=Entry)
        if kind == "prompt":
            yield "prompt", entry.text
        for call in entry.calls:
            for path in call.action.paths:
                yield "file", path
        for failure in entry.verdict.check.failures if entry.verdict.check else ():
            yield "failure", f"{failure.subject} {failure.message}".strip()


def _in_ledger(session: Session) -> Iterator[Line]:
    """An event keeps only its first few failures and files, and none that a snapshot showed later."""
    for path in session.ledger.files:
        yield "file", relative(path, session.project)
    for evidence in session.ledger.checks:
        for red in evidence.failures:
            yield "failure", f"{red.failure.subject} {red.failure.message}".strip()


def _capped(lines: list[Line]) -> list[Line]:
    room = dict.fromkeys(("prompt", "file", "failure"), MOST_CHARACTERS)
    kept = []
    for kind, text in dict.fromkeys(lines):
        if len(text) <= room[kind]:
            room[kind] -= len(text)
            kept.append((kind, text))
    return kept
