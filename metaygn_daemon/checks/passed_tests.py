"""The names of the tests that passed, spelt as the readers spell those that fail."""

from collections.abc import Iterator

from metaygn_daemon.checks.findings import safe
from metaygn_daemon.checks.lines import Line

_PYTEST = Line(r"PASSED ([^\s:]++::.*)")
_UNITTEST = Line(r"(\w++) \(([\w.]++)\)(?:\n.*)? \.\.\. (.*)")
_UNITTEST_OTHERWISE = ("FAIL", "ERROR", "skipped", "expected failure", "unexpected success")
_UNITTEST_VERDICT = Line(r"Ran \d+ tests? in \d")
_VITEST = Line(
    r" ++✓ (?:\|[^|\n]++\| +|\S+  +)?(\S+\.(?:[cm]?[jt]sx?|vue|svelte))"
    r" > (.*?)(?: \d+ms)?(?: \(retry x\d+\))?$"
)
_VITEST_FOLDED = Line(r" ++[✓❯] .*\(\d+ tests?\b")
_CARGO = Line(r"test (\S.*?)(?: \(line \d+\))?(?: - should panic)? \.\.\. ok$")
_GO = Line(r" *+--- PASS: (\S++) \(\d|(?:ok|FAIL)[ \t]++(\S++)[ \t]")


def passed_tests(text: str) -> list[str]:
    """`text` is from `output.tidy`. Empty if the runner does not name them all."""
    names = [match[1] for match in _PYTEST.all(text)]
    names += [match[1] for match in _CARGO.all(text)]
    names += _of_go(text)
    if _UNITTEST_VERDICT.first(text):
        names += _of_unittest(text)
    if not _VITEST_FOLDED.first(text):
        names += [f"{match[1]}::{match[2]}" for match in _VITEST.all(text)]
    return list(dict.fromkeys(map(safe, names)))


def _of_unittest(text: str) -> Iterator[str]:
    """What a test prints comes before its "ok". One that then fails is named among the failures too."""
    for match in _UNITTEST.all(text):
        method, case, outcome = match.groups()
        if not outcome.startswith(_UNITTEST_OTHERWISE):
            yield case if case.endswith(f".{method}") else f"{case}.{method}"


def _of_go(text: str) -> Iterator[str]:
    """A package is named after its tests. A test with subtests is only their heading."""
    tests: list[str] = []
    for match in _GO.all(text):
        test, package = match.groups()
        if test:
            tests.append(test)
            continue
        headings = {name.rpartition("/")[0] for name in tests}
        yield from (f"{package}::{name}" for name in tests if name not in headings)
        tests = []
