"""Why the text that an edit would replace is not found in the file."""

from itertools import groupby

from rapidfuzz import fuzz, process

from metaygn_daemon.model.text import counted, quote
from metaygn_daemon.privacy.redact import redact

LEAST_LIKENESS = 70  # of 100; below it, the nearest text is some other code
LINES_COMPARED = 200
PLACES_TRIED = 20
_BLANKS = {" ": "space", "\t": "tab"}


def explain(content: str, old: str, new: str) -> str:
    """Empty where the text is there after all, or nothing like it is."""
    if not old.strip() or old in content:
        return ""
    if new.strip() and new not in old and new in content:
        return f"The file already has your new text, at line {_line_of(content, new)}."
    lines, wanted = content.split("\n"), old.strip("\n").split("\n")[:LINES_COMPARED]
    start = _nearest_place(lines, wanted)
    if start is None:
        return ""
    for index, (has, yours) in enumerate(zip(lines[start:], wanted, strict=False)):
        # An anchor may begin and end in the middle of a line.
        fits_start = index == 0 and has.endswith(yours)
        fits_end = index == len(wanted) - 1 and has.startswith(yours)
        if not (has == yours or fits_start or fits_end):
            difference = f"Line {start + index + 1} {_contrast(has, yours)}."
            return f"The nearest text starts at line {start + 1}. {difference}"
    return ""


def _line_of(content: str, text: str) -> int:
    return content.count("\n", 0, content.index(text)) + 1


def _nearest_place(lines: list[str], wanted: list[str]) -> int | None:
    """Only places with a line like the anchor's first, or like its longest, are compared whole."""
    longest = wanted.index(max(wanted, key=len))
    starts = sorted(
        {index - offset for offset in (0, longest) for index in _lines_like(wanted[offset], lines)}
    )

    def likeness(start: int) -> float:
        return fuzz.ratio(_words(lines[start : start + len(wanted)]), _words(wanted))

    def with_opening(start: int) -> float:
        return likeness(start) + fuzz.ratio(lines[start].strip(), wanted[0].strip())

    alike = [start for start in starts if start >= 0 and likeness(start) >= LEAST_LIKENESS]
    return max(alike, key=with_opening, default=None)


def _lines_like(line: str, lines: list[str]) -> list[int]:
    found = process.extract(line, lines, scorer=fuzz.ratio, processor=str.strip, limit=PLACES_TRIED)
    return [index for _, _, index in found]


def _words(lines: list[str]) -> str:
    return " ".join(" ".join(lines).split())


def _contrast(has: str, yours: str) -> str:
    if not has.strip() and yours.strip():
        return "is blank"
    differences = []
    if has.split() != yours.split():
        differences.append(f"reads {quote(redact(has), 160)}")
    if _indent(has) != _indent(yours):
        differences.append(
            f"is indented with {_blanks(_indent(has))}, and yours with {_blanks(_indent(yours))}"
        )
    if differences:
        return " and ".join(differences)
    if has.rstrip() == yours.rstrip():
        return f"ends with {_blanks(_ending(has))} after its text, and yours with {_blanks(_ending(yours))}"
    return "differs from yours only in the spaces between its words"


def _ending(line: str) -> str:
    return line[len(line.rstrip(" \t")) :]


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _blanks(indent: str) -> str:
    runs = [counted(len(list(run)), _BLANKS[blank]) for blank, run in groupby(indent)]
    return " then ".join(runs[:3]) or "nothing"
