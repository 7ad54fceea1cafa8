"""Reading entries. Nothing here counts as an access."""

import math
import zlib
from collections.abc import Iterable
from datetime import date
from sqlite3 import Connection, Row
from typing import NamedTuple

import orjson
from msgspec import structs

from metaygn_daemon.memory.shapes import REFERENCE, Entry, Summary, day_of, iso_time
from metaygn_daemon.memory.store.connections import AMONG, listed
from metaygn_daemon.memory.text.chunks import Chunk, body_of
from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.model.text import quote

_SUMMARIES = f"""
SELECT e.*, s.label, p.key,
    (SELECT json_group_array(tag) FROM tags WHERE entry = e.id) AS tags,
    (SELECT json_group_array(other) FROM links WHERE entry = e.id) AS links
FROM entries e JOIN sessions s ON s.id = e.session JOIN projects p ON p.id = e.project WHERE e.id {AMONG}
"""
# Five reads, or three links, take an entry about two thirds of the way to 1.
_READS_TO_CONSOLIDATE, _LINKS_TO_CONSOLIDATE = 5, 3


class Document(NamedTuple):
    """An entry as the indexes see it."""

    id: int
    project: int
    title: str
    day: date
    tags: list[str]
    content: str
    context: str
    chunks: list[Chunk]

    @property
    def body(self) -> str:
        return body_of(self.content, self.context)


def locate(db: Connection, reference: str) -> tuple[int, int | None]:
    """The entry that an id or an address names, and the chunk if it names one."""
    if parts := REFERENCE.fullmatch(reference):
        addressed = "number = :number AND session = (SELECT id FROM sessions WHERE label = :label)"
        query = f"SELECT id FROM entries WHERE {addressed if parts['label'] else 'id = :number'}"
        if row := db.execute(query, parts.groupdict()).fetchone():
            return row["id"], int(parts["chunk"]) if parts["chunk"] else None
    raise NotFoundError(f"there is no entry {quote(reference)}. Use an id or an address from a search.")


def summaries(db: Connection, ids: Iterable[int]) -> dict[int, Summary]:
    """In the order asked for, without those that are gone."""
    ids = list(ids)
    found = {row["id"]: _summary(row) for row in db.execute(_SUMMARIES, (listed(ids),))}
    return {entry: found[entry] for entry in ids if entry in found}


def full_entry(db: Connection, entry: int) -> Entry:
    content, context = texts(db, entry)
    session = db.execute(
        "SELECT s.*, e.by_agent FROM sessions s JOIN entries e ON e.session = s.id WHERE e.id = ?", (entry,)
    ).fetchone()
    entities: dict[str, list[str]] = {}
    for kind, name in db.execute("SELECT kind, name FROM entities WHERE entry = ?", (entry,)):
        entities.setdefault(kind, []).append(name)
    return Entry(
        **structs.asdict(summaries(db, [entry])[entry]),
        content=content,
        context=context,
        session_id=session["agent_session"],
        by_agent=bool(session["by_agent"]),
        ticket=session["ticket"],
        domain=session["domain"],
        entities=entities,
        chunks=db.execute("SELECT count(*) FROM chunks WHERE entry = ?", (entry,)).fetchone()[0],
    )


def document(db: Connection, entry: int) -> Document | None:
    row = db.execute("SELECT project, title, created_at FROM entries WHERE id = ?", (entry,)).fetchone()
    if row is None:
        return None
    tags = [tag for (tag,) in db.execute("SELECT tag FROM tags WHERE entry = ?", (entry,))]
    spans = db.execute("SELECT start, stop, heading FROM chunks WHERE entry = ? ORDER BY start", (entry,))
    chunks = [Chunk(*span) for span in spans]
    return Document(
        entry, row["project"], row["title"], day_of(row["created_at"]), tags, *texts(db, entry), chunks
    )


def texts(db: Connection, entry: int) -> tuple[str, str]:
    """The content and the context."""
    content, context = db.execute("SELECT content, context FROM texts WHERE entry = ?", (entry,)).fetchone()
    if isinstance(content, bytes):
        return zlib.decompress(content).decode(), zlib.decompress(context).decode()
    return content, context


def numbered_chunk(db: Connection, entry: int, number: int) -> Chunk:
    query = "SELECT start, stop, heading FROM chunks WHERE entry = ? AND number = ?"
    if (row := db.execute(query, (entry, number)).fetchone()) is None:
        raise NotFoundError(f"entry {entry} has no chunk {number}. Search again for a current address.")
    return Chunk(*row)


def chunk_at(db: Connection, entry: int, offset: int) -> tuple[int, Chunk]:
    """The chunk that holds an offset, with its number. A heading belongs to the chunk under it."""
    columns = "SELECT number, start, stop, heading FROM chunks WHERE entry = ?"
    row = db.execute(f"{columns} AND start <= ? ORDER BY start DESC LIMIT 1", (entry, offset)).fetchone()
    if row is None or row["stop"] < offset:
        row = db.execute(f"{columns} AND start > ? ORDER BY start LIMIT 1", (entry, offset)).fetchone() or row
    return row["number"], Chunk(*row[1:])


def identity(db: Connection) -> str:
    return str(db.execute("SELECT identity FROM facts").fetchone()[0])


def count(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM entries").fetchone()[0])


def totals(db: Connection) -> dict[str, object]:
    row = db.execute(
        "SELECT count(*) AS documents, count(archived_at) AS archived, count(DISTINCT session) AS sessions, "
        "(SELECT count(*) FROM suggestions WHERE status = 'pending') AS suggestions FROM entries"
    ).fetchone()
    projects = db.execute(
        "SELECT key, count(*) FROM entries JOIN projects p ON p.id = project GROUP BY project"
    )
    return {**row, "projects": dict(projects.fetchall())}


def sources(db: Connection, project: int | None) -> dict[str, str]:
    """Each ingested file with the digest that it had then."""
    query = "SELECT source, source_digest FROM entries WHERE project = ? AND source GLOB '/*'"
    return dict(db.execute(query, (project,)).fetchall())


def transcripts_read(db: Connection) -> list[str]:
    return [digest for (digest,) in db.execute("SELECT digest FROM read_transcripts")]


def _summary(row: Row) -> Summary:
    links = orjson.loads(row["links"])
    use = row["reads"] / _READS_TO_CONSOLIDATE + len(links) / _LINKS_TO_CONSOLIDATE
    return Summary(
        id=row["id"],
        title=row["title"],
        address=f"@{row['label']}:{row['number']}",
        project=row["key"],
        type=row["type"],
        kind=row["kind"],
        confidence=row["confidence"],
        tags=orjson.loads(row["tags"]),
        zone="active" if row["archived_at"] is None else "archived",
        created_at=iso_time(row["created_at"]),
        source=row["source"],
        reads=row["reads"],
        links=links,
        consolidation=round(1 - math.exp(-use), 3),
    )
