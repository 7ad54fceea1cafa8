"""Lines that match a pattern. RE2 takes time in proportion to the text, whatever the pattern."""

import re
import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Annotated

import re2
from msgspec import Meta, Struct, structs
from rapidfuzz import process
from rapidfuzz.distance import OSA

from metaygn_daemon.memory.shapes import Filters, Name, Summary
from metaygn_daemon.memory.store import reading
from metaygn_daemon.memory.store.connections import Connections
from metaygn_daemon.memory.store.filters import matching
from metaygn_daemon.memory.text.chunks import body_of
from metaygn_daemon.memory.text.tokens import fold
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.text import one_line, quote

_SECONDS_ALLOWED = 20
_LINES_PER_PATTERN = 3
_LINE_LENGTH = 200
_WORD = re.compile(r"[^\W_]+")

# Yields the offset of each match.
Finder = Callable[[str], Iterator[int]]


class Grep(Filters, kw_only=True):
    q: Name
    fuzzy: bool = False
    limit: Annotated[int, Meta(ge=1, le=1000)] = 20


class Line(Struct):
    address: str
    text: str


class Found(Summary, kw_only=True):
    lines: list[Line]


class Outcome(Struct):
    results: list[Found]
    complete: bool  # false when the limit or the clock ended the scan


def grep(connections: Connections, wanted: Grep) -> Outcome:
    """The latest entries first. With `a AND b`, an entry must match both, on any of its lines."""
    parts = [part for part in wanted.q.split(" AND ") if part.strip()]
    if wanted.fuzzy:
        finders = [_fuzzy(word) for part in parts for word in _WORD.findall(fold(part))]
    else:
        finders = [_regex(part) for part in parts]
    if not finders:
        raise BadInputError("there is nothing to look for. Give a word or a regular expression.")
    deadline = time.monotonic() + _SECONDS_ALLOWED
    results: list[Found] = []
    for entry in matching(connections.current, wanted):
        if len(results) == wanted.limit or time.monotonic() > deadline:
            return Outcome(results, complete=False)
        if found := _grep_entry(connections, entry, finders):
            results.append(found)
    return Outcome(results, complete=True)


def _grep_entry(connections: Connections, entry: int, finders: list[Finder]) -> Found | None:
    with connections.reading() as db:
        if (row := db.execute("SELECT title FROM entries WHERE id = ?", (entry,)).fetchone()) is None:
            return None
        title = row["title"] + "\n"
        text = title + body_of(*reading.texts(db, entry))
        offsets: dict[int, int] = {}  # from the start of a line to its first match
        for find in finders:
            if not (found := list(islice(find(text), _LINES_PER_PATTERN))):
                return None
            offsets |= {text.rfind("\n", 0, offset) + 1: offset for offset in reversed(found)}
        summary = reading.summaries(db, [entry])[entry]
        lines = []
        for start, offset in sorted(offsets.items()):
            chunk = f".{reading.chunk_at(db, entry, offset - len(title))[0]}" if start else ""
            shown = max(start, offset - _LINE_LENGTH // 3)
            line = "…" * (shown > start) + text[shown : shown + 2 * _LINE_LENGTH].partition("\n")[0]
            lines.append(Line(summary.address + chunk, one_line(line, _LINE_LENGTH)))
        return Found(**structs.asdict(summary), lines=lines)


def _regex(pattern: str) -> Finder:
    options = re2.Options()
    options.case_sensitive = options.log_errors = False
    try:
        re2.compile(pattern, options)  # alone, so that an error quotes only what was typed
        compiled = re2.compile(f"(?m){pattern}", options)
    except re2.error as error:
        why = one_line(error.args[0].decode(errors="replace"), 100)
        raise BadInputError(
            f"{quote(pattern)} is not a regular expression ({why}). Put a backslash before a literal sign."
        ) from None
    return lambda text: (match.start() for match in compiled.finditer(text))


def _fuzzy(wanted: str) -> Finder:
    """A short word must be exact, since one slip would turn it into many others."""
    slips = 0 if len(wanted) < 4 else 1 if len(wanted) < 8 else 2

    def find(text: str) -> Iterator[int]:
        words = {word: fold(word) for word in set(_WORD.findall(text))}
        close = process.extract(wanted, words, scorer=OSA.distance, score_cutoff=slips, limit=None)
        if spellings := {word for _, _, word in close}:
            yield from (word.start() for word in _WORD.finditer(text) if word[0] in spellings)

    return find
