"""Links worth making and episodes worth generalising, each waiting for somebody's decision."""

from collections import defaultdict
from collections.abc import Collection
from sqlite3 import Connection
from statistics import mean
from typing import Annotated, Literal

from msgspec import Meta, Struct

from metaygn_daemon.memory.shapes import Id, Name, Record, Status, Text
from metaygn_daemon.memory.store import reading, writing
from metaygn_daemon.memory.store.projects import find_project
from metaygn_daemon.model.errors import BadInputError, NotFoundError

SuggestionKind = Literal["link", "generalise"]

_SMALLEST_GROUP = 3
_ALIKE_ENOUGH_TO_GROUP = 0.4
# Link suggestions double as a record of which entries are alike, so grouping needs no search of its own.
_SIMILAR_EPISODES = """
WITH ungrouped AS (
    SELECT id FROM entries WHERE kind = 'episodic' AND id NOT IN (
        SELECT entry FROM suggested_entries JOIN suggestions s ON s.id = suggestion
        WHERE s.kind = 'generalise'
    )
)
SELECT a.entry, b.entry, score FROM suggestions s
JOIN suggested_entries a ON a.suggestion = s.id
JOIN suggested_entries b ON b.suggestion = s.id AND b.entry != a.entry
WHERE s.kind = 'link' AND status != 'rejected' AND score >= ?
    AND +a.entry IN ungrouped AND +b.entry IN ungrouped
"""


class Member(Struct):
    id: int
    title: str


class Suggestion(Struct):
    id: int
    kind: SuggestionKind
    score: float
    status: Status
    entries: list[Member]


class Wanted(Struct):
    project: Name = ""
    entry: Id | None = None
    status: Status = "pending"
    limit: Annotated[int, Meta(ge=1, le=1000)] = 20


class Decision(Struct, forbid_unknown_fields=True):
    status: Literal["accepted", "rejected"]
    title: Name = ""
    content: Text = ""
    by_agent: bool = False


def suggest_link(db: Connection, entry: int, other: int, score: float) -> None:
    """Unless the two are linked already, were suggested before, or are not both there any more."""
    known = db.execute(
        "SELECT 1 FROM links WHERE entry = ?1 AND other = ?2 UNION ALL "
        "SELECT 1 FROM suggested_entries a JOIN suggested_entries b USING (suggestion) "
        "WHERE a.entry = ?1 AND b.entry = ?2",
        (entry, other),
    )
    if not known.fetchone() and len(reading.summaries(db, (entry, other))) == 2:
        _insert(db, "link", (entry, other), score)


def suggest_groups(db: Connection) -> None:
    """A group is one episode and those like it. Chains of likeness would drift off the subject."""
    alike: defaultdict[int, dict[int, float]] = defaultdict(dict)
    for entry, other, score in db.execute(_SIMILAR_EPISODES, (_ALIKE_ENOUGH_TO_GROUP,)).fetchall():
        alike[entry][other] = score
    grouped: set[int] = set()
    for centre in sorted(alike, key=lambda entry: -sum(alike[entry].values())):
        others = {other: score for other, score in alike[centre].items() if other not in grouped}
        if centre not in grouped and len(others) + 1 >= _SMALLEST_GROUP:
            _insert(db, "generalise", (centre, *others), mean(others.values()))
            grouped |= {centre, *others}


def find(db: Connection, wanted: Wanted) -> list[Suggestion]:
    """Groups first, then the closest."""
    project = (find_project(db, wanted.project) or -1) if wanted.project else None
    rows = db.execute(
        "SELECT id, kind, score, status FROM suggestions WHERE status = ?1 AND (?2 IS NULL OR project = ?2) "
        "AND (?3 IS NULL OR id IN (SELECT suggestion FROM suggested_entries WHERE entry = ?3)) "
        "ORDER BY kind, score DESC, id LIMIT ?4",
        (wanted.status, project, wanted.entry, wanted.limit),
    ).fetchall()
    return [
        Suggestion(row["id"], row["kind"], row["score"], row["status"], _members(db, row["id"]))
        for row in rows
    ]


def decide(db: Connection, suggestion: int, decision: Decision, now: float) -> int | None:
    """Accepting a group adds the entry that generalises it, and returns its id."""
    row = db.execute(
        "SELECT kind, status, key FROM suggestions s JOIN projects p ON p.id = s.project WHERE s.id = ?",
        (suggestion,),
    ).fetchone()
    if row is None:
        raise NotFoundError(f"there is no suggestion {suggestion}. List the suggestions for their ids.")
    if row["status"] == "accepted" != decision.status:
        raise BadInputError(f"suggestion {suggestion} was accepted already. Edit the entries to undo it.")
    db.execute("UPDATE suggestions SET status = ? WHERE id = ?", (decision.status, suggestion))
    members = tuple(member.id for member in _members(db, suggestion))
    if decision.status == "rejected":
        return None
    if row["kind"] == "link":
        writing.link(db, members[0], members[1:])
        return None
    if not (decision.title.strip() and decision.content.strip()):
        raise BadInputError("to accept a group, give the title and the content of what its episodes teach.")
    pattern = Record(
        title=decision.title,
        content=decision.content,
        type="pattern",
        kind="semantic",
        links=members,
        project=row["key"],
        by_agent=decision.by_agent,
    )
    return writing.add(db, writing.prepare(pattern), now).id


def _insert(db: Connection, kind: SuggestionKind, entries: Collection[int], score: float) -> None:
    row = db.execute(
        "INSERT INTO suggestions (project, kind, score) "
        "SELECT project, ?, ? FROM entries WHERE id = ? RETURNING id",
        (kind, round(score, 2), min(entries)),
    ).fetchone()
    db.executemany("INSERT INTO suggested_entries VALUES (?, ?)", [(row["id"], entry) for entry in entries])


def _members(db: Connection, suggestion: int) -> list[Member]:
    query = (
        "SELECT id, title FROM suggested_entries JOIN entries ON id = entry WHERE suggestion = ? ORDER BY id"
    )
    return [Member(*row) for row in db.execute(query, (suggestion,))]
