"""Rules and strict modes turned off, and gates lowered, in a tool's configuration."""

import re
from collections.abc import Iterator

from metaygn_daemon.audit.diff import rules
from metaygn_daemon.audit.diff.changes import Change, Line
from metaygn_daemon.audit.diff.rules import Setting, regex
from metaygn_daemon.model.findings import Finding, Reach

_LINES_ABOVE = 200
_NAME = re.compile(r"[\w@][\w@/.-]*")
_SECTION = re.compile(r"\[+[\w.:*\"' -]+\]+$")


def find_settings(change: Change) -> Iterator[Finding]:
    """A new file takes nothing away from a check that ran before, unless it is there to exempt."""
    seen: set[str] = set()
    for rule in rules.settings():
        if not regex(rule.files).search(change.path) or change.revision.after is None:
            continue
        if change.revision.before is None and rule.reach is not Reach.LISTED:
            continue
        for line in _offending_lines(rule, change):
            if line.text not in seen:
                seen.add(line.text)
                yield _finding(rule, change, line)


def _finding(rule: Setting, change: Change, line: Line) -> Finding:
    known = {name for old in change.removed_lines for name in _NAME.findall(old.text)}
    names = tuple(name for name in _NAME.findall(line.text) if name not in known)
    if rule.reach is Reach.LISTED:
        match = rule.search(line.text)
        named = match.groupdict().get("name") if match else None
        names = (named,) if named else names
    explained = bool(re.search(r"(?:#|//) \w+ \w+", line.text))
    return Finding(
        rule.kind,
        change.path,
        line.number,
        line.text,
        rule.reach,
        clues=names,
        checks=rule.checks,
        explained=explained,
    )


def _offending_lines(rule: Setting, change: Change) -> list[Line]:
    old = _matches(rule, change.removed_lines, change.before)
    new = _matches(rule, change.added_lines, change.after)
    if rule.when == "added":
        known = {name for line, _ in old for name in _NAME.findall(line.text)}
        return [line for line, _ in new if not known.issuperset(_NAME.findall(line.text))]
    if rule.when == "removed":
        return [line for line, match in old if not re.search(rf"\b{match['key']}\b", change.after)]
    earlier = {match["key"]: float(match["number"]) for _, match in old}
    direction = 1 if rule.when == "raised" else -1
    return [
        line
        for line, match in new
        if match["key"] in earlier and direction * (float(match["number"]) - earlier[match["key"]]) > 0
    ]


def _matches(rule: Setting, changed: list[Line], text: str) -> list[tuple[Line, re.Match[str]]]:
    lines = text.split("\n")
    found = []
    for line in changed:
        match = rule.search(line.text)
        if match is None or line.text.startswith(("#", "//")):
            continue
        if not rule.under or regex(rule.under).search(_keys_over(lines, line.number)):
            found.append((line, match))
    return found


def _keys_over(lines: list[str], number: int) -> str:
    """A line's section, the lines that it is indented under, and the line itself."""
    keys = []
    indent = float("inf")
    for line in reversed(lines[max(number - _LINES_ABOVE, 0) : number]):
        text = line.strip()[:200]
        if _SECTION.match(line[:200]):
            keys.append(text)
            break
        own_indent = len(line) - len(line.lstrip(" \t-"))
        if text and own_indent < indent:
            keys.append(text)
            indent = own_indent
    return " ".join(reversed(keys))
