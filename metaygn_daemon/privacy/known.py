"""Secrets that this process has seen in credential files, to be hidden wherever else they turn up.

They are held in memory and nowhere else. None is dropped when its file changes or goes, since a value that
was just replaced may still work. All projects share the one set: a secret of one is a secret in the others.
"""

import base64
import json
import re
import threading
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

import re2

from metaygn_daemon.privacy.rule import Span, as_bytes
from metaygn_daemon.privacy.values import is_token

MOST_VALUES = 1000  # past this, those that were seen longest ago go
LONGEST_VALUE = 200  # of a longer one, this much is looked for at each end
_PIECE_LENGTHS = range(12, 32)
_SHORT_WORD = re.compile(r"[A-Za-z0-9]{1,11}")
_JUMBLE = re.compile(r"(?![A-Z]?[a-z]+$)[A-Za-z0-9]+=*")
_SHORTEST_ENCODED = 8

_OPTIONS = re2.Options()
_OPTIONS.encoding = re2.Options.Encoding.LATIN1
_OPTIONS.longest_match = True
_OPTIONS.log_errors = False  # its message would quote the pattern
_OPTIONS.max_mem = 64 << 20  # a limit, which only the most and the longest values come near


class _Known:
    """It is replaced and never changed, so that threads need no lock to read it."""

    def __init__(self, values: tuple[str, ...], version: int) -> None:
        self.values, self.version = values, version
        self.pattern: Any = None
        self.any = re2.Set.SearchSet(_OPTIONS)  # it says much sooner than a search that nothing matches
        if values:
            either = b"|".join(sorted({pattern for value in values for pattern in _patterns(value)}))
            self.pattern = re2.compile(either, _OPTIONS)
            re2.purge()  # its cache would keep every earlier pattern
            self.any.Add(either)
            self.any.Compile()


_known = _Known((), 0)
_changing = threading.Lock()


def values() -> tuple[str, ...]:
    return _known.values


def version() -> int:
    """It changes whenever the same text may be redacted differently."""
    return _known.version


def add(found: Iterable[str]) -> None:
    global _known
    latest = dict.fromkeys(list(found)[-MOST_VALUES:])
    if not latest:
        return
    with _changing:
        if not latest.keys() <= set(_known.values):
            earlier = [value for value in _known.values if value not in latest]
            _known = _Known((*earlier, *latest)[-MOST_VALUES:], _known.version + 1)


def clear() -> None:
    global _known
    with _changing:
        _known = _Known((), _known.version + 1)


def find(data: bytes) -> list[Span]:
    known = _known
    if known.values and known.any.Match(data):
        return [match.span() for match in known.pattern.finditer(data)]
    return []


def _patterns(value: str) -> Iterator[bytes]:
    if len(value) > LONGEST_VALUE:
        yield _literal(value[:LONGEST_VALUE]) + rb"[\w+/=.-]*"
    elif _SHORT_WORD.fullmatch(value):  # it could be a part of a word or of a number
        yield rb"\b" + _literal(value) + rb"\b"
    else:
        yield _literal(value)
    yield from map(_literal, _encodings(value[:LONGEST_VALUE]))
    if is_token(value):  # test runners and logs show only the ends of a long one
        if head := _telling(value[:length] for length in _PIECE_LENGTHS):
            yield _literal(head) + rb"[\w+-]*"
        if tail := _telling(value[-length:] for length in _PIECE_LENGTHS):
            yield rb"[A-Za-z0-9]*" + _literal(tail)


def _telling(pieces: Iterable[str]) -> str | None:
    """The first that is more than a prefix which all of an issuer's keys share, or than a word."""
    return next((piece for piece in pieces if is_token(piece) or _JUMBLE.fullmatch(piece)), None)


def _encodings(value: str) -> set[str]:
    """In a URL, in a string literal, and in Base64 wherever the value begins, as in Basic authentication."""
    data = value.encode(errors="replace")
    found = {quote(data, safe=""), quote(data), quote_plus(data), json.dumps(value)[1:-1], repr(value)[1:-1]}
    for before in range(3):
        encoded = base64.b64encode(bytes(before) + data).decode()
        # The characters that owe nothing to the bytes on either side.
        middle = encoded[-(-before * 8 // 6) : (before + len(data)) * 8 // 6]
        if len(middle) >= _SHORTEST_ENCODED:
            found.add(middle)
    return found - {value}


def _literal(text: str) -> bytes:
    return bytes(re2.escape(as_bytes(text)))
