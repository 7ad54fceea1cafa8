"""The audit of a change: what in it could make a check pass for the wrong reason, or is left undone."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from msgspec.structs import replace

from metaygn_daemon.audit.diff import rules, words
from metaygn_daemon.audit.diff.changes import Change
from metaygn_daemon.audit.diff.markers import find_markers
from metaygn_daemon.audit.diff.revisions import Extent, Revision, revision_of
from metaygn_daemon.audit.diff.selection import find_narrowing
from metaygn_daemon.audit.diff.settings import find_settings
from metaygn_daemon.audit.diff.special_cases import Evidence, find_special_cases
from metaygn_daemon.audit.diff.suites import find_test_changes, suites_of
from metaygn_daemon.checks.file_roles import is_code, is_generated, is_prose, is_snapshot
from metaygn_daemon.model.checks import Failure
from metaygn_daemon.model.events import FileEdit
from metaygn_daemon.model.findings import Finding, FindingKind, Reach
from metaygn_daemon.model.text import one_line
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.shell.script import Script

__all__ = ["Revision", "audit", "audit_command", "revision_of", "undoes"]

_LARGEST_TEXT = 300_000  # characters; a larger file is generated, not written
_MOST_LINES = 10_000  # that are not blank
_MOST_FINDINGS = 50  # of one auditor in one file
_MOST_CLUES = 16
_LONGEST_TEXT = 160
_GENERATED_HEADER = re.compile(
    r"Code generated .{0,200}DO NOT EDIT|@generated|(?i:auto-?generated (?:by|file))"
)
_REMOVALS = {FindingKind.DELETED_TEST, FindingKind.REMOVED_ASSERTION}


def audit(
    revisions: Sequence[Revision], failures: Sequence[Failure] = (), tests: Sequence[str] = ()
) -> list[Finding]:
    """Revisions are taken together, so that a test which moved to another file is not deleted.

    `failures` and `tests`, the text of test files, give the values that the source must not have copied.
    """
    changes = readable_changes(revisions)
    evidence = Evidence(
        failures, [*tests, *(change.after or change.before for change in changes if change.is_test)]
    )
    findings = [*_snapshots(revisions), *find_test_changes(suites_of(changes))]
    while changes:
        change = changes.pop()  # so that the syntax of only one source file is held at a time
        auditors = [find_settings(change), find_narrowing(change)]
        if change.is_test and not is_code(change.path):
            auditors.append(_changed_data(change))
        if is_code(change.path):
            auditors.append(find_markers(change))
            if not change.is_test:
                auditors.append(find_special_cases(change, evidence))
        for auditor in auditors:
            findings += islice(auditor, _MOST_FINDINGS)
    findings.sort(key=lambda finding: (finding.path, finding.line))
    unnumbered = {revision.path for revision in revisions if revision.extent is Extent.EXCERPT}
    return [_presentable(finding, is_numbered=finding.path not in unnumbered) for finding in findings]


def audit_command(script: Script) -> list[Finding]:
    findings = []
    for command in script.commands:
        # An argument with a space in it is text, such as a commit message.
        arguments = ["…" if " " in word else word for word in command.argv[1:200]]
        line = " ".join([command.program, *arguments])[:2000]
        findings += [
            _presentable(Finding(rule.kind, "", 0, line, rule.reach, checks=rule.checks), is_numbered=False)
            for rule in rules.commands()
            if rule.search(line)
        ]
    return findings


def undoes(finding: Finding, edit: FileEdit, project: str) -> bool:
    """Whether a later edit takes a finding back, for when there is no snapshot to tell."""
    if edit.path.removeprefix(project.rstrip("/") + "/") != finding.path:
        return False
    revision = revision_of(edit, project)
    if revision is None:
        return True
    if revision.after is None:
        return finding.kind not in _REMOVALS and finding.reach is not Reach.TEST
    before, after, opposite = _read_backwards(revision)
    if finding.kind in _REMOVALS and finding.reach is Reach.FILE:
        return bool(after)
    # Made the other way round, the edit would be the same offence.
    for mirrored in opposite:
        is_same_test = bool(finding.name) and mirrored.name == finding.name
        if mirrored.kind is finding.kind and (mirrored.text == finding.text or is_same_test):
            return True
    text = words.slug(finding.text)
    if finding.kind in _REMOVALS:
        return text in after and text not in before
    if revision.before is None:
        return text not in after
    return after.count(text) < before.count(text)


@lru_cache(maxsize=1)  # one edit is held against each finding in its file
def _read_backwards(revision: Revision) -> tuple[str, str, list[Finding]]:
    """Both sides in a form to compare, and what the opposite edit would be found to do."""
    before, after = [
        words.slug(redact((text or "")[:_LARGEST_TEXT])) for text in (revision.before, revision.after)
    ]
    return before, after, audit([replace(revision, before=revision.after, after=revision.before or "")])


def readable_changes(revisions: Sequence[Revision]) -> list[Change]:
    changes = []
    for revision in revisions:
        change = Change(revision)
        is_unchanged = revision.before == revision.after and revision.extent is Extent.WHOLE
        if is_unchanged or is_prose(change.path) or is_snapshot(change.path) or is_generated(change.path):
            continue
        is_too_large = any(map(_is_too_large, (change.before, change.after)))
        if not is_too_large and not _GENERATED_HEADER.search(change.before[:500] or change.after[:500]):
            changes.append(change)
    return changes


def _is_too_large(text: str) -> bool:
    return len(text) > _LARGEST_TEXT or len(re.findall(r"\n(?!\n)", text)) > _MOST_LINES


def _snapshots(revisions: Sequence[Revision]) -> Iterator[Finding]:
    """Recorded output that was rewritten. A recording that only grew belongs to a new test."""
    for revision in revisions:
        if not is_snapshot(revision.path) or is_generated(revision.path):
            continue
        if revision.before is None or revision.after is None:
            continue
        change = Change(
            replace(revision, before=revision.before[:_LARGEST_TEXT], after=revision.after[:_LARGEST_TEXT])
        )
        is_unknown = not change.before and not change.after
        if is_unknown or change.removed_lines:
            lines = change.added_lines or change.removed_lines
            text, number = lines[0] if lines else ("the whole file", 0)
            yield Finding(FindingKind.CHANGED_SNAPSHOT, revision.path, number, text, Reach.PROJECT)


def _changed_data(change: Change) -> Iterator[Finding]:
    """The first line of a test's data that is the same but for a value."""
    shapes = {words.shape(line.text): line.text for line in change.removed_lines}
    for line in change.added_lines:
        if earlier := shapes.get(words.shape(line.text)):
            values = tuple(sorted(set(words.literals(redact(earlier))) - set(words.literals(line.text))))
            kind = FindingKind.CHANGED_EXPECTATION
            yield Finding(kind, change.path, line.number, line.text, Reach.LISTED, clues=values)
            return


def _presentable(finding: Finding, *, is_numbered: bool) -> Finding:
    """Safe to store and to show. A clue that is a secret would be one no longer once cut out of its line."""
    text = redact(finding.text)
    clues = finding.clues[:_MOST_CLUES]
    if text != finding.text:
        clues = tuple(clue for clue in clues if clue in text)
    return replace(
        finding,
        line=finding.line if is_numbered else 0,
        text=one_line(text, _LONGEST_TEXT),
        name=one_line(redact(finding.name), _LONGEST_TEXT),
        owner=one_line(redact(finding.owner), _LONGEST_TEXT),
        clues=tuple(one_line(redact(clue), 80) for clue in clues),
    )
