"""Files of JSON Lines that another program wrote, and may still be writing."""

import contextlib
import io
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from metaygn_daemon.clients.history.items import Damaged, Item
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.payloads import parse_object

Json = dict[str, Any]

_LINES_TRIED_FOR_OPENING = 20
_BUFFER_BYTES = 1 << 17


def convert_lines(
    path: Path, convert: Callable[[Json], Iterable[Item]], *, strict: bool = False
) -> Iterator[Item]:
    """A line that is not JSON, or that `convert` refuses, is reported, and the rest is still read.

    `strict` applies the limits of a hook's body, which would double the cost of a transcript's long lines.
    """
    parse = parse_object if strict else _parse
    for number, line in enumerate(_lines(path), 1):
        if line.isspace():
            continue
        try:
            yield from convert(parse(line))
        except BadInputError as error:
            yield Damaged(path, number, str(error))


def opening_of(path: Path) -> Json:
    """The first line that is a JSON object. Empty for a pipe too, which can be read only once."""
    with contextlib.suppress(OSError):
        for line in islice(_lines(path), _LINES_TRIED_FOR_OPENING) if path.is_file() else ():
            with contextlib.suppress(BadInputError):
                return _parse(line)
    return {}


def _parse(line: bytes) -> Json:
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError:
        value = None
    return value if type(value) is dict else parse_object(line)


def _lines(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=_BUFFER_BYTES) as file:
        start = file.peek(_BUFFER_BYTES)  # type: ignore[attr-defined]
        encoding = json.detect_encoding(start)
        if encoding == "utf-8" and b"\n" in start:
            yield from file
        else:
            yield from map(str.encode, io.TextIOWrapper(file, encoding, errors="replace"))
