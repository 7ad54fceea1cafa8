"""Two-level search: the best documents, then the best passages inside each."""

import re
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from sqlite3 import Connection
from statistics import fmean
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct, structs

from metaygn_daemon.memory.search.indexes import DEPTH, Match
from metaygn_daemon.memory.search.semantic import Semantic
from metaygn_daemon.memory.search.words import WordIndex, WordQuery
from metaygn_daemon.memory.shapes import Filters, Summary
from metaygn_daemon.memory.store import reading
from metaygn_daemon.memory.store.filters import SearchScope, passing, scope_of
from metaygn_daemon.memory.text.chunks import body_of
from metaygn_daemon.memory.text.terms import terms
from metaygn_daemon.memory.text.tokens import language_of
from metaygn_daemon.model.text import one_line

# Small, so that they settle a close call and never bury a better match.
_CONSOLIDATION_BOOST, _LINK_BOOST = 0.08, 0.04
_LEADERS = 3
# A filter that lets this many entries through is slow to hand to the indexes, so it sifts their matches.
_BROAD_FILTER = 2000
_NAMED_ARTICLE_WEIGHT = 4
_SNIPPET_LENGTH = 160
_ENOUGH_TO_TELL_LANGUAGE = 600
_SENTENCE_END = re.compile(r"\s(?:(?<=\n)|(?<=[.!?].)(?<!\b\w\..))")
# Embedding the query is about half of a search, and leaves Python free meanwhile.
_BESIDE_THE_MODEL = ThreadPoolExecutor(2, "words")


class Search(Filters, kw_only=True):
    q: str
    limit: Annotated[int, Meta(ge=1, le=100)] = 10
    passages: Annotated[int, Meta(ge=1, le=50)] = 3


class Excerpt(Struct):
    address: str
    heading: str
    snippet: str


class Hit(Summary, kw_only=True):
    score: float
    snippet: str
    heading: str
    passages: list[Excerpt]


class Signal(NamedTuple):
    """One way of scoring. `floor` is about what a text gets that has nothing to do with the query."""

    matches: list[Match]
    weight: float = 1
    floor: float = 0

    def by_entry(self) -> dict[int, float]:
        """Each entry's best match, measured from the least that an entry left out could have had."""
        if not self.matches:
            return {}
        lowest, highest = self.matches[-1].score, self.matches[0].score
        floor = lowest if len(self.matches) >= DEPTH and lowest < highest else min(lowest, self.floor)
        return {match.entry: match.score - floor for match in reversed(self.matches)}


class _Ranking(NamedTuple):
    scores: dict[int, float]
    related: list[Match]
    wordless: dict[int, float]  # the cosine of each entry that shares no word with the query


def search(db: Connection, words: WordIndex, semantic: Semantic, wanted: Search) -> list[Hit]:
    query, shortlist = WordQuery(wanted.q), 2 * wanted.limit + 10
    rank = partial(_rank, words, semantic, wanted.q, query)
    scope = scope_of(db, wanted, most=_BROAD_FILTER)
    if scope.entries is None or len(scope.entries) < _BROAD_FILTER:
        scores, related, wordless = rank(scope)
    else:
        scores, related, wordless = rank(SearchScope(scope.project))
        scores = {entry: scores[entry] for entry in passing(db, wanted, scores)}
        if len(scores) < shortlist:  # what the filter leaves out has crowded out the rest
            scores, related, wordless = rank(scope_of(db, wanted))
    best_first = sorted(scores, key=lambda entry: (-scores[entry], -entry))[:shortlist]
    far = {
        entry for entry in best_first if entry in wordless and _is_far(db, semantic, entry, wordless[entry])
    }
    found = reading.summaries(db, [entry for entry in best_first if entry not in far])
    leaders = set(list(found)[:_LEADERS])
    for entry, summary in found.items():
        linked = not leaders.isdisjoint(summary.links)
        scores[entry] *= 1 + _CONSOLIDATION_BOOST * summary.consolidation + _LINK_BOOST * linked
    hits = []
    for entry in sorted(found, key=lambda entry: -scores[entry])[: wanted.limit]:
        inside = words.passages(query, entry, 8 * wanted.passages), [m for m in related if m.entry == entry]
        excerpts = _excerpts(db, found[entry], _best_first(*inside), query, wanted.passages)
        best, score = excerpts[0], round(scores[entry], 3)
        about = structs.asdict(found[entry])
        hits.append(Hit(**about, score=score, snippet=best.snippet, heading=best.heading, passages=excerpts))
    return hits


def _rank(words: WordIndex, semantic: Semantic, text: str, query: WordQuery, scope: SearchScope) -> _Ranking:
    by_words = _BESIDE_THE_MODEL.submit(words.search, query, scope)
    similar = semantic.nearest(text, scope, DEPTH)
    lexical = by_words.result()
    scores = fused(
        Signal(lexical.documents),
        Signal(lexical.paragraphs),
        Signal(lexical.windows),
        Signal(lexical.articles, _NAMED_ARTICLE_WEIGHT),
        Signal(similar, floor=semantic.unrelated),
    )
    # Something is always nearest. Without a word in common, it must also be near.
    related = [match for match in similar if match.score >= semantic.unrelated]
    worded = {match.entry for matches in lexical for match in matches}
    wordless = {match.entry: match.score for match in reversed(related) if match.entry not in worded}
    return _Ranking({entry: scores[entry] for entry in (*worded, *wordless)}, related, wordless)


def _is_far(db: Connection, semantic: Semantic, entry: int, cosine: float) -> bool:
    """How near is near depends on whether the model knows the entry's language."""
    if not db.execute("SELECT 1 FROM texts WHERE entry = ?", (entry,)).fetchone():
        return True
    content, _ = reading.texts(db, entry)
    return cosine < semantic.unrelated_in(language_of(content[:_ENOUGH_TO_TELL_LANGUAGE]))


def fused(*signals: Signal) -> dict[int, float]:
    """The sum of z-scores, shifted to start at 0. Rank fusion would forget how far ahead a match is."""
    columns = [signal.by_entry() for signal in signals]
    scores = dict.fromkeys(chain(*columns), 0.0)
    for signal, column in zip(signals, columns, strict=True):
        # One more zero stands for all that did not match, so that even a lone match has a spread.
        values = [*column.values(), *[0.0] * (len(scores) + 1 - len(column))]
        mean = fmean(values)
        spread = fmean([(value - mean) ** 2 for value in values]) ** 0.5 or 1
        for entry, value in column.items():
            scores[entry] += signal.weight * value / spread
    return scores


def _best_first(by_words: list[Match], by_meaning: list[Match]) -> list[tuple[int, int]]:
    scores: defaultdict[tuple[int, int], float] = defaultdict(float)
    for matches, weight in (by_words, 3), (by_meaning, 1):
        for span, score in {(match.start, match.end): match.score for match in reversed(matches)}.items():
            scores[span] += weight * score / (matches[0].score or 1)
    return sorted(scores, key=lambda span: (-scores[span], span))


def _excerpts(
    db: Connection, entry: Summary, spans: Iterable[tuple[int, int]], query: WordQuery, limit: int
) -> list[Excerpt]:
    """One for each chunk. An entry found by its title alone is shown by its opening."""
    body = body_of(*reading.texts(db, entry.id))
    excerpts: dict[int, Excerpt] = {}
    for start, end in spans or [reading.chunk_at(db, entry.id, 0)[1][:2]]:
        number, chunk = reading.chunk_at(db, entry.id, start)
        if number not in excerpts:
            excerpts[number] = Excerpt(
                f"{entry.address}.{number}", chunk.heading, snippet_of(body[start:end], query)
            )
        if len(excerpts) == limit:
            break
    return list(excerpts.values())


def snippet_of(passage: str, query: WordQuery) -> str:
    """A long passage is shown from the sentence that has most of the query's words."""
    if len(passage) <= _SNIPPET_LENGTH:
        return one_line(passage, _SNIPPET_LENGTH)
    sentences = _SENTENCE_END.split(passage[: 10 * _SNIPPET_LENGTH])
    first = 0
    if len(sentences) > 1:
        language = language_of(passage)
        shared = [len(query.terms.intersection(terms(sentence, language))) for sentence in sentences]
        first = shared.index(max(shared))
    return one_line("… " * bool(first) + " ".join(sentences[first:]), _SNIPPET_LENGTH)
