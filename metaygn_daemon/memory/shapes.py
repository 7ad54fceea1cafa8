"""What goes into the memory and what comes out of it."""

import hashlib
import re
import urllib.parse
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Annotated, Literal

from msgspec import Meta, Struct

from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.text import quote

EntryType = Literal["bug", "pattern", "decision", "pitfall", "config", "reference", "snippet", "til"]
Kind = Literal["episodic", "semantic"]
Zone = Literal["active", "archived"]
# The last two were not stored, because a person has edited or deleted the entry of that source.
Outcome = Literal["added", "updated", "duplicate", "edited", "deleted"]
Status = Literal["pending", "accepted", "rejected"]

# An id, or a session's label and a number within it; then perhaps the number of a chunk.
REFERENCE = re.compile(r"(?:@(?P<label>[\w.-]+):)?(?P<number>[0-9]{1,15})(?:\.(?P<chunk>[0-9]{1,9}))?")
_TEAM_REFERENCE = re.compile(r"team:([0-9]{1,15})")

# In a project that is shared with a team, the first makes an entry leave and the second keeps it here.
TEAM_TAG, PRIVATE_TAG = "team", "private"

# With JSON's escapes, a text of this length still fits in a request.
LONGEST_TEXT = 8_000_000
_LONGEST_QUERY_BYTES = 2000
Id = Annotated[int, Meta(ge=1, lt=1 << 53)]
Confidence = Annotated[int, Meta(ge=1, le=5)]
Name = Annotated[str, Meta(max_length=4096)]
Text = Annotated[str, Meta(max_length=LONGEST_TEXT)]
Tags = Annotated[tuple[Annotated[str, Meta(max_length=100)], ...], Meta(max_length=100)]
Links = Annotated[tuple[Id, ...], Meta(max_length=10_000)]


class Draft(Struct, kw_only=True):
    title: Name
    content: Text
    context: Text = ""
    type: EntryType = "reference"
    kind: Kind = "episodic"
    confidence: Confidence = 3
    tags: Tags = ()
    links: Links = ()
    project: Name = ""
    session_id: Name = ""
    ticket: Name = ""
    domain: Name = ""
    created_at: Name = ""
    by_agent: bool = False  # implied by a `session_id`


class Record(Draft, kw_only=True):
    """An entry that comes from a file: one that is ingested, or an export."""

    source: Name = ""
    source_digest: Name = ""
    address: Name = ""
    reads: Annotated[int, Meta(ge=0, lt=1 << 31)] = 0
    repository: Name = ""  # of a project whose folder may be gone


class Changes(Struct, forbid_unknown_fields=True):
    title: Name | None = None
    content: Text | None = None
    context: Text | None = None
    type: EntryType | None = None
    kind: Kind | None = None
    confidence: Confidence | None = None
    tags: Tags | None = None
    links: Links | None = None
    version: Name | None = None  # as it was read. If the entry has changed since, nothing is saved


class Filters(Struct, kw_only=True):
    project: Name = ""
    session: Name = ""
    type: EntryType | None = None
    kind: Kind | None = None
    zone: Zone | None = None
    tag: Name = ""  # several, with commas between them, must all be there
    entity: Name = ""
    ticket: Name = ""
    domain: Name = ""
    since: Name = ""
    until: Name = ""


class Page(Filters, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=1000)] = 20
    cursor: Id | None = None


class Summary(Struct, kw_only=True):
    id: int
    title: str
    address: str
    project: str
    type: EntryType
    kind: Kind
    confidence: int
    tags: list[str]
    zone: Zone
    created_at: str
    source: str | None
    reads: int
    links: list[int]
    consolidation: float


class Entry(Summary, kw_only=True):
    content: str
    context: str
    session_id: str
    by_agent: bool
    ticket: str
    domain: str
    entities: dict[str, list[str]]
    chunks: int

    @property
    def version(self) -> str:
        editable = [getattr(self, name) for name in Changes.__struct_fields__ if name != "version"]
        return hashlib.sha256(repr(editable).encode()).hexdigest()[:16]


class Saved(Struct):
    id: int
    address: str
    outcome: Outcome
    redacted: bool


def entry_path(reference: str) -> str:
    """The route of an entry or a chunk."""
    reference = reference.strip().removeprefix("#")
    if not REFERENCE.fullmatch(reference):
        raise BadInputError(
            f"{quote(reference)} names no entry. Write 12, 12.3 or @SESSION:4, as a search gives."
        )
    return "/api/memory/" + urllib.parse.quote(reference, safe="@:")


def team_note_path(reference: str) -> str | None:
    """The route of a teammate's note, if that is what the reference names."""
    parts = _TEAM_REFERENCE.fullmatch(reference.strip())
    return f"/api/team/notes/{parts[1]}" if parts else None


def short_query(query: str) -> str:
    """The start of a pasted log says enough, and all of it would not fit in a URL."""
    return query.encode(errors="replace")[:_LONGEST_QUERY_BYTES].decode(errors="ignore")


def parse_time(text: str, name: str, *, end_of_day: bool = False) -> float:
    """ISO 8601. Without an offset it is local time."""
    text = text.strip()
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        if end_of_day and len(text) <= len("YYYY-MM-DD"):
            moment += timedelta(days=1, microseconds=-1)
        if 1 < moment.year < 9999:  # further out, some time zone has no such day
            return moment.timestamp()
    raise BadInputError(f"`{name}` cannot be {quote(text)}. Write it as 2026-03-31 or 2026-03-31T14:30:00Z.")


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")


def day_of(seconds: float) -> date:
    return date.fromtimestamp(seconds)
