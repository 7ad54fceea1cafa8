"""Finding the few entries most like a new one, to suggest links to them."""

import math
from sqlite3 import Connection
from statistics import fmean

from metaygn_daemon.memory.search.semantic import Semantic
from metaygn_daemon.memory.search.words import WordIndex, WordQuery
from metaygn_daemon.memory.store import reading
from metaygn_daemon.memory.store.filters import SearchScope
from metaygn_daemon.memory.text.terms import terms
from metaygn_daemon.memory.text.tokens import language_of

# No threshold tells duplicates from mere neighbours, so a few are ranked and somebody chooses.
_MOST_NEIGHBOURS = 3
_ALIKE_ENOUGH = 0.3
_CANDIDATES, _VECTORS = 6, 40
_OPENING = 1500


def neighbours(db: Connection, words: WordIndex, semantic: Semantic, entry: int) -> dict[int, float]:
    """Each with a likeness from 0 to 1. To an English model all French is alike, so terms count too."""
    if (document := reading.document(db, entry)) is None:
        return {}
    scope, opening = SearchScope(document.project), _opening(document)
    similar = semantic.nearest(opening, scope, _VECTORS, is_query=False)
    cosines = {match.entry: match.score for match in reversed(similar)}
    candidates = {match.entry for match in words.documents(WordQuery(opening), scope, _CANDIDATES)}
    candidates.update(sorted(cosines, key=lambda other: -cosines[other])[:_CANDIDATES])
    own, likeness = _vocabulary(opening), {}
    for other in filter(None, (reading.document(db, other) for other in candidates - {entry})):
        theirs = _vocabulary(_opening(other))
        measures = [len(own & theirs) / (math.sqrt(len(own) * len(theirs)) or 1)]
        if other.id in cosines:
            measures.append(min(1, (cosines[other.id] - semantic.unrelated) / (1 - semantic.unrelated)))
        likeness[other.id] = fmean(measures)
    alike = sorted(
        (other for other in likeness if likeness[other] >= _ALIKE_ENOUGH), key=lambda other: -likeness[other]
    )
    return {other: likeness[other] for other in alike[:_MOST_NEIGHBOURS]}


def _opening(document: reading.Document) -> str:
    return f"{document.title}\n{document.content[:_OPENING]}"


def _vocabulary(text: str) -> set[str]:
    return set(terms(text, language_of(text)))
