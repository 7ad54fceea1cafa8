"""A way to recognise a secret, and the search that runs many of them in one pass."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import re2
from msgspec import Struct

from metaygn_daemon.privacy.values import is_stand_in, looks_random

Span = tuple[int, int]
REDACTED = "[REDACTED]"

_OPTIONS = re2.Options()
_OPTIONS.encoding = re2.Options.Encoding.LATIN1
_OPTIONS.max_mem = 8 << 20  # a full cache of states is emptied and refilled, which is several times slower


class Rule(Struct, frozen=True):
    kind: str
    pattern: str  # RE2, so linear; the secret is its last group that took part, or else the whole match
    hides: tuple[str, ...]  # samples that it must match...
    spares: tuple[str, ...]  # ...and must not
    narrow: Callable[[Any], Span | None] | None = None  # finds the secret in a match, if it holds one
    # A simpler pattern that every match contains. The scan for all rules uses it instead, because patterns
    # that count characters or span a line multiply that scan's states until they no longer fit its cache.
    cue: str = ""

    def spans(self, data: bytes) -> Iterator[Span]:
        pattern, position = _compiled(self.pattern), 0
        while match := pattern.search(data, position):
            span = self.narrow(match) if self.narrow else match.span(match.lastindex or 0)
            if span:
                yield span
            position = max(match.end(), span[1] if span else 0)


class RuleSet:
    """One scan says which rules match at all. Almost always none does, and that is the whole cost."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._any = re2.Set.SearchSet(_OPTIONS)
        for rule in rules:
            self._any.Add((rule.cue or rule.pattern).encode())
        self._any.Compile()

    def find(self, data: bytes) -> list[tuple[Rule, Span]]:
        if not (numbers := self._any.Match(data)):
            return []
        rules = [self._rules[number] for number in sorted(numbers)]
        return [(rule, span) for rule in rules for span in rule.spans(data)]


def as_bytes(text: str) -> bytes:
    """A byte for each character, so that offsets carry over."""
    return text.encode("ascii", "replace")


def unless_stand_in(match: Any) -> Span | None:
    return None if is_stand_in(match[match.lastindex].decode()) else match.span(match.lastindex)


def if_random(match: Any) -> Span | None:
    return match.span(match.lastindex) if looks_random(match[match.lastindex].decode()) else None


def fake(length: int, alphabet: str = "q7RzK2mW9vB4nTj8LcY3hP6dGs5fNw") -> str:
    """Random-looking characters for samples, so that no scanner finds a credential in this source."""
    return (alphabet * (length // len(alphabet) + 1))[:length]


@cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode(), _OPTIONS)
