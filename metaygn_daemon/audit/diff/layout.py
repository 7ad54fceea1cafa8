"""Where the comments, strings and statements of some code lie, as a parser or its indentation tells."""

from typing import NamedTuple

Span = tuple[int, int]  # byte offsets

HIDDEN = b"\0"  # stands for each byte inside a string


class Piece(NamedTuple):
    """A statement, or the head of one that has a body."""

    start: int
    end: int
    depth: int


class Layout(NamedTuple):
    comments: list[Span]
    strings: list[Span]
    pieces: list[Piece]


def without_comments(source: bytes, comments: list[Span]) -> bytes:
    """Offsets stay as they are."""
    masked = bytearray(source)
    for start, end in comments:
        masked[start:end] = b"\n".join(b" " * len(line) for line in source[start:end].split(b"\n"))
    return bytes(masked)


def with_strings_hidden(source: bytes, strings: list[Span]) -> bytes:
    """Offsets stay as they are."""
    masked = bytearray(source)
    for start, end in strings:
        masked[start:end] = b'"' + HIDDEN * (end - start - 2) + b'"'
    return bytes(masked)
