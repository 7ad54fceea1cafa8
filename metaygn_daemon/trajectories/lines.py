"""Reading an export, however an editor or a shell saved it, in constant memory."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import orjson

from metaygn_daemon.model.text import one_line
from metaygn_daemon.trajectories.entries import BadLineError, Json
from metaygn_daemon.trajectories.signing import canonical

LONGEST_LINE = 32 << 20  # far beyond any record, and still safe to hold


class Line(NamedTuple):
    file: str
    number: int  # as an editor counts, blank lines included
    text: str


def read_lines(stream: "io.BufferedReader[Any]", file: str) -> Iterator[Line]:
    """Bytes that are not text become U+FFFD, which then fails as any other edit does."""
    reader = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="replace")
    for number, line in enumerate(iter(lambda: reader.readline(LONGEST_LINE), ""), 1):
        if text := line.strip("\ufeff \t\n"):
            yield Line(file, number, text)


def parse(text: str) -> Json:
    """Only JSON that every parser reads alike: no repeated key, and no number that a double cannot hold."""
    try:
        value = orjson.loads(text)
        if orjson.dumps(value, option=orjson.OPT_STRICT_INTEGER).decode() != text:  # not as MetaYGN wrote it
            value = json.loads(text, object_pairs_hook=_without_repeats)
            canonical(value)
    except json.JSONDecodeError as error:
        raise BadLineError(f"it is not valid JSON, so it was cut off or damaged ({error.msg})") from None
    except (ValueError, TypeError, RecursionError):
        raise BadLineError("it holds a number or a nesting that no record has: it was edited") from None
    if not isinstance(value, dict):
        raise BadLineError("it is not a JSON object")
    return value


def _without_repeats(pairs: Iterable[tuple[str, Any]]) -> Json:
    members: Json = {}
    for name, value in pairs:
        if name in members:
            raise BadLineError(f'it has the duplicate key "{one_line(name, 40)}"')
        members[name] = value
    return members
