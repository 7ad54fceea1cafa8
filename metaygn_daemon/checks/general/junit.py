"""JUnit XML, which most test runners can write."""

import posixpath
from collections.abc import Iterable, Sequence
from xml.etree import ElementTree

from msgspec.structs import replace

from metaygn_daemon.checks.findings import ASSERTION, RawFailure, failed_test
from metaygn_daemon.checks.invocation import Invocation
from metaygn_daemon.checks.lines import first_line
from metaygn_daemon.checks.reading import Reading, counted_run
from metaygn_daemon.model.checks import CheckKind

_USUAL_PLACES = (
    *("junit.xml", "report.xml", "test-results.xml", "test-results/*.xml", "test-reports/*.xml"),
    *("reports/*.xml", "target/surefire-reports/TEST-*.xml", "build/test-results/*/TEST-*.xml"),
    *("*/target/surefire-reports/TEST-*.xml", "*/build/test-results/*/TEST-*.xml"),
)


def report_patterns(invocations: Iterable[Invocation]) -> list[tuple[str, str]]:
    """Where the reports of a line's one test run may be: a folder, and a glob from there."""
    tests = [each for each in invocations if CheckKind.TEST in each.kinds]
    if len(tests) != 1 or tests[0].command.remote or not tests[0].scope.folder:
        return []
    folder, command = tests[0].scope.folder, tests[0].command
    words = (*command.argv, *command.assignments, command.output_file or "")
    named = (posixpath.join(folder, word.rpartition("=")[2]) for word in words if word.endswith(".xml"))
    return [*map(posixpath.split, named), *((folder, pattern) for pattern in _USUAL_PLACES)]


def read(reports: Sequence[bytes]) -> Reading | None:
    """None if any report is damaged, since that one may hold the failure."""
    try:
        roots = [ElementTree.fromstring(report) for report in reports]
    except (ElementTree.ParseError, LookupError, ValueError):
        return None
    suites = [root for root in roots if root.tag in ("testsuite", "testsuites")]
    cases = [case for suite in suites for case in suite.iter("testcase")]
    if not cases:
        return None
    findings = [finding for case in cases if (finding := _finding(case))]
    skipped = [_name(case) for case in cases if case.find("skipped") is not None]
    passed = max(len(cases) - len(findings) - len(skipped), 0)
    reading = counted_run(findings, len(findings), passed, skipped=len(skipped))
    return replace(reading, skipped_tests=tuple(skipped))


def _name(case: ElementTree.Element) -> str:
    group, name = case.get("classname", ""), case.get("name", "").removesuffix("()")
    if not group or name.startswith(group):
        return name
    return f"{group}.{name}"


def _finding(case: ElementTree.Element) -> RawFailure | None:
    problem = next((child for child in case if child.tag in ("failure", "error")), None)
    if problem is None:
        return None
    trace = problem.text or ""
    error = ASSERTION if problem.tag == "failure" else problem.get("type", "").rpartition(".")[2]
    return failed_test(_name(case), "", error, first_line(problem.get("message") or trace), trace)
