"""Everything that can be asked of the memory. Each public method answers one route under /api/memory."""

import os
import time
from typing import Annotated, Any

from msgspec import Meta, Struct, structs

from metaygn_daemon.memory import notebook
from metaygn_daemon.memory.search import grep, ranking
from metaygn_daemon.memory.search.indexes import DamagedIndexError
from metaygn_daemon.memory.search.lexical import Lexical
from metaygn_daemon.memory.search.semantic import Semantic
from metaygn_daemon.memory.shapes import Changes, Draft, Entry, Filters, Id, Name, Page, Record, Saved
from metaygn_daemon.memory.store import backlog, projects, reading, retention, sessions, suggestions, writing
from metaygn_daemon.memory.store.connections import Connections
from metaygn_daemon.memory.store.filters import matching, scope_of
from metaygn_daemon.memory.store.suggestions import Decision, Wanted
from metaygn_daemon.memory.text.chunks import body_of
from metaygn_daemon.memory.upkeep import Upkeep
from metaygn_daemon.model.errors import BadInputError, NotFoundError
from metaygn_daemon.model.settings.memory import MemorySettings
from metaygn_daemon.model.text import quote
from metaygn_daemon.store import credentials
from metaygn_daemon.store.home import Home

Answer = dict[str, Any]

_EXPORT_PAGE_CHARACTERS = 1_000_000


class Reference(Struct):
    reference: Name
    peek: bool = False


class Numbered(Struct):
    id: Id


class InProject(Struct):
    project: Name = ""


class After(Filters):
    cursor: int = 0


class Records(Struct):
    entries: Annotated[list[Record], Meta(max_length=1000)]
    force: bool = False
    transcripts: list[Name] = []  # digests of those whose entries have now all been sent


class Forget(Struct, forbid_unknown_fields=True):
    project: Name = ""
    session: Name = ""


class RetentionRun(Struct, forbid_unknown_fields=True):
    project: Name = ""
    purge: bool = False


class Ticket(Struct, forbid_unknown_fields=True):
    ticket: Annotated[str, Meta(min_length=1, max_length=100)]
    closed: bool


class Operations:
    """A `query` is built from the URL and a `body` from the request's JSON, each as its annotation says."""

    def __init__(self, home: Home, settings: MemorySettings) -> None:
        self._settings = settings
        self._connections = Connections(home.memory_database)
        with self._connections.writing() as db:
            notebook.bring_up_to_date(db)
        self._lexical = Lexical(self._connections, home.data / "index" / "words")
        self._semantic = Semantic(self._connections, home.data / "index" / "vectors", settings)
        self._upkeep = Upkeep(self._connections, self._lexical, self._semantic, settings)
        self._jobs = (self._upkeep.background, self._semantic.background, self._lexical.background)
        self._upkeep.background.wake()

    @property
    def busy(self) -> bool:
        return any(job.busy for job in self._jobs)

    def close(self) -> None:
        for job in self._jobs:
            job.stop()
        self._lexical.close()

    def add(self, body: Draft) -> Answer:
        prepared = self._prepare(Record(**structs.asdict(body)))
        with self._connections.writing() as db:
            saved = writing.add(db, prepared, time.time())
            if saved.outcome == "added":
                backlog.queue(db, saved.id, "links")
        self._wake()
        self._semantic.await_notice()
        return structs.asdict(saved) | {"notice": self._semantic.notice}

    def add_batch(self, body: Records) -> dict[str, list[Saved]]:
        """All or none. It answers once they are searchable, so that an ingest cannot outrun the index."""
        prepared = [self._prepare(record) for record in body.entries]
        with self._connections.writing() as db:
            saved = [writing.add(db, record, time.time(), force=body.force) for record in prepared]
            writing.note_transcripts_read(db, body.transcripts)
        self._lexical.catch_up()
        self._wake()
        return {"entries": saved}

    def read(self, query: Reference) -> Answer:
        """Unless it is a `peek`, this is an access: it consolidates the entry and restores it."""
        with self._connections.writing() as db:
            entry, number = reading.locate(db, query.reference)
            chunk = None if number is None else reading.numbered_chunk(db, entry, number)
            if not query.peek:
                retention.note_read(db, entry, time.time())
            found = reading.full_entry(db, entry)
            linked = [{"id": s.id, "title": s.title} for s in reading.summaries(db, found.links).values()]
        if chunk is None:
            return structs.asdict(found) | {"version": found.version, "linked": linked}
        text = body_of(found.content, found.context)[chunk.start : chunk.end]
        return structs.asdict(found) | {
            "content": text,
            "context": "",
            "chunk": number,
            "heading": chunk.heading,
        }

    def edit(self, query: Reference, body: Changes) -> Entry:
        entry = self._whole_entry(query)
        credentials.learn(projects.key_of_entry(self._connections.current, entry))
        with self._connections.writing() as db:
            writing.edit(db, entry, body, time.time())
            edited = reading.full_entry(db, entry)
        self._connections.scrub()
        self._wake()
        self._lexical.await_scrub()
        return edited

    def delete(self, query: Reference) -> Answer:
        return self._delete([self._whole_entry(query)])

    def forget(self, body: Forget) -> Answer:
        if not (body.project.strip() or body.session.strip("@")):
            raise BadInputError("say what to forget: a project, a session or both.")
        filters = Filters(project=body.project, session=body.session)
        return self._delete(matching(self._connections.current, filters))

    def entries(self, query: Page) -> Answer:
        with self._connections.reading() as db:
            ids = matching(db, query, before=query.cursor, limit=query.limit + 1)
            page = list(reading.summaries(db, ids[: query.limit]).values())
        return {"entries": page, "next": page[-1].id if len(ids) > query.limit else None}

    def export(self, query: After) -> Answer:
        """Whole entries, the oldest first."""
        page, size = [], 0
        with self._connections.reading() as db:
            for entry in (entry for entry in reversed(matching(db, query)) if entry > query.cursor):
                page.append(found := reading.full_entry(db, entry))
                if (size := size + len(found.content) + len(found.context)) > _EXPORT_PAGE_CHARACTERS:
                    return {"entries": page, "next": entry}
        return {"entries": page, "next": None}

    def search(self, query: ranking.Search) -> Answer:
        if not query.q.strip():
            raise BadInputError("there is nothing to search for. Give a few words.")
        self._settle_model()
        try:
            return self._search(query)
        except DamagedIndexError:
            self._lexical.rebuild()
            return self._search(query)

    def grep(self, query: grep.Grep) -> grep.Outcome:
        return grep.grep(self._connections, query)

    def sessions(self, query: Page) -> Answer:
        return {"sessions": sessions.list_sessions(self._connections.current, query)}

    def sources(self, query: InProject) -> Answer:
        db = self._connections.current
        files = reading.sources(db, projects.find_project(db, query.project))
        return {"sources": files, "transcripts": [] if query.project else reading.transcripts_read(db)}

    def stats(self) -> Answer:
        self._settle_model()
        jobs: list[backlog.Job] = (
            ["words", "links", "vectors"] if self._semantic.expected else ["words", "links"]
        )
        with self._connections.reading() as db:
            totals = reading.totals(db) | {"pending": backlog.size(db, *jobs)}
        return totals | self._mode() | {"model": self._settings.model, "worker_pid": os.getpid()}

    def suggestions(self, query: Wanted) -> Answer:
        if query.entry:
            self._upkeep.suggest_links(query.entry)
        with self._connections.reading() as db:
            found = suggestions.find(db, query)
        return {"suggestions": found}

    def decide(self, query: Numbered, body: Decision) -> Answer:
        with self._connections.writing() as db:
            added = suggestions.decide(db, query.id, body, time.time())
        self._wake()
        return {"id": query.id, "status": body.status, "entry": added}

    def preview_retention(self, query: InProject) -> retention.Plan:
        return retention.plan(
            self._connections.current, self._settings, time.time(), self._project(query.project)
        )

    def run_retention(self, body: RetentionRun) -> retention.Plan:
        purge = body.purge or self._settings.auto_purge
        return self._upkeep.apply_retention(purge=purge, project=self._project(body.project))

    def tidy(self) -> Answer:
        """For the daemon, when retention is due."""
        self._upkeep.background.wake()
        return {}

    def restore(self, query: Reference) -> Answer:
        with self._connections.writing() as db:
            retention.restore(db, entry := reading.locate(db, query.reference)[0], time.time())
        return {"id": entry, "zone": "active"}

    def set_ticket(self, body: Ticket) -> Answer:
        with self._connections.writing() as db:
            if not (entries := retention.set_ticket(db, body.ticket, closed=body.closed)):
                raise NotFoundError(
                    f"no session has the ticket {quote(body.ticket)}. List the sessions to see theirs."
                )
        return structs.asdict(body) | {"entries": entries}

    def reindex(self) -> Answer:
        self._lexical.rebuild()
        self._semantic.rebuild()
        return {"documents": reading.count(self._connections.current)}

    def _prepare(self, record: Record) -> writing.Prepared:
        # An import keeps whatever domain it had where it came from.
        if record.domain and not record.address and record.domain not in self._settings.domains:
            known = ", ".join(self._settings.domains)
            raise BadInputError(
                f"{quote(record.domain)} is no domain. Use one of {known}, or add it to `memory.domains`."
            )
        credentials.learn(record.project)
        return writing.prepare(record)

    def _whole_entry(self, query: Reference) -> int:
        entry, chunk = reading.locate(self._connections.current, query.reference)
        if chunk is not None:
            raise BadInputError(
                f"that address is one chunk of entry {entry}. Give the entry's id to change it all."
            )
        return entry

    def _project(self, name: str) -> int | None:
        return scope_of(self._connections.current, Filters(project=name)).project

    def _delete(self, entries: list[int]) -> Answer:
        with self._connections.writing() as db:
            deleted = writing.delete(db, entries)
        if deleted:
            self._connections.scrub()
            self._wake()
            if not self._lexical.await_scrub():
                notice = "The memory's word index is being rebuilt, and has the deleted words until then."
                return {"deleted": deleted, "notice": notice}
        return {"deleted": deleted}

    def _search(self, query: ranking.Search) -> Answer:
        current = self._lexical.catch_up()
        with self._connections.reading() as db:
            hits = ranking.search(db, self._lexical.index, self._semantic, query)
        behind = {} if current else {"notice": "The index is still being built, so results may be missing."}
        return {"results": hits} | self._mode() | behind

    def _settle_model(self) -> None:
        """An empty memory is not worth loading a model for, let alone downloading one."""
        db = self._connections.current
        if not self._semantic.in_use and reading.count(db):
            self._semantic.await_model()
        # The daemon files its own notes, and tells nobody.
        if backlog.last_turn(db, "words"):
            self._lexical.background.wake()
        if self._semantic.in_use and backlog.last_turn(db, "vectors"):
            self._semantic.background.wake()

    def _mode(self) -> Answer:
        return {"semantic": self._semantic.in_use, "notice": self._semantic.notice}

    def _wake(self) -> None:
        for job in self._jobs:
            job.wake()
