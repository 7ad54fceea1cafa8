"""Adding, changing and deleting entries. Text gets in only through `prepare`, which redacts it."""

import hashlib
import re
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

from msgspec import structs

from metaygn_daemon.memory.shapes import TEAM_TAG, Changes, Outcome, Record, Saved, parse_time
from metaygn_daemon.memory.store import backlog, cues, projects, reading, sessions
from metaygn_daemon.memory.store.connections import AMONG, listed
from metaygn_daemon.memory.text.chunks import Chunk, chunks_of
from metaygn_daemon.memory.text.entities import entities_of, short_name
from metaygn_daemon.model.errors import BadInputError, ConflictError
from metaygn_daemon.model.recall import TASK_SOURCE
from metaygn_daemon.model.text import one_line, without_escapes
from metaygn_daemon.privacy.redact import redact

_MARK = re.compile(r"\b(?:IMPORTANT|D[EÉ]CISION)\b")
_LONGEST_TITLE = 300


class Prepared(NamedTuple):
    """A record with all that is slow to work out, so that no write lock is held meanwhile."""

    record: Record
    redacted: bool
    digest: bytes
    marked: bool
    chunks: list[Chunk]
    entities: dict[str, str]


def clean_tags(tags: Iterable[str]) -> tuple[str, ...]:
    names = (one_line(name, 100).removeprefix("#").casefold() for tag in tags for name in tag.split(","))
    return tuple(sorted(set(filter(None, names))))


def prepare(record: Record) -> Prepared:
    given = [record.title, record.content, record.context, record.ticket, *record.tags]
    given = [without_escapes(text).replace("\r\n", "\n") for text in given]
    title, content, context, ticket, *tags = safe = [redact(text) for text in given]
    title, content, context = one_line(title, _LONGEST_TITLE), content.strip("\n"), context.strip()
    if not title or not content.strip():
        raise BadInputError("an entry needs both a title and some content.")
    # Only a person marks an entry for the team. One that is imported was marked before.
    if record.by_agent and not record.address:
        tags = [tag for tag in clean_tags(tags) if tag != TEAM_TAG]
    whole = "\n".join((title, content, context))
    record = structs.replace(
        record,
        title=title,
        content=content,
        context=context,
        ticket=one_line(ticket, 100),
        tags=clean_tags(tags),
    )
    return Prepared(
        record,
        redacted=safe != given,
        digest=hashlib.sha256(" ".join(whole.split()).encode()).digest(),
        # A prompt that says IMPORTANT is not asking to be kept for ever.
        marked=bool(_MARK.search(whole)) and not record.source.startswith(TASK_SOURCE),
        chunks=chunks_of(content, context),
        entities=entities_of(whole),
    )


def add(db: Connection, prepared: Prepared, now: float, *, force: bool = False) -> Saved:
    """A file ingested before is updated. A duplicate only lends its tags and links to the original.

    Only with `force` does a source undo a person's edit or deletion.
    """
    record = prepared.record
    if record.source and _stays_deleted(db, record, force=force):
        return Saved(0, "", "deleted", prepared.redacted)
    created_at = parse_time(record.created_at, "created_at") if record.created_at else now
    project = projects.ensure_project(db, record.project, record.repository)
    same = "SELECT id, edited, digest FROM entries WHERE project = ? AND {} = ?"
    outcome: Outcome
    same_file = db.execute(same.format("source"), (project, record.source)).fetchone()
    is_update = same_file and not record.address  # an old export must not undo a later ingest
    if is_update and same_file["edited"] and not force:
        entry, outcome = same_file["id"], "edited"
    elif is_update:
        entry, outcome = same_file["id"], "updated"
        db.execute(
            "UPDATE entries SET source_digest = ?, edited = 0 WHERE id = ?", (record.source_digest, entry)
        )
        if same_file["digest"] != prepared.digest and not record.source.startswith(TASK_SOURCE):
            backlog.queue_scrub(db)
        _set_text(db, entry, prepared, now)
    elif row := same_file or db.execute(same.format("digest"), (project, prepared.digest)).fetchone():
        entry, outcome = row["id"], "duplicate"
    else:
        entry, outcome = _insert(db, project, prepared, created_at), "added"
        # What comes from a file is new here, however old it is.
        _set_text(db, entry, prepared, now if record.source or record.address else min(now, created_at))
    _add_tags(db, entry, record.tags)
    link(db, entry, record.links)
    return Saved(entry, reading.summaries(db, [entry])[entry].address, outcome, prepared.redacted)


def edit(db: Connection, entry: int, changes: Changes, now: float) -> None:
    current = reading.full_entry(db, entry)
    if changes.version not in (None, current.version):
        raise ConflictError("the entry has changed since it was read. Read it again, then repeat the edit.")
    values = {
        name: getattr(current, name) if value is None else value
        for name, value in structs.asdict(changes).items()
        if name != "version"
    }
    prepared = prepare(Record(**values, source=current.source or ""))
    record = prepared.record
    db.execute(
        "UPDATE entries SET type = ?, kind = ?, confidence = ? WHERE id = ?",
        (record.type, record.kind, record.confidence, entry),
    )
    changed = "UPDATE entries SET edited = 1 WHERE id = ? AND digest != ?"
    if db.execute(changed, (entry, prepared.digest)).rowcount or set(current.tags) - set(record.tags):
        backlog.queue_scrub(db)
    _set_text(db, entry, prepared, now)
    db.execute("DELETE FROM tags WHERE entry = ?", (entry,))
    db.execute("DELETE FROM links WHERE entry = ?1 OR other = ?1", (entry,))
    _add_tags(db, entry, record.tags)
    link(db, entry, record.links)


def redact_again(db: Connection, entry: int) -> None:
    """By today's rules. It is no edit, so the entry keeps its age and goes on following its source."""
    current = reading.full_entry(db, entry)
    texts = {name: getattr(current, name) for name in ("title", "content", "context", "tags")}
    prepared = prepare(Record(**texts, source=current.source or ""))
    touched_at = db.execute("SELECT touched_at FROM entries WHERE id = ?", (entry,)).fetchone()[0]
    _set_text(db, entry, prepared, touched_at)
    db.execute("DELETE FROM tags WHERE entry = ?", (entry,))
    _add_tags(db, entry, prepared.record.tags)


def note_transcripts_read(db: Connection, digests: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO read_transcripts VALUES (?)", [(digest,) for digest in digests])


def link(db: Connection, entry: int, others: Iterable[int]) -> None:
    for other in set(others) - {entry}:
        if not db.execute("SELECT 1 FROM entries WHERE id = ?", (other,)).fetchone():
            raise BadInputError(f"there is no entry {other} to link to. Use an id from a search.")
        db.execute("INSERT OR IGNORE INTO links VALUES (?1, ?2), (?2, ?1)", (entry, other))


def delete(db: Connection, entries: Iterable[int]) -> int:
    """Sessions and projects go with their last entry."""
    gone = db.execute(f"DELETE FROM entries WHERE id {AMONG} RETURNING source", (listed(entries),)).fetchall()
    digests = [(_source_digest(source),) for (source,) in gone if source]
    db.executemany("INSERT OR IGNORE INTO deleted_sources VALUES (?)", digests)
    if gone:
        backlog.queue_scrub(db)
    db.execute("DELETE FROM sessions WHERE NOT EXISTS (SELECT 1 FROM entries WHERE session = sessions.id)")
    db.execute("DELETE FROM projects WHERE NOT EXISTS (SELECT 1 FROM entries WHERE project = projects.id)")
    return len(gone)


def _stays_deleted(db: Connection, record: Record, *, force: bool) -> bool:
    digest = (_source_digest(record.source),)
    if force or record.address:  # an import asks for that very entry
        db.execute("DELETE FROM deleted_sources WHERE digest = ?", digest)
    return db.execute("SELECT 1 FROM deleted_sources WHERE digest = ?", digest).fetchone() is not None


def _source_digest(source: str) -> bytes:
    return hashlib.sha256(source.encode()).digest()


def _insert(db: Connection, project: int, prepared: Prepared, created_at: float) -> int:
    record = prepared.record
    place = sessions.take_place(db, project, record, created_at)
    source = (record.source or None, record.source_digest)
    about = (record.type, record.kind, record.confidence, record.by_agent or bool(record.session_id))
    row = db.execute(
        "INSERT INTO entries (project, session, number, type, kind, confidence, by_agent, source, "
        "source_digest, reads, created_at, touched_at, title, digest, marked) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, '', '', 0) RETURNING id",
        (project, *place, *about, *source, record.reads, created_at),
    ).fetchone()
    return int(row["id"])


def _set_text(db: Connection, entry: int, prepared: Prepared, touched_at: float) -> None:
    record = prepared.record
    before = db.execute("SELECT title FROM entries WHERE id = ?", (entry,)).fetchone()["title"]
    unchanged = before == record.title and reading.texts(db, entry) == (record.content, record.context)
    db.execute(
        "UPDATE entries SET title = ?, digest = ?, marked = ?, touched_at = ?, archived_at = NULL "
        "WHERE id = ?",
        (record.title, prepared.digest, prepared.marked, touched_at, entry),
    )
    db.execute("REPLACE INTO texts VALUES (?, ?, ?)", (entry, record.content, record.context))
    backlog.queue(db, entry, "words")
    cues.refresh(db, entry)
    if unchanged:
        return
    db.execute("DELETE FROM chunks WHERE entry = ?", (entry,))
    db.executemany(
        "INSERT INTO chunks (entry, number, start, stop, heading) VALUES (?, ?, ?, ?, ?)",
        [(entry, number, *chunk) for number, chunk in enumerate(prepared.chunks, 1)],
    )
    db.execute("DELETE FROM entities WHERE entry = ?", (entry,))
    db.executemany(
        "INSERT OR IGNORE INTO entities VALUES (?, ?, ?, ?)",
        [(entry, name, short_name(name, kind), kind) for name, kind in prepared.entities.items()],
    )
    backlog.queue(db, entry, "vectors")


def _add_tags(db: Connection, entry: int, tags: Iterable[str]) -> None:
    if (
        db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", [(entry, tag) for tag in tags]).rowcount
        > 0
    ):
        backlog.queue(db, entry, "words")
