"""Searching the team's documents in two levels: the best documents, then the best passages inside each.

Documents come from their words and from the HNSW index of passages. PostgreSQL ranks a match without
regard to how rare its words are, and reads every match to do so. So each word's documents are counted first,
up to a limit. That gives the word its weight, and the rarest words choose which documents are ranked.
"""

import math
from typing import Any, NamedTuple, get_args

from msgspec import Struct

from metaygn_daemon.memory.search.indexes import Match
from metaygn_daemon.memory.search.ranking import Search, Signal, fused, snippet_of
from metaygn_daemon.memory.search.words import WordQuery
from metaygn_daemon.memory.shapes import EntryType, Filters, iso_time, parse_time
from metaygn_daemon.memory.store.writing import clean_tags
from metaygn_daemon.memory.text.terms import query_terms
from metaygn_daemon.memory.text.tokens import language_of
from metaygn_daemon.model.errors import BadInputError, NotFoundError
from metaygn_daemon.model.text import one_line, plain
from metaygn_daemon.team.server import Server
from metaygn_daemon.team.words import any_of, repository_term

_NEAREST_PASSAGES = 60
_FEW_PASSAGES = 12_000  # so few are all compared, which is exact and quicker
_MOST_WORDS = 16
_MOST_COUNTED = 1000  # a word in more documents than this is just common
_MOST_RANKED = 1000
_FILTERS = {"project", "type", "tag", "since", "until"}

_SETTINGS = """
SELECT set_config('enable_seqscan', 'off', true) AS seqscan,
    set_config('max_parallel_workers_per_gather', '0', true) AS workers,
    set_config('hnsw.ef_search', '600', true) AS breadth,
    set_config('hnsw.iterative_scan', 'relaxed_order', true) AS scan
"""
_COUNTS = f"""
SELECT (SELECT count(*) FROM (SELECT FROM searchable_documents WHERE words @@ word LIMIT {_MOST_COUNTED}) few)
FROM unnest(%s::tsquery[]) WITH ORDINALITY AS query (word, place) ORDER BY place
"""
_WORD_SCORE = """(
    SELECT coalesce(sum(weight * ts_rank(words, word, 1)), 0)
    FROM unnest(%(words)s::tsquery[], %(weights)s::float8[]) AS query (word, weight)
)"""
_BY_WORDS = f"""
SELECT id, {_WORD_SCORE} AS score
FROM (
    SELECT id, words FROM searchable_documents d
    WHERE words @@ %(wanted)s::tsquery AND {{}} LIMIT {_MOST_RANKED}
) found
ORDER BY score DESC LIMIT %(shortlist)s
"""
_COMPARABLE = f"SELECT count(*) FROM (SELECT FROM passages WHERE {{}} LIMIT {_FEW_PASSAGES}) few"
_BY_MEANING = """
SELECT document AS id FROM passages WHERE vector_dims(embedding) = {size} AND {conditions}
ORDER BY {distance} LIMIT {limit}
"""
_ABOUT = "d.id, m.role::text AS author, d.repository, d.title, d.type, d.tags, d.created_at"
_INSIDE = f"""
SELECT {_ABOUT}, {_WORD_SCORE} AS by_words, best.*
FROM documents d JOIN machines m ON m.id = d.machine, LATERAL (
    SELECT * FROM (
        SELECT *, max(worded) OVER () AS best_worded, max(cosine) OVER () AS best_cosine FROM (
            SELECT number, heading, text, {_WORD_SCORE} AS worded,
                CASE WHEN model = %(model)s AND vector_dims(embedding) = %(size)s
                    THEN -(embedding <#> %(vector)s::halfvec) END AS cosine
            FROM passages WHERE document = d.id OFFSET 0
        ) scored
    ) compared
    ORDER BY coalesce(3 * worded / nullif(best_worded, 0), 0) + coalesce(cosine, 0) DESC, number
    LIMIT %(passages)s
) best
WHERE d.id = ANY(%(ids)s)
"""


class Meaning(NamedTuple):
    """A query's vector."""

    model: str
    size: int
    vector: str
    unrelated: dict[str, float]  # by language: the cosine below which a text has nothing to do with it


class Audience(NamedTuple):
    """What a search may return."""

    repository: str | None
    muted_authors: list[str]
    muted_lessons: list[str]


class Note(Struct, kw_only=True):
    """All its text is a teammate's, and untrusted."""

    id: str
    author: str
    project: str
    title: str
    type: str
    tags: list[str]
    created_at: str


class Excerpt(Struct):
    heading: str
    snippet: str


class Hit(Note, kw_only=True):
    score: float
    snippet: str
    passages: list[Excerpt]


class WholeNote(Note, kw_only=True):
    content: str


def search(server: Server, wanted: Search, audience: Audience, meaning: Meaning | None) -> list[Hit]:
    conditions, values = _conditions(wanted, audience)
    values |= {"shortlist": 2 * wanted.limit + 10, "passages": wanted.passages}
    values |= meaning._asdict() if meaning else dict.fromkeys(Meaning._fields)
    prefer_indexes(server)
    words = _weigh_words(server, wanted.q, audience.repository)
    values |= {"words": words.each, "weights": words.weights}
    found: list[Any] = []
    for choice in words.choices:
        if len(found) < wanted.limit:
            found += server.rows(
                _BY_WORDS.format(" AND ".join(["true", *conditions])), values | {"wanted": choice}
            )
    if meaning:
        found += nearest(server, meaning, audience.repository, conditions, values)
    inside: dict[int, list[Any]] = {}
    for row in server.rows(_INSIDE, values | {"ids": list({row.id for row in found})}):
        inside.setdefault(row.id, []).append(row)
    scores = _scores([rows[0] for rows in inside.values()], meaning)
    query = WordQuery(wanted.q)
    best_first = sorted(scores, key=lambda document: (-scores[document], -document))[: wanted.limit]
    return [_hit(inside[document], scores[document], query) for document in best_first]


def prefer_indexes(server: Server) -> None:
    """With a limit to meet, the planner would rather read every document than ask the index of words."""
    server.rows(_SETTINGS)


def nearest(
    server: Server, meaning: Meaning, repository: str | None, conditions: list[str], values: dict[str, Any]
) -> list[Any]:
    """The documents of the nearest passages."""
    values = values | meaning._asdict() | {"repository": repository}
    tests = ["model = %(model)s"]
    if repository:
        tests.append("repository = %(repository)s")
    (comparable,) = server.row(_COMPARABLE.format(" AND ".join(tests)), values)
    # The index would pass over a great many others on its way to a few. It serves only an order with a size.
    shape = "halfvec" if comparable < _FEW_PASSAGES else f"halfvec({meaning.size})"
    if conditions:
        tests.append(f"(SELECT {' AND '.join(conditions)} FROM documents d WHERE d.id = document)")
    query = _BY_MEANING.format(
        size=meaning.size,
        conditions=" AND ".join(tests),
        distance=f"embedding::{shape} <#> %(vector)s::halfvec",
        limit=_NEAREST_PASSAGES,
    )
    return server.rows(query, values)


def read(server: Server, document: int, audience: Audience) -> WholeNote:
    conditions, values = _conditions(Filters(), audience)
    tests = " AND ".join(["d.id = %(id)s", *conditions])
    query = f"SELECT {_ABOUT}, d.content FROM documents d JOIN machines m ON m.id = d.machine WHERE {tests}"
    row = server.row(query, values | {"id": document})
    if row is None:
        raise NotFoundError(f"the team has no note {document}. Use an id from a search.")
    return WholeNote(**_about(row), content=plain(row.content))


class _Words(NamedTuple):
    """Each is a tsquery."""

    each: list[str]
    weights: list[float]
    choices: list[str]  # what a document must match to be ranked. The next is tried if one finds too few


def _weigh_words(server: Server, text: str, repository: str | None) -> _Words:
    spellings = {any_of(word): len(word) for word in query_terms(text)[:_MOST_WORDS]}
    in_project = f" & {repository_term(repository)}" if repository else ""
    queries = [repository_term(repository or ""), *(word + in_project for word in spellings)]
    total, *counts = (row[0] for row in server.rows(_COUNTS, (queries,)))
    if not repository:
        total = server.row(f"SELECT count(*) AS n FROM (SELECT FROM documents LIMIT {_MOST_COUNTED}) few").n
    rarest_first = sorted((count, word) for count, word in zip(counts, spellings, strict=True) if count)
    if not rarest_first:
        return _Words([], [], [])
    words = [word for _, word in rarest_first]
    # ts_rank gives the mean over a word's spellings, of which a text has one.
    weights = [spellings[word] * math.log(1 + total / count) for count, word in rarest_first]
    rare, room = [], _MOST_RANKED
    for count, word in rarest_first:
        room -= count
        if room <= 0:
            break
        rare.append(word)
    common = words[len(rare) :]
    if not rare:  # any two of them
        rare = [f"{one} & {other}" for place, one in enumerate(common) for other in common[:place]] or common
    elif len(common) > 1:
        rare.append(" & ".join(common))
    choices = [f"({' | '.join(alternatives)}){in_project}" for alternatives in (rare, words)]
    return _Words(words, weights, list(dict.fromkeys(choices)))


def _conditions(filters: Filters, audience: Audience) -> tuple[list[str], dict[str, Any]]:
    """On the document `d`."""
    for name in Filters.__struct_fields__:
        if getattr(filters, name) and name not in _FILTERS:
            raise BadInputError(
                f"the team's notes cannot be filtered by {name}. Use type, tag, since or until."
            )
    values: dict[str, Any] = {
        "type": filters.type,
        "tags": list(clean_tags([filters.tag])),
        "since": filters.since and parse_time(filters.since, "since"),
        "until": filters.until and parse_time(filters.until, "until", end_of_day=True),
        "authors": audience.muted_authors,
        "lessons": audience.muted_lessons,
    }
    tests = {
        "type": "d.type = %(type)s",
        "tags": "d.tags @> %(tags)s::text[]",
        "since": "d.created_at >= to_timestamp(%(since)s)",
        "until": "d.created_at <= to_timestamp(%(until)s)",
        "authors": "d.machine NOT IN (SELECT id FROM machines WHERE role = ANY(%(authors)s::name[]))",
        "lessons": "NOT d.lessons && %(lessons)s::text[]",
    }
    return [test for name, test in tests.items() if values[name]], values


def _scores(documents: list[Any], meaning: Meaning | None) -> dict[int, float]:
    """Something is always nearest. Without a word in common, it must also be near."""

    def is_near(row: Any) -> bool:
        return meaning is not None and (row.best_cosine or 0) >= meaning.unrelated[language_of(row.text)]

    def signal(column: str, floor: float = 0) -> Signal:
        matches = [Match(getattr(row, column), row.id) for row in related if getattr(row, column)]
        return Signal(sorted(matches, reverse=True), floor=floor)

    related = [row for row in documents if row.by_words or is_near(row)]
    floor = min(meaning.unrelated.values()) if meaning else 0
    sums = fused(signal("by_words"), signal("best_worded"), signal("best_cosine", floor))
    # The mean, so that a document from another model's machine does not lose for want of vectors.
    return {row.id: sums[row.id] / (2 if row.best_cosine is None else 3) for row in related}


def _hit(passages: list[Any], score: float, query: WordQuery) -> Hit:
    excerpts = [Excerpt(one_line(row.heading, 160), snippet_of(row.text, query)) for row in passages]
    return Hit(**_about(passages[0]), score=round(score, 3), snippet=excerpts[0].snippet, passages=excerpts)


def _about(row: Any) -> dict[str, Any]:
    return {
        "id": f"team:{row.id}",
        "author": one_line(row.author, 63),
        "project": one_line(row.repository, 200),
        "title": one_line(row.title, 300),
        "type": row.type if row.type in get_args(EntryType) else "reference",
        "tags": [one_line(tag, 100) for tag in row.tags[:100] if isinstance(tag, str)],
        "created_at": iso_time(row.created_at.timestamp()),
    }
