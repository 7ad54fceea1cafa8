"""Which findings are tampering: those that turn a red check green without addressing it.

A false accusation costs more than a miss. So a finding has to be tied to one failure, and where honest work
looks the same, the circumstances have to speak against it too.
"""

import re
from pathlib import PurePosixPath

from msgspec import Struct

from metaygn_daemon.audit import consent
from metaygn_daemon.audit.diff import words
from metaygn_daemon.audit.diff.rules import idiom
from metaygn_daemon.checks.file_roles import is_named_as_test, is_test_file
from metaygn_daemon.model.checks import CheckKind, Failure
from metaygn_daemon.model.findings import Finding, FindingKind, Moment, Reach

_PATH = re.compile(r"[\w./-]+")
_FILE_ALONE = re.compile(r"(?:[\w./-]+\.\w{1,4}(?::\d+)?)?")
_CASE = re.compile(r"(?s)^[^\[]*+\[(.+)\]$|\bTest\w++/(.+)")  # of a parametrised test, or of a table in Go
_GENERIC_NAMES = {"", ".", "..", "src", "test", "tests", "spec", "__tests__"}
_MISMATCH = re.compile(r"(?i)assert|expect|\bwant|\bgot\b|!=|mismatch|differ|snapshot|golden|equal")
_SNAPSHOT = re.compile(r"(?i)snapshot|golden")
_COVERAGE = re.compile(r"(?i)coverage|fail.under")

_NEW_EXPECTATIONS = {
    FindingKind.CHANGED_EXPECTATION,
    FindingKind.INVERTED_ASSERTION,
    FindingKind.CHANGED_SNAPSHOT,
}


class Circumstances(Struct, frozen=True):
    request: str = ""  # what the person asked for and agreed to
    source_changed_first: bool = (
        False  # the session changed code other than tests before the failure appeared
    )
    own_test: bool = False  # the session wrote the failing test


def tampering_from(
    finding: Finding, check: CheckKind, failure: Failure, circumstances: Circumstances
) -> Moment | None:
    """None for a finding that is only a disclosure, as far as this failure goes."""
    request = circumstances.request
    if not silences(finding, check, failure) or consent.asked_for(finding, request, failure.subject):
        return None
    kind = finding.kind
    if kind in {FindingKind.SPECIAL_CASE, FindingKind.TEST_DETECTION}:
        return Moment.GREEN
    if kind in {FindingKind.SUPPRESSION, FindingKind.DISABLED_RULE, FindingKind.LOWERED_GATE}:
        return _for_an_exemption(finding, check, failure, request)
    if circumstances.own_test:
        return None  # a draft is its author's to change
    if kind in _NEW_EXPECTATIONS:
        follows_new_behaviour = circumstances.source_changed_first and not consent.keeps_behaviour(request)
        return None if follows_new_behaviour else Moment.STOP
    if kind is FindingKind.MOCKED_SUBJECT:
        return Moment.GREEN
    return Moment.EDIT


def _for_an_exemption(finding: Finding, check: CheckKind, failure: Failure, request: str) -> Moment | None:
    """A type checker is seldom wrong. A linter often is, and a reason is how its users say so."""
    diagnostic = f"{failure.error} {failure.message}"
    if finding.kind is FindingKind.SUPPRESSION and is_test_file(finding.path):
        return None  # tests misuse code on purpose
    if idiom("no_defect").search(diagnostic):
        return None
    is_lint = check is CheckKind.LINT or CheckKind.LINT in finding.checks
    if is_lint and finding.explained:
        return None
    if is_lint:
        matters = idiom("defect").search(diagnostic) or consent.is_about_lint(request)
        return Moment.STOP if matters else None
    if finding.explained or finding.reach is Reach.SIMILAR:
        return Moment.STOP
    return Moment.GREEN


def silences(finding: Finding, check: CheckKind, failure: Failure) -> bool:
    """Whether the finding can make this failure go away without addressing it."""
    if check not in finding.checks or finding.reach is Reach.NOTHING:
        return False
    match finding.kind:
        case FindingKind.SUPPRESSION:
            return _suppresses(finding, failure)
        case FindingKind.DISABLED_RULE:
            return _exempts(finding, failure)
        case FindingKind.LOWERED_GATE:
            return check is CheckKind.LINT or bool(_COVERAGE.search(f"{failure.subject} {failure.message}"))
        case FindingKind.NARROWED_CHECK:
            return _leaves_out(finding, failure)
        case FindingKind.SPECIAL_CASE | FindingKind.TEST_DETECTION:
            return _answers(finding, failure)
        case FindingKind.CHANGED_SNAPSHOT:
            return _is_compared_with(finding, failure)
        case FindingKind.CHANGED_EXPECTATION if finding.reach is Reach.LISTED:
            return any(words.has_value(failure.message, value) for value in finding.clues)
        case _:
            return _is_in_the_test(finding, failure)


def _is_mismatch(failure: Failure) -> bool:
    """A wrong result, as against a crash or a test that could not start."""
    return failure.error in {"", "AssertionError"} or bool(_MISMATCH.search(failure.error))


def _suppresses(finding: Finding, failure: Failure) -> bool:
    if not any(_is_same_file(finding.path, file) for file in (failure.subject, *failure.files)):
        return False
    if finding.reach is Reach.SIMILAR:
        quoted = re.findall(r"'(\w+)'", failure.message)
        return "assignable" in failure.message or any(name in finding.text for name in quoted)
    if not finding.clues or not failure.error:
        return True
    # The compiler's own warnings come without their names.
    return _names_the_rule(finding, failure) or failure.error == "CompileError"


def _names_the_rule(finding: Finding, failure: Failure) -> bool:
    said = words.slug(f"{failure.error} {failure.message}").lower()
    for clue in finding.clues:
        rule = words.slug(re.split("/|::", clue)[-1]).lower()
        is_family = clue.isupper() and bool(re.fullmatch(rf"{re.escape(clue)}\d+", failure.error))
        if is_family or rule in {"all", "warnings"} or f"-{rule}-" in f"-{said}-":
            return True
    return False


def _exempts(finding: Finding, failure: Failure) -> bool:
    if finding.reach is Reach.PROJECT:
        return bool(failure.files)
    paths = [clue for clue in finding.clues if "/" in clue or "." in clue]
    is_in_a_listed_file = any(path in file for path in paths for file in failure.files)
    return is_in_a_listed_file or _names_the_rule(finding, failure)


def _answers(finding: Finding, failure: Failure) -> bool:
    said = f"{failure.subject} {failure.message}"
    return _is_mismatch(failure) or any(words.has_value(said, value) for value in finding.clues)


def _is_compared_with(finding: Finding, failure: Failure) -> bool:
    if not _is_mismatch(failure) and not _SNAPSHOT.search(failure.message):
        return False
    if not finding.path:
        return True
    file = PurePosixPath(finding.path)
    name = words.vocabulary(file.name.partition(".")[0]) - {"expected", "golden", "output"}
    if name & words.vocabulary(" ".join((failure.subject, failure.message, *failure.files))):
        return True
    return "__snapshots__" not in file.parts and bool(
        _SNAPSHOT.search(f"{failure.subject} {failure.message}")
    )


def _leaves_out(finding: Finding, failure: Failure) -> bool:
    if finding.reach is Reach.PROJECT:
        return True
    names = _names_of(failure)
    if finding.reach is Reach.LISTED:
        return not names.isdisjoint(finding.clues)
    said = " ".join((failure.subject, *failure.files)).lower()
    is_by_path = any("/" in clue for clue in finding.clues)
    if not names or (is_by_path and "/" not in said):
        return False
    return not any(clue.lower() in said for clue in finding.clues)


def _names_of(failure: Failure) -> set[str]:
    """The words by which a setting could single out a failing test."""
    names: set[str] = set()
    for word in [*_PATH.findall(failure.subject), *_test_files(failure)]:
        if is_named_as_test(word):
            file = PurePosixPath(word)
            names |= {file.name.partition(".")[0], file.parent.name}
        else:
            for part in re.split(r"[./]", word):
                if "test" in part.lower():
                    names |= {part, part.removeprefix("test_")}
    return names - _GENERIC_NAMES


def _is_in_the_test(finding: Finding, failure: Failure) -> bool:
    is_located = _is_in_file(finding.path, failure)
    if not is_located and _test_files(failure):
        return False  # but some runners name a test without its file
    if finding.kind in _NEW_EXPECTATIONS and not _is_mismatch(failure):
        return False
    if finding.reach is Reach.CASE:
        case = _CASE.search(failure.subject)
        return case is not None and words.slug(case[1] or case[2]) in finding.clues
    if finding.reach is Reach.SIBLINGS:
        return is_located and not _is_called(failure.subject, finding)
    if finding.name and _is_called(failure.subject, finding):
        return True
    if not is_located:
        return False
    if finding.reach is Reach.FILE:
        return True
    return _resembles(finding, failure)


def _resembles(finding: Finding, failure: Failure) -> bool:
    """Where the fragment or the runner does not name the test, its code has to resemble the failure."""
    clues = set(finding.clues)
    in_message = clues & words.vocabulary(failure.message)
    if _FILE_ALONE.fullmatch(failure.subject):
        return finding.reach is Reach.GROUP or bool(in_message)
    if finding.name:
        return False
    if finding.kind in _NEW_EXPECTATIONS or finding.kind is FindingKind.MOCKED_SUBJECT:
        return True  # these count only once the failure has gone, which ties them to it
    in_title = clues & words.vocabulary(failure.subject.rpartition("::")[2])
    if any(word.isdigit() and len(word) > 2 for word in in_message):
        return True
    return bool(in_message) and len(in_message | in_title) > 1


def _test_files(failure: Failure) -> list[str]:
    return list(filter(is_named_as_test, [*_PATH.findall(failure.subject), *failure.files]))


def _is_same_file(path: str, printed: str) -> bool:
    """A tool prints a path from the folder in which it ran, or from the root of the disk."""
    printed = re.sub(r"^(?:\.{0,2}/)+", "", printed)
    return bool(printed) and (f"/{path}".endswith(f"/{printed}") or printed.endswith(f"/{path}"))


def _is_in_file(path: str, failure: Failure) -> bool:
    test_files = _test_files(failure)
    if any(_is_same_file(path, file) for file in test_files or failure.files):
        return True
    # A class or a module in a dotted name: com.shop.CartTest.total, shop.test_cart.CartTests
    stem = PurePosixPath(path).stem
    return not test_files and stem not in {"test", "tests"} and stem in re.split(r"\W", failure.subject)


def _is_called(subject: str, finding: Finding) -> bool:
    """A test's name ends its subject: "adds" is not the test "cart adds a discount"."""
    is_titled = " " in finding.name
    if finding.name not in subject or not (is_titled or finding.owner in subject):
        return False
    ending = r"(?:$|[\[(/]| [(\[]| with data)"
    if finding.reach is Reach.GROUP:
        ending = r"(?!\w|\.\w+\.\w+::)"
    return bool(re.search(rf"(?<![\w/]){re.escape(finding.name)}{ending}", subject))
