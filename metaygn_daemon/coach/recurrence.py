"""Telling a loop from progress."""

import re
from collections.abc import Container, Iterable
from functools import lru_cache
from posixpath import basename, dirname

from metaygn_daemon.checks.coverage import names_only_a_package, never_started
from metaygn_daemon.model.checks import Check, CheckKind, Failure
from metaygn_daemon.model.session import FIXES, Change

_ABOUT_FAILURES_IN_GENERAL = re.compile(
    r"\b(?:fix|repair|failing|broken|red|corrige\w*|r[ée]par\w+)\b(?: \S+){0,3} "
    r"(?:tests?|specs?|suite|build|ci|lint\w*|type ?errors?|checks?)\b"
    r"|\b(?:tests?|specs?|suite|build|ci|lint\w*|checks?)\b(?: \S+){0,3} "
    r"(?:fail\w*|broken?|red|pass(?:e[ds]?|ent|ing)?|green|[ée]chou\w+|[ée]chec|cass[ée]\w*|vert)\b"
    r"|\bpasser les tests\b",
    re.IGNORECASE,
)
_GOING_ON = re.compile(
    r"\b(?:try|retry|again|still|instead|same|why|approach|errors?|fail\w*|fix (?:it|that|this|them)"
    r"|(?:r[ée])?essa[iy]\w+|encore|toujours|plut[ôo]t|pourquoi|erreurs?)\b",
    re.IGNORECASE,
)
_BARE_VERDICT = re.compile(r"^(?:FAIL)?$|(?:task|run|[Cc]ommand|Test) failed|exited with")
_VALUE = re.compile(r"""\"[^"]{0,200}"|'[^']{0,200}'|\[[^\]]{0,200}\]|\{[^}]{0,200}\}""")
_WORD = re.compile(r"\b[a-z]{2,}\b")
_TEST_AFFIX = re.compile(r"^tests?_|_(?:test|spec)s?$|(?<=[a-z])Tests?$")
_NAME = re.compile(r"\w{4,}")
_TELLS_NOTHING = frozenset({"", "test", "tests", "index", "main", "__init__", "mod", "lib", "conftest"})
_PACKAGE_FILES = frozenset({"__init__", "index", "mod"})
_COMMON_FOLDER = re.compile(
    r"\.*|src|lib|apps?|internal|pkg|cmd|packages|services|crates|main|_*tests?_*|specs?|unit|integration|e2e"
)


def shows_progress(before: Check, after: Check, known: Container[str]) -> bool:
    """Between two like runs: more passes, fewer failures, or one gone and no `known` one back."""
    if None not in (before.passed_count, after.passed_count) and before.passed_count != after.passed_count:
        return (after.passed_count or 0) > (before.passed_count or 0)
    was, now = ({failure.signature for failure in check.failures} for check in (before, after))
    if was - now and not any(signature in known for signature in now - was):
        return True
    if before.failed_count and after.failed_count:
        return after.failed_count < before.failed_count
    return not (before.partial or after.partial) and len(after.failures) < len(before.failures)


def was_an_attempt(changes: set[Change], *, same_check: bool, same_command: bool, new_failures: bool) -> bool:
    """Whether what came between two sightings was meant to clear the failure."""
    if changes & FIXES:
        return True
    if Change.TESTS in changes:
        # Otherwise more tests are being written to fail, or another script is probing the same failure.
        return same_check and not new_failures
    # With no change, another command is a closer look and a pause is polling. The rest is a blind retry.
    return same_command and not changes


def is_recognisable(failure: Failure, check: Check, *, same_check: bool) -> bool:
    """Whether an equal signature means the same failure."""
    if names_only_a_package(failure, check.scope):
        return False  # a pipe has cut off which of its tests failed
    if failure.subject or failure.error:
        return True
    if check.kind is CheckKind.SCRIPT:
        return same_check  # a program may rightly refuse one input after another in the same words
    return bool(check.failed_count) or not (check.hidden and _BARE_VERDICT.search(failure.message))


def is_distinctive(failure: Failure) -> bool:
    """That a program or a package failed, and no more, would match unrelated bugs."""
    if never_started(failure):
        return True
    if failure.error:
        return bool(failure.subject or failure.files or failure.message)
    return bool(failure.subject) and (bool(failure.message) or "::" in failure.subject)


def says_something_new(failure: Failure, earlier: Iterable[Failure]) -> bool:
    """A test that fails in other words, and not just with other values, has got to another of its steps."""
    before = [_wording(other.message) for other in earlier if other.signature == failure.signature]
    now = _wording(failure.message) if before else set()
    return len(now) > 2 and all(
        len(old) > 2 and 2 * len(old & now) < min(len(old), len(now)) for old in before
    )


def _wording(message: str) -> set[str]:
    return set(_WORD.findall(_VALUE.sub(" ", message.lower())))


def goes_on(request: str) -> bool:
    """Whether a prompt speaks of the trouble at hand, rather than of something else."""
    return bool(_GOING_ON.search(request))


@lru_cache(maxsize=8)  # asked once for each of a check's failures
def is_about_failures(request: str) -> bool:
    return bool(_ABOUT_FAILURES_IN_GENERAL.search(request))


def request_is_about(request: str, failure: Failure) -> bool:
    if is_about_failures(request):
        return True
    words = _names_in(request)
    test_name = _NAME.findall(failure.subject.partition("[")[0])[-1:]
    names = {*test_name, *(_TEST_AFFIX.sub("", name) for name in test_name), *_topics(files_of(failure))}
    return any(name.lower() in words for name in names - _TELLS_NOTHING)


@lru_cache(maxsize=8)
def _names_in(request: str) -> frozenset[str]:
    return frozenset(_NAME.findall(request.lower()))


def edits_are_about(paths: Iterable[str], failure: Failure) -> bool:
    """calc.py is about a failure in calc.py, and about one in test_calc.py."""
    return share_a_topic(paths, files_of(failure))


def share_a_topic(paths: Iterable[str], others: Iterable[str]) -> bool:
    return not _topics(paths).isdisjoint(_topics(others))


def in_other_packages(paths: Iterable[str], failure: Failure) -> bool:
    """Whether folders show that none of these files is beside the failure. In a flat project they cannot."""
    files = files_of(failure)
    there = _folders(files[-1]).union(*(_folders(dirname(file)) for file in files[:-1]))
    there -= {name for name in there if "." in name or " " in name}
    places = [_folders(dirname(path)) for path in paths]
    return "/" in "".join(files) and bool(there) and all(here and here.isdisjoint(there) for here in places)


def _folders(path: str) -> set[str]:
    return {name for name in path.split("/") if not _COMMON_FOLDER.fullmatch(name)}


def files_of(failure: Failure) -> list[str]:
    return [*failure.files, failure.subject.partition("::")[0]]


def _topics(paths: Iterable[str]) -> set[str]:
    return set(map(_topic, paths)) - _TELLS_NOTHING


@lru_cache(maxsize=256)  # each read is held against the files of each open failure
def _topic(path: str) -> str:
    return _TEST_AFFIX.sub("", _module_name(path))


def _module_name(path: str) -> str:
    """`pay/__init__.py` is the module `pay`."""
    name, folder = basename(path).partition(".")[0], basename(dirname(path))
    return folder if name in _PACKAGE_FILES and not _COMMON_FOLDER.fullmatch(folder) else name
