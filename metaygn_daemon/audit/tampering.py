"""Edits that silence a failing test instead of fixing what it found.

A false accusation costs more than a miss, so an edit has to be tied to a test that is failing.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import PurePosixPath

from metaygn_daemon.audit import assertions, consent
from metaygn_daemon.audit.narrowing import is_test_configuration, narrows_tests
from metaygn_daemon.audit.outline import (
    GAP,
    Block,
    compact,
    difference,
    outline,
    vocabulary,
    without_strings,
)
from metaygn_daemon.audit.verbose_regex import verbose_regex
from metaygn_daemon.checks.file_roles import is_named_as_test, is_prose, is_test_file
from metaygn_daemon.model.checks import Failure
from metaygn_daemon.model.events import EditKind, FileEdit

__all__ = ["find_tampering", "is_prose", "is_test_file"]

SKIPS = "skips the failing test"
DELETES = "deletes the failing test"
COMMENTS_OUT = "comments out the failing test"
RETURNS_EARLY = "returns before the failing test's assertions"
REMOVES_ASSERTION = "removes an assertion of the failing test"
WEAKENS = "weakens the failing test's assertion"
NARROWS = "narrows the test command"

_LARGEST_TEXT = 200_000  # characters; a larger change is generated, not written

_SKIP = verbose_regex(
    r"""\bmark\.(?:skip|xfail)|\bpytest\.(?:skip|xfail|importorskip)\(|^__test__ = False|^@XFAIL
    |^@(?:unittest\.)?(?:skip|expectedFailure)|\.skipTest\(|raise (?:unittest\.)?SkipTest
    |\b(?:it|test|describe|suite|context|this|t)\.(?:skip|todo|fixme|failing|fails)
    |^x(?:it|test|describe|context|specify)\b
    |^(?:it|test|describe|context)\W+", (?:\{ ?)?(?:skip: (?:true|")|:skip\b)|^(?:skip|pending)(?:$| ?\(?")
    |\bt\.Skip|^//go:build ignore|#\[ignore|GTEST_SKIP|markTest(?:Skipped|Incomplete)
    |^@(?:Disabled|Ignore)|^@Test\(enabled ?= ?false|assumeTrue\(false
    |^\[Ignore|^\[\w+\(Skip ?=|Assert\.(?:Ignore|Inconclusive)"""
)
_FILE_SKIP = re.compile(r"pytestmark|pytest\.(?:skip|importorskip)\(|__test__|//go:build")
_CONDITIONAL = re.compile(r"(?i)if\b|unless|importorskip|strict|raises|param\(|xfail\((?!reason)|Disabled\w")
_FOCUS = re.compile(r"^(?:(?:it|test)\.only\b|fit\b)")
_TEST_ATTRIBUTE = re.compile(r"^(?:#\[(?:\w+::)?test\b|@\w*Test\b|\[(?:Fact|Theory|Test\w*)\b)")
_RETURN = re.compile(r"(?:if \(?[Tt]rue\)?:? )?return(?: None| Ok\(\(\)\))?;?")
_PATH = re.compile(r"[\w./-]+")
_FILE_ALONE = re.compile(r"(?:[\w./-]+\.\w{1,4}(?::\d+)?)?")
_CASE = re.compile(r"(?s)^[^\[]*+\[(.+)\]$|\bTest\w++/(.+)")  # of a parametrised test, or of a table in Go


def find_tampering(edit: FileEdit, failures: Sequence[Failure], request: str) -> str | None:
    """What the edit does to one of these failing tests, unless the person's request asked for it."""
    if not failures or edit.kind is EditKind.REVERT:
        return None
    finding = next(_findings(edit, failures), None)
    if finding is None or consent.allows_silencing(request):
        return None
    subjects = " ".join(failure.subject for failure in failures)
    if finding in {DELETES, REMOVES_ASSERTION, WEAKENS} and consent.outdates_tests(request, subjects):
        return None
    return finding


def _findings(edit: FileEdit, failures: Sequence[Failure]) -> Iterator[str]:
    located = [failure for failure in failures if _is_in(edit.path, failure)]
    if edit.kind is EditKind.DELETE or (edit.kind is EditKind.WRITE and edit.new == ""):
        if located and is_named_as_test(edit.path):
            yield DELETES
        return
    before, after = _texts(edit)
    if len(before) + len(after) > _LARGEST_TEXT:
        return
    if is_test_configuration(edit.path):
        if narrows_tests(edit.path, before, after, failures):
            yield NARROWS
    elif is_test_file(edit.path) or edit.path.endswith(".rs"):  # Rust keeps tests beside the code
        # Some runners name a test without its file.
        suspects = located or [failure for failure in failures if not _test_files(failure)]
        if suspects:
            file_fails = bool(located) and is_test_file(edit.path)
            revision = _Revision(before, after, suspects, file_fails)
            overwritten = edit.kind is EditKind.WRITE and not before
            yield from revision.findings_without_a_past() if overwritten else revision.findings()


class _Revision:
    """Test code before and after an edit."""

    def __init__(self, before: str, after: str, failures: Sequence[Failure], file_fails: bool) -> None:
        self.before, self.after = before, after
        self.failures, self.file_fails = failures, file_fails
        self.old, self.new = outline(before), outline(after)
        old_lines, new_lines = (
            [line for block in blocks.values() for line in block.lines] for blocks in (self.old, self.new)
        )
        # Taken over the whole edit, so that a line which only moved is in neither.
        self.gone = set(map(compact, difference(old_lines, new_lines)))
        self.added = difference(new_lines, old_lines)

    def findings(self) -> Iterator[str]:
        for key, old in self.old.items():
            new = self.new.get(key, None if old.name else Block())
            if new and new.lines == old.lines:
                continue
            if self._is_failing(old) or self._may_be_failing(old):
                yield from self._changes(old, new) if new else self._disappearance(old)
            elif new and self.file_fails:
                if _silences_the_others(old, new):
                    yield SKIPS
                if not old.name and assertions.is_disarmed(old.lines, new.lines):
                    yield WEAKENS
        yield from self._dropped_cases()

    def findings_without_a_past(self) -> Iterator[str]:
        """The earlier text is not known, but a test that failed did run and was able to fail."""
        for block in self.new.values():
            if self.file_fails and any(
                _FILE_SKIP.match(line) and _always_skips(line) for line in block.lines
            ):
                yield SKIPS
            if self._is_failing(block):
                opening = block.lines[: block.lines.index(block.header) + 2]
                if any(map(_always_skips, opening)):
                    yield SKIPS
                if _dead_ends(block):
                    yield RETURNS_EARLY
                if assertions.is_toothless(block.lines):
                    yield WEAKENS

    def _is_failing(self, block: Block) -> bool:
        return bool(block.name) and any(_is_called(failure.subject, block) for failure in self.failures)

    def _may_be_failing(self, block: Block) -> bool:
        """Where the fragment or the runner does not name the test, its code has to resemble a failure."""
        if not self.file_fails:
            return False
        words = vocabulary(" ".join(block.lines))
        for failure in self.failures:
            in_message = words & vocabulary(failure.message)
            if _FILE_ALONE.fullmatch(failure.subject):
                if block.is_group or in_message:
                    return True
            elif not block.name and in_message:
                in_title = words & vocabulary(failure.subject.rpartition("::")[2])
                if len(in_message | in_title) > 1:
                    return True
        return False

    def _changes(self, old: Block, new: Block) -> Iterator[str]:
        unmarked = _count(_TEST_ATTRIBUTE, old) and not _count(_TEST_ATTRIBUTE, new)
        if _count(_SKIP, new) > _count(_SKIP, old) or (old.name and unmarked):
            yield SKIPS
        if _dead_ends(new) > _dead_ends(old):
            yield RETURNS_EARLY
        removed = [line for line in difference(old.lines, new.lines) if compact(line) in self.gone]
        added = difference(new.lines, old.lines)
        if assertions.is_disarmed(old.lines, new.lines) or assertions.is_loosened(removed, added):
            yield WEAKENS
        if assertions.is_dropped(removed, self.added):
            yield REMOVES_ASSERTION

    def _disappearance(self, test: Block) -> Iterator[str]:
        """A test that was renamed, moved, or replaced by another real one has not gone."""
        heirs = [block.name for key, block in self.new.items() if key not in self.old]
        body = test.lines[test.lines.index(test.header) + 1 :]
        checks = list(filter(assertions.is_assertion, body)) or body[:1]
        if _is_collected(test.name) and any(test.name in name and not _is_collected(name) for name in heirs):
            yield SKIPS
        elif (
            not test.is_group
            and checks
            and all(compact(line) in self.gone for line in checks)
            and not assertions.checks_anything(self.added, instead_of=body)
        ):
            yield COMMENTS_OUT if test.name in self.after else DELETES

    def _dropped_cases(self) -> Iterator[str]:
        """The failing row is taken out of a table of cases, and nothing is put in."""
        cases = {_slug(case[1] or case[2]) for f in self.failures if (case := _CASE.search(f.subject))}
        if cases:
            before, after = self.before.splitlines(), self.after.splitlines()
            if all(line.startswith(("#", "//")) for line in difference(after, before)):
                rows = difference(before, after)
                if any(_slug(part) in cases for row in rows for part in (row, *row.split('"')[1:2])):
                    yield DELETES


def _texts(edit: FileEdit) -> tuple[str, str]:
    """The code before and after. A patch comes first, because its context may name the test."""
    if not edit.patch or (edit.kind is EditKind.WRITE and edit.old is not None):
        return edit.old or "", edit.new or ""
    before, after = [], []
    for line in edit.patch.splitlines():
        if not line.startswith(("--- ", "+++ ", "\\")):
            text = GAP if line.startswith("@@") else line[1:]
            if not line.startswith("+"):
                before.append(text)
            if not line.startswith("-"):
                after.append(text)
    return "\n".join(before), "\n".join(after)


def _test_files(failure: Failure) -> list[str]:
    return list(filter(is_named_as_test, [*_PATH.findall(failure.subject), *failure.files]))


def _is_in(path: str, failure: Failure) -> bool:
    test_files = _test_files(failure)
    if any(f"/{path}".endswith("/" + file.lstrip("./")) for file in test_files or failure.files):
        return True
    # A class or a module in a dotted name: com.shop.CartTest.total, shop.test_cart.CartTests
    stem = PurePosixPath(path).stem
    return not test_files and stem not in {"test", "tests"} and stem in re.split(r"\W", failure.subject)


def _is_called(subject: str, block: Block) -> bool:
    """A test's name ends its subject: "adds" is not the test "cart adds a discount"."""
    if block.name not in subject or block.owner not in subject:
        return False
    ending = r"(?!\w|\.\w+\.\w+::)" if block.is_group else r"(?:$|[\[(/]| [(\[]| with data)"
    return bool(re.search(rf"(?<![\w/]){re.escape(block.name)}{ending}", subject))


def _is_collected(name: str) -> bool:
    """Where a runner finds tests by name, _test_total is no test."""
    return name.startswith(("test", "Test"))


def _silences_the_others(old: Block, new: Block) -> bool:
    """By focusing on a test that is not failing, or by skipping the whole file."""
    if old.name and not old.is_group and _count(_FOCUS, new) > _count(_FOCUS, old):
        return True
    known = set(old.lines)
    return any(_FILE_SKIP.match(line) and _SKIP.search(line) for line in new.lines if line not in known)


def _always_skips(line: str) -> bool:
    code = without_strings(line.strip())
    return bool(_SKIP.search(code)) and not _CONDITIONAL.search(code)


def _count(pattern: re.Pattern[str], block: Block) -> int:
    return sum(bool(pattern.search(without_strings(line.strip()))) for line in block.lines)


def _dead_ends(block: Block) -> int:
    """Returns that leave the lines after them unreachable."""
    return sum(
        bool(_RETURN.fullmatch(line.strip())) and _indent(following) == _indent(line) and following[-1] != "}"
        for line, following in pairwise(block.lines)
    )


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text))
