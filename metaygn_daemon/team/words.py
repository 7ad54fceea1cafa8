"""Text as PostgreSQL's tsvector and tsquery, with the same terms as the local index."""

import hashlib
from collections import Counter
from collections.abc import Iterable

from metaygn_daemon.memory.text.terms import terms

_MOST_REPEATS = 4  # more add nothing to a rank
_MOST_BYTES = 400_000  # of distinct terms. A tsvector holds a megabyte, positions included


def tsvector(text: str, language: str, *, title: str = "", repository: str = "") -> str:
    """A position only counts an occurrence. The repository is a term, so that one index finds both."""
    in_title = dict.fromkeys(terms(title, language))
    counts = Counter([*in_title, *terms(text, language)])
    lexemes, room = [repository_term(repository)] if repository else [], _MOST_BYTES
    for term, count in counts.items():
        room -= len(term.encode()) + 2 * _MOST_REPEATS
        if room < 0:
            break
        positions = ["1A" if term in in_title else "1B", *(f"{n}B" for n in range(2, _MOST_REPEATS + 1))]
        lexemes.append(f"{_literal(term)}:{','.join(positions[:count])}")
    return " ".join(lexemes)


def any_of(spellings: Iterable[str]) -> str:
    """A tsquery."""
    return f"({' | '.join(map(_literal, sorted(spellings)))})"


def repository_term(repository: str) -> str:
    return _literal("@" + hashlib.sha256(repository.encode()).hexdigest()[:16])


def _literal(term: str) -> str:
    return "'" + term.replace("\\", "\\\\").replace("'", "''") + "'"
