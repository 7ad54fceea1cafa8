"""A revision as the auditors see it. Nothing is parsed until one of them asks."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from metaygn_daemon.audit.diff import syntax
from metaygn_daemon.audit.diff.revisions import Revision
from metaygn_daemon.audit.diff.syntax import LONGEST_MATCH, Comment, Statement, Syntax
from metaygn_daemon.checks.file_roles import is_test_file


class Line(NamedTuple):
    text: str
    number: int


class Change:
    def __init__(self, revision: Revision) -> None:
        self.revision = revision
        self.path = revision.path
        self.before = revision.before or ""
        self.after = revision.after or ""
        self.is_test = is_test_file(revision.path)

    @cached_property
    def added_lines(self) -> list[Line]:
        return _extra_lines(self.after, self.before)

    @cached_property
    def removed_lines(self) -> list[Line]:
        return _extra_lines(self.before, self.after)

    @cached_property
    def added_text(self) -> str:
        return "\n".join(line.text for line in self.added_lines)

    @cached_property
    def _sides(self) -> tuple[Syntax, Syntax]:
        return syntax.read(self.revision)

    @property
    def old(self) -> Syntax:
        return self._sides[0]

    @property
    def new(self) -> Syntax:
        return self._sides[1]

    @cached_property
    def added(self) -> list[Statement]:
        return syntax.difference(self.new.statements, self.old.statements)

    @cached_property
    def removed(self) -> list[Statement]:
        return syntax.difference(self.old.statements, self.new.statements)

    @cached_property
    def added_comments(self) -> list[Comment]:
        """Of several alike, those on a line that changed are taken for the new ones."""
        surplus = Counter(comment.text for comment in self.new.comments)
        surplus.subtract(comment.text for comment in self.old.comments)
        changed = {line.number for line in self.added_lines}
        added = []
        for comment in self.new.comments:
            if comment.line in changed and surplus[comment.text] > 0:
                surplus[comment.text] -= 1
                added.append(comment)
        return added


def _extra_lines(text: str, other: str) -> list[Line]:
    """The lines that the other text lacks. One that only moved is not among them."""
    lines, others = [[line.strip() for line in side.split("\n")] for side in (text, other)]
    surplus = Counter(lines)
    surplus.subtract(others)
    # Of several alike, the new one is that which stands before a line that it did not stand before.
    known_pairs = set(zip(others, [*others[1:], ""], strict=True))
    candidates = [
        ((line, following) in known_pairs, number, line)
        for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1)
        if line and surplus[line] > 0
    ]
    extra = []
    for _, number, line in sorted(candidates):
        if surplus[line] > 0:
            surplus[line] -= 1
            extra.append(Line(line[:LONGEST_MATCH], number))
    return sorted(extra, key=lambda line: line.number)
