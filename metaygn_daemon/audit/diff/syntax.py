"""Code in any language as a tree of statements, so that one rule serves every language."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from metaygn_daemon.audit.diff import grammars, indentation
from metaygn_daemon.audit.diff.layout import HIDDEN, Layout, with_strings_hidden, without_comments
from metaygn_daemon.audit.diff.revisions import Extent, Revision

LONGEST_MATCH = 400  # characters of a statement or a comment that patterns look at
_DEEPEST_STATEMENT = 100

_TRAILING_COMMA = re.compile(r",(?=[)\]}])")
_WORD = re.compile(rb"[\w\"]|\.\.\.")


@dataclass(eq=False, slots=True)
class Statement:
    source: str  # on one line, without comments or its body
    code: str  # the start of that, with its strings emptied
    key: str  # the same for code that a formatter has been over
    line: int
    fragment: int
    parent: "Statement | None" = field(repr=False)
    children: list["Statement"] = field(default_factory=list, repr=False)
    next: "Statement | None" = field(default=None, repr=False)  # in the same body

    @property
    def text(self) -> str:
        return self.source[:LONGEST_MATCH]

    def walk(self) -> Iterator["Statement"]:
        yield self
        for child in self.children:
            yield from child.walk()


class Comment(NamedTuple):
    text: str  # one line of it
    line: int


class Syntax(NamedTuple):
    statements: list[Statement]  # at every depth, in order
    comments: list[Comment]


def read(revision: Revision) -> tuple[Syntax, Syntax]:
    """Both sides are read in the same way, so that they differ only where the code does."""
    suffix = revision.path.rpartition(".")[2]
    before, after = [(text or "").encode(errors="replace") for text in (revision.before, revision.after)]
    layouts = None
    if revision.extent is Extent.WHOLE:
        layouts = grammars.parse(before, after, suffix)
    old, new = layouts or (indentation.scan(before, suffix), indentation.scan(after, suffix))
    return _syntax(before, old), _syntax(after, new)


def compact(text: str) -> str:
    """Without what a formatter may change."""
    return _TRAILING_COMMA.sub("", "".join(text.split()).replace("'", '"'))


def difference(statements: Iterable[Statement], others: Iterable[Statement]) -> list[Statement]:
    """The statements that the others lack."""
    available = Counter(other.key for other in others)
    extra = []
    for statement in statements:
        available[statement.key] -= 1
        if available[statement.key] < 0:
            extra.append(statement)
    return extra


def _syntax(source: bytes, layout: Layout) -> Syntax:
    line_starts = [0, *(newline.end() for newline in re.finditer(b"\n", source))]
    comments = [
        Comment(text.strip()[:LONGEST_MATCH], number)
        for start, end in layout.comments
        for number, text in enumerate(
            _decoded(source[start:end]).split("\n"), bisect_right(line_starts, start)
        )
    ]
    return Syntax(_statements(source, layout, line_starts), comments)


def _statements(source: bytes, layout: Layout, line_starts: list[int]) -> list[Statement]:
    plain = without_comments(source, layout.comments)
    hidden = with_strings_hidden(plain, layout.strings)
    statements: list[Statement] = []
    enclosing: list[tuple[int, Statement]] = []
    fragment = 0
    for start, end, depth in layout.pieces:
        if depth < 0:
            fragment += 1
            enclosing.clear()
        first_word = _WORD.search(hidden, start, end)
        if first_word is None:
            continue
        text = _tidy(plain[start:end])
        code = _tidy(hidden[start:end].replace(HIDDEN, b""))[:LONGEST_MATCH]
        if code == "end":
            continue
        previous = None
        while enclosing and (enclosing[-1][0] >= depth or len(enclosing) > _DEEPEST_STATEMENT):
            previous = enclosing.pop()[1]
        if previous and code.startswith((")", ",")):
            # The rest of a call that takes a body, as in `expect(() => { ... }).toThrow()`.
            previous.source += text
            previous.key += compact(text)
            previous.code = (previous.code + code)[:LONGEST_MATCH]
            enclosing.append((depth, previous))
            continue
        parent = enclosing[-1][1] if enclosing else None
        line = bisect_right(line_starts, first_word.start())
        statement = Statement(text, code, compact(text), line, fragment, parent)
        if parent:
            parent.children.append(statement)
        if previous:
            previous.next = statement
        enclosing.append((depth, statement))
        statements.append(statement)
    return statements


def _tidy(piece: bytes) -> str:
    return _decoded(b" ".join(piece.split()).lstrip(b"} ").rstrip(b"{:; "))


def _decoded(text: bytes) -> str:
    return text.decode(errors="replace")
