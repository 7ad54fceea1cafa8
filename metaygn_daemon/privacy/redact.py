"""Taking secrets out of text before it is stored. Ordinary code stays, because it is training data."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from metaygn_daemon.model.text import head_and_tail, without_escapes
from metaygn_daemon.privacy import issued, known
from metaygn_daemon.privacy.arguments import ARGUMENTS
from metaygn_daemon.privacy.listings import LISTINGS
from metaygn_daemon.privacy.named import NAMED
from metaygn_daemon.privacy.names import is_secret
from metaygn_daemon.privacy.placed import PLACED
from metaygn_daemon.privacy.private_keys import PRIVATE_KEY, PRIVATE_KEY_TAIL
from metaygn_daemon.privacy.rule import REDACTED, RuleSet, Span, as_bytes
from metaygn_daemon.privacy.values import looks_random

RULES = (*issued.LIVE, *issued.OTHER, PRIVATE_KEY, PRIVATE_KEY_TAIL, *NAMED, *PLACED, *ARGUMENTS, *LISTINGS)

_MARGIN = 2048  # how far past a cut to look for the rest of a secret
_ENCODED = re.compile(r"[A-Za-z0-9+/=]*(?:\s{0,16}(?:\\n)?[A-Za-z0-9+/=]{40,})+\s?[\w.+/=-]*|[\w.+/=-]+")
_LINE = re.compile(r"[^\n]+")
_MARK = re.compile(r"\[(?:R|…|$)")
_PASSES = 4  # hiding one secret can uncover the edge of the next


def redact(text: str) -> str:
    """Text with each secret replaced by [REDACTED]. Text that holds one also loses its colour codes."""
    for _ in range(_PASSES):
        bare = without_escapes(text)
        if not (spans := _secrets(bare)):
            break
        text = _hidden(bare, spans, 0, len(bare))
    return text


def secrets_in(text: str) -> Iterator[tuple[str, str]]:
    """The kind and the text of each that is still to be hidden. A mark that was cut short is none."""
    text = without_escapes(text)
    data = as_bytes(text)
    found = [("value of a credential file", span) for span in known.find(data)]
    found += [(rule.kind, span) for rule, span in _rules().find(data)]
    for kind, (start, end) in found:
        if not _MARK.match(text, start):
            yield kind, text[start:end]


def hide_known(text: str) -> str:
    """Only the values from credential files. Do it before taking a checksum, which would confirm a guess."""
    if not known.values():
        return text
    return _hidden(text, known.find(as_bytes(text)), 0, len(text))


def redact_in_place(text: str) -> str:
    """Like `redact`, but every line keeps its number. The text must have no terminal escapes."""
    for _ in range(_PASSES):
        lines = [span for start, end in _secrets(text) for span in _line_by_line(text, start, end)]
        hidden = _hidden(text, lines, 0, len(text))
        if hidden == text:
            break
        text = hidden
    return text


def excerpt(text: str, limit: int) -> str:
    """The redacted head and tail, about `limit` characters. What lies between them is never read."""
    if len(text) <= limit + 2 * _MARGIN:
        return head_and_tail(redact(text), limit)
    head_length = limit // 3
    tail_start = len(text) - (limit - head_length)
    omission = head_and_tail(text, limit)[head_length : head_length - limit]
    head = _before_cut(without_escapes(text[:head_length]), text[head_length : head_length + _MARGIN])
    tail = _after_cut(without_escapes(text[tail_start - _MARGIN : tail_start]), text[tail_start:])
    return head + omission + tail


def redact_value(value: Any, limit: int, total: float = math.inf) -> Any:
    """JSON-like data with an excerpt for each string, and nothing under a key such as "password".

    Items are left out, unread, once the result holds `total` characters.
    """
    return _ValueRedactor(limit, total).redact("", value)


class _ValueRedactor:
    def __init__(self, limit: int, total: float) -> None:
        self._limit, self._room = limit, total

    def redact(self, name: str, value: Any) -> Any:
        self._room -= 1
        match value:
            case str() if name and is_secret(name, value[:_MARGIN]):
                return REDACTED
            case str():
                return self._excerpt(value)
            case dict():
                return dict(self._items(value))
            case list() | tuple():
                return list(self._elements(name, value))
            case int() if is_secret(name, str(value)):
                return REDACTED
        return value

    def _items(self, table: dict[Any, Any]) -> Iterator[tuple[str, Any]]:
        label = table.get("name", table.get("key"))  # as in [{"name": "API_KEY", "value": ...}]
        for key, item in table.items():
            if self._room < 0:
                return
            name = label if key == "value" and isinstance(label, str) else str(key)
            yield self._excerpt(str(key)), self.redact(name, item)

    def _elements(self, name: str, elements: Iterable[Any]) -> Iterator[Any]:
        flag = ""  # as in ["--token", ...]
        for item in elements:
            if self._room < 0:
                return
            yield self.redact(flag or name, item)
            flag = item if isinstance(item, str) and item.startswith("--") else ""

    def _excerpt(self, text: str) -> str:
        kept = excerpt(text, self._limit)
        self._room -= len(kept)
        return kept


def _before_cut(kept: str, margin: str) -> str:
    window = kept + without_escapes(margin)
    return _hidden(window, _secrets(window), 0, len(kept))


def _after_cut(margin: str, kept: str) -> str:
    window = margin + without_escapes(kept)
    spans = _secrets(window)
    # Encoded data that fills the whole margin may be a secret whose telling start is out of sight.
    if (run := _ENCODED.match(window)) and run.end() > len(margin) and looks_random(run[0]):
        spans.append(run.span())
    return _hidden(window, spans, len(margin), len(window))


@cache
def _rules() -> RuleSet:
    return RuleSet(RULES)


def _secrets(text: str) -> list[Span]:
    data = as_bytes(text)
    return [span for _, span in _rules().find(data)] + known.find(data)


def _line_by_line(text: str, start: int, end: int) -> Iterator[Span]:
    return (line.span() for line in _LINE.finditer(text, start, end))


def _hidden(text: str, spans: Iterable[Span], position: int, stop: int) -> str:
    """text[position:stop], with one mark for each run of overlapping spans."""
    parts: list[str] = []
    for start, end in sorted(spans):
        if end > position and start < stop:
            if start > position or not parts:
                parts += text[position:start], REDACTED
            position = end
    return "".join(parts) + text[position:stop]
