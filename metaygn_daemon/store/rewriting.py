"""Take secrets out of rows that are already stored, whatever their table."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import msgspec

from metaygn_daemon.model.effects import StopDetails
from metaygn_daemon.model.episodes import Episode, TaskOutcome
from metaygn_daemon.model.learning import Lesson
from metaygn_daemon.model.recall import Note
from metaygn_daemon.model.session import Session
from metaygn_daemon.store.database import transaction
from metaygn_daemon.store.journal import NewEvent

Clean = Callable[[str], str]

LATEST_EVENTS = 200


class Rewrite(NamedTuple):
    table: str
    row: int
    cells: dict[str, str | bytes]  # the new value of each column that held a secret

    def apply(self, connection: sqlite3.Connection) -> None:
        """Two rows that differed only in a secret become one."""
        columns = ", ".join(f'"{column}" = ?' for column in self.cells)
        update = f'UPDATE OR REPLACE "{self.table}" SET {columns} WHERE rowid = ?'
        connection.execute(update, (*self.cells.values(), self.row))


def rewrites(
    connection: sqlite3.Connection, table: str, clean: Clean, condition: str = "1", *values: object
) -> Iterator[Rewrite]:
    rows = connection.execute(f'SELECT rowid, * FROM "{table}" WHERE {condition}', values)
    columns = [column[0] for column in rows.description[1:]]
    for row, *cells in rows:
        texts = (
            (name, cell) for name, cell in zip(columns, cells, strict=True) if isinstance(cell, str | bytes)
        )
        changed = {name: new for name, cell in texts if (new := cleaned_cell(cell, clean)) != cell}
        if changed:
            yield Rewrite(table, row, changed)


def rewrite_latest(connection: sqlite3.Connection, session_id: str, clean: Clean) -> bool:
    """A session's latest events, and what waits to be filed or signed. Returns whether any held a secret."""
    latest = f"session = (SELECT number FROM sessions WHERE id = ?) ORDER BY id DESC LIMIT {LATEST_EVENTS}"
    found = list(rewrites(connection, "events", clean, latest, session_id))
    for table in ("stopped_calls", "held_episodes", "unfiled_notes"):
        found += rewrites(connection, table, clean, "session_id = ?", session_id)
    if found:
        with transaction(connection):
            for rewrite in found:
                rewrite.apply(connection)
            drop_cards(connection, session_id)
    return bool(found)


def drop_cards(connection: sqlite3.Connection, session_id: str | None = None) -> None:
    """One session's, or all. The catalogue makes them again."""
    for table in ("catalogue", "catalogue_texts"):
        delete = (
            f"DELETE FROM {table} WHERE session IN (SELECT number FROM sessions WHERE id = coalesce(?, id))"
        )
        connection.execute(delete, (session_id,))


def cleaned_cell(cell: str | bytes, clean: Clean) -> str | bytes:
    """JSON and MessagePack are cleaned string by string, so that they still decode."""
    if cell[:1] in ("{", "[", b"{", b"["):
        with suppress(msgspec.DecodeError, UnicodeError):
            data = msgspec.json.decode(cell)
            if (new := _cleaned(data, clean)) == data:
                return cell
            encoded = msgspec.json.encode(new)
            return encoded.decode() if isinstance(cell, str) else encoded
    if isinstance(cell, str):
        return str(_cleaned(cell, clean))
    with suppress(msgspec.DecodeError, UnicodeError):
        data = msgspec.msgpack.decode(cell)
        if (new := _cleaned(data, clean)) != data:
            return msgspec.msgpack.encode(new)
    return cell


def _cleaned(data: Any, clean: Clean) -> Any:
    match data:
        case str():
            new = clean(data)
            return data if new == data or data in _own_words() else new
        case dict():
            return {_cleaned(key, clean): _cleaned(value, clean) for key, value in data.items()}
        case list():
            return [_cleaned(item, clean) for item in data]
    return data


@cache
def _own_words() -> frozenset[str]:
    """The names of fields and kinds. A password may happen to be one, and a row without it would not open."""
    schemas = msgspec.json.schema_components(
        [Session, NewEvent, Episode, TaskOutcome, Note, Lesson, StopDetails]
    )
    return frozenset(re.findall(r'"([\w-]+)"', msgspec.json.encode(schemas).decode()))
