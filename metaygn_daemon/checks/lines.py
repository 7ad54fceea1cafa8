"""Line patterns for readers. They expect text from `output.tidy`, where every line follows a newline."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, pairwise, takewhile

Match = re.Match[str]

_COUNT = re.compile(r"\b(\d{1,9}) ([a-z]+)")
_LISTING = re.compile(
    r"at |❯ |# |>? ?\d+ ?\||note: |[-+] [Ee]xpected|Diff:|Test: |stack backtrace|\(compared|Stack Trace|---"
)
_LABELLED_COUNT = re.compile(r"\b([A-Za-z]++)[:=] *+(\d{1,9})\b")


class Line:
    """A pattern that matches at the start of a line."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        """Compiled on first use, as a project needs few of the readers."""
        # `re` skips ahead to a literal first character, where it would try `^` at every position.
        return re.compile(rf"\n(?:{self._pattern})", re.MULTILINE)

    def first(self, text: str, start: int = 0) -> Match | None:
        return self._compiled.search(text, start)

    def all(self, text: str, start: int = 0) -> Iterator[Match]:
        return self._compiled.finditer(text, start)

    def sub(self, replacement: str | Callable[[Match], str], text: str) -> str:
        return self._compiled.sub(replacement, text)

    def last(self, text: str) -> Match | None:
        matches = list(self.all(text))
        return matches[-1] if matches else None

    def sections(self, text: str, until: "Line | None" = None) -> Iterator[tuple[Match, str]]:
        """Each match, with the text from there to the next one, or to the first line that matches `until`."""
        for match, following in pairwise(chain(self.all(text), [None])):
            if match:
                body = text[match.end() : following.start() if following else None]
                end = until.first(body) if until else None
                yield match, body[: end.start()] if end else body


def tally(summaries: Iterable[str]) -> Counter[str]:
    """Add up counts written as "2 failed, 5 passed"."""
    counts: Counter[str] = Counter()
    for number, word in _COUNT.findall("\n".join(summaries)):
        counts[word] += int(number)
    return counts


def tally_labelled(summaries: Iterable[str]) -> Counter[str]:
    """Add up counts written as "Failed: 2, Passed: 5" or "failures=2". Labels come back in lower case."""
    counts: Counter[str] = Counter()
    for word, number in _LABELLED_COUNT.findall("\n".join(summaries)):
        counts[word.lower()] += int(number)
    return counts


def first_line(text: str) -> str:
    return text.lstrip().partition("\n")[0]


def opening(text: str) -> str:
    """The first few lines as one, up to a stack or a code listing: an assertion and its values."""
    lines = (line.strip() for line in text[:600].split("\n"))
    return " ".join(islice(takewhile(lambda line: not _LISTING.match(line), filter(None, lines)), 4))
