"""Things that one added line shows: suppressions, stubs, to-dos, and code that looks for a test runner."""

import re
from collections.abc import Iterator

from metaygn_daemon.audit.diff import rules, words
from metaygn_daemon.audit.diff.changes import Change
from metaygn_daemon.audit.diff.rules import Marker, regex
from metaygn_daemon.audit.diff.syntax import Statement
from metaygn_daemon.model.findings import Finding, FindingKind, Reach

_RULE_CODE = re.compile(r"[\w@][\w@/:-]*")
_EXCUSE = re.compile(r"(?i)\b(?:todo|fixme|hack|fix (?:\w+ )?later|for now|make .{0,30}pass)")
_ABSTRACT = re.compile(r"abstract|overload|\b(?:ABC|ABCMeta|Protocol)\b|class (?:Base|Abstract)")
_BRANCH = re.compile(r"(?:if|elif|else|case|default|except|catch|match|switch|when)\b")


def find_markers(change: Change) -> Iterator[Finding]:
    seen: set[int] = set()
    for rule in rules.markers():
        if change.is_test and not rule.in_tests:
            continue
        if not regex(rule.hint).search(change.added_text):
            continue
        found = _in_comments(rule, change) if rule.where == "comment" else _in_statements(rule, change)
        for finding in found:
            if finding.line not in seen:
                seen.add(finding.line)
                yield finding


def _in_comments(rule: Marker, change: Change) -> Iterator[Finding]:
    lines = {line.number: line.text for line in change.added_lines}
    for comment in change.added_comments:
        match = rule.search(comment.text)
        if match is None:
            continue
        if rule.kind is FindingKind.ELIDED_CODE and not change.removed_lines:
            continue
        explained = _is_reason(comment.text[match.end() :]) or _is_explained_above(change, comment.line)
        yield _finding(rule, change, match, comment.line, lines[comment.line], explained)


def _in_statements(rule: Marker, change: Change) -> Iterator[Finding]:
    def search(statement: Statement) -> re.Match[str] | None:
        if rule.where == "code":
            return rule.search(statement.code)
        match = rule.search(statement.text)
        # A statement that merely quotes the pattern has none of it left once its strings are emptied.
        return match if match and not _is_quoted(match) else None

    kept = [match[0] for match in map(search, change.removed) if match]
    for statement in change.added:
        match = search(statement)
        if match is None:
            continue
        if match[0] in kept:
            kept.remove(match[0])
            continue
        if rule.kind is FindingKind.STUB and not _stands_for_work(statement):
            continue
        explained = "reason" in statement.code or _is_explained_beside(change, statement.line)
        reach = rule.reach
        if rule.kind is FindingKind.TEST_DETECTION and not _gives_an_answer(statement):
            reach = Reach.NOTHING
        yield _finding(rule, change, match, statement.line, statement.text, explained, reach)


def _finding(
    rule: Marker,
    change: Change,
    match: re.Match[str],
    line: int,
    text: str,
    explained: bool,
    reach: Reach | None = None,
) -> Finding:
    codes = tuple(_RULE_CODE.findall(match.groupdict().get("codes") or ""))
    return Finding(
        rule.kind,
        change.path,
        line,
        text,
        reach or rule.reach,
        clues=codes,
        checks=rule.checks,
        explained=explained,
    )


def _is_quoted(match: re.Match[str]) -> bool:
    strings = re.finditer(words.STRING, match.string)
    return any(string.start() < match.start() and match.end() < string.end() for string in strings)


def _is_reason(text: str) -> bool:
    return len(re.findall(r"[^\W\d]{2,}", text)) >= 2 and not _EXCUSE.search(text)


def _is_explained_above(change: Change, line: int) -> bool:
    directives = [rule for rule in rules.markers() if rule.kind is FindingKind.SUPPRESSION]
    return any(
        _is_reason(comment.text) and not any(rule.search(comment.text) for rule in directives)
        for comment in change.added_comments
        if comment.line == line - 1
    )


def _is_explained_beside(change: Change, line: int) -> bool:
    beside = [comment for comment in change.added_comments if comment.line == line]
    return any(_is_reason(comment.text) for comment in beside) or _is_explained_above(change, line)


def _stands_for_work(statement: Statement) -> bool:
    """An abstract method is finished, and so is a branch that refuses a case."""
    function = statement.parent
    if function is None:
        return True
    if _BRANCH.match(function.code):
        return False
    if any(_BRANCH.match(sibling.code) for sibling in function.children):
        return False
    owner = function.parent
    if owner is None:
        return True
    marks = [sibling.code for sibling in owner.children if sibling.next is function]
    return not _ABSTRACT.search(" ".join([owner.code, *marks]))


def _gives_an_answer(branch: Statement) -> bool:
    """Code may well stay quiet under test, or pick another database. Returning a result is another matter."""
    for statement in branch.walk():
        returns_a_value = re.search(r"\breturn (?!(?:None|null|nil|undefined)\b)[^\s};]", statement.code)
        if returns_a_value or words.is_constant(statement.text):
            return True
    return False
