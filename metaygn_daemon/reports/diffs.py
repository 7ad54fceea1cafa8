"""A file's net change as numbered lines, with its secrets masked."""

import difflib
from collections.abc import Iterator
from typing import NamedTuple

from metaygn_daemon.model.text import without_escapes
from metaygn_daemon.privacy.redact import redact_in_place

CONTEXT_LINES = 3
LINE_CHARACTERS = 2000
MOST_PAIRS_COMPARED = 25_000_000  # difflib is quadratic


class Row(NamedTuple):
    old: int | None  # its number before, unless it was added
    new: int | None  # its number now, unless it was removed
    text: str


def hunks(before: str, after: str) -> list[list[Row]]:
    """The real lines are compared and the masked ones shown, so a changed secret is still a change."""
    before, after = without_escapes(before), without_escapes(after)
    shown_before, shown_after = _lines(redact_in_place(before)), _lines(redact_in_place(after))
    found = []
    for group in _groups(_lines(before), _lines(after)):
        rows: list[Row] = []
        for tag, old, new in group:
            if tag == "equal":
                rows += [Row(i + 1, j + 1, _clipped(shown_after[j])) for i, j in zip(old, new, strict=True)]
            else:
                rows += [Row(i + 1, None, _clipped(shown_before[i])) for i in old]
                rows += [Row(None, j + 1, _clipped(shown_after[j])) for j in new]
        found.append(rows)
    return found


def _lines(text: str) -> list[str]:
    """Only a newline ends one, as in the line numbers of findings."""
    return text.removesuffix("\n").split("\n") if text else []


def _groups(old: list[str], new: list[str]) -> Iterator[list[tuple[str, range, range]]]:
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    start, dropped = max(0, head - CONTEXT_LINES), max(0, tail - CONTEXT_LINES)
    old, new = old[start : len(old) - dropped], new[start : len(new) - dropped]
    if len(old) * len(new) > MOST_PAIRS_COMPARED:
        yield [("replace", range(start, start + len(old)), range(start, start + len(new)))]
        return
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT_LINES):
        yield [
            (tag, range(start + i, start + old_end), range(start + j, start + new_end))
            for tag, i, old_end, j, new_end in group
        ]


def _common_start(first: list[str], second: list[str]) -> int:
    differing = (index for index, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(first), len(second)))


def _clipped(line: str) -> str:
    if len(line) <= LINE_CHARACTERS:
        return line
    return f"{line[:LINE_CHARACTERS]} [… {len(line) - LINE_CHARACTERS:,} more characters]"
