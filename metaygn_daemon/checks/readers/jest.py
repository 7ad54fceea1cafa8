"""Jest."""

from collections.abc import Iterator

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import USAGE, RawFailure, crash, failed_test, unloadable
from metaygn_daemon.checks.lines import Line, tally
from metaygn_daemon.checks.readers.exceptions import javascript_error
from metaygn_daemon.checks.reading import (
    NOTHING_RAN,
    Ecosystem,
    Reading,
    Targets,
    Tool,
    aborted,
    counted_run,
    unfinished_run,
)
from metaygn_daemon.model.checks import CheckKind, Status

_TESTS = Line(r"Tests: +((?:\d+ [a-z]+, )*+\d+ total)")
_SUITES = Line(r"Test Suites: ++(.*total)")
_HEADING = Line(r" ?(FAIL|PASS) +(?:\S+ +)??(\S+\.[cm]?[jt]sx?)(?: \(.*\))?$|  ● (.*)")
_CROSSED = Line(r" ++✕ (.*?)(?: \(\d+ m?s\))?$")
_SECTION_END = Line(r"Test Suites: |Summary of all failing")
_REFUSAL = Line(r"(No tests found), exiting with code 1|● (Validation Error|Unrecognized CLI Parameter.*):")
_THRESHOLD = Line(r"Jest: (.*threshold.*)")


def read(text: str) -> Reading | None:
    summaries = [match[1] for match in _TESTS.all(text)]
    suites = tally(match[1] for match in _SUITES.all(text))
    if not (summaries or suites):
        if refusal := _REFUSAL.first(text):
            return aborted(crash(USAGE, refusal[1] or refusal[2]))
        if "No tests found, exiting with code 0" in text:
            return NOTHING_RAN
        return unfinished_run(_findings(text)) if "●" in text or "✕" in text else None
    tests = tally(summaries)
    if not suites["failed"] and (short := _THRESHOLD.first(text)):
        return aborted(crash("CoverageError", short[1]))
    failed = tests["failed"] or suites["failed"]
    if not (failed or suites):
        return Reading(Status.UNKNOWN)  # only the line that was cut off counts files that failed to load
    passed = tests["passed"] if summaries else suites["passed"]
    return counted_run(
        _findings(text),
        failed,
        passed,
        skipped=tests["skipped"],
        stopped_early="Test suite failed to run" in text,
    )


def _findings(text: str) -> Iterator[RawFailure]:
    file, passing, detailed = "", False, False
    for heading, body in _HEADING.sections(text, _SECTION_END):
        if heading[1]:
            file, passing = heading[2], heading[1] == "PASS"
        elif not passing and not heading[3].startswith(("Console", "Cannot log after", " ")):
            detailed = True
            error, message = javascript_error(body)
            if heading[3] == "Test suite failed to run":
                yield unloadable(file, error, message, body)
            else:
                yield failed_test(heading[3].replace(" › ", " > "), file, error, message, body)
    if not detailed:
        yield from (failed_test(match[1], file) for match in _CROSSED.all(text))


TOOL = Tool(
    "jest",
    CheckKind.TEST,
    ("jest", "react-scripts test"),
    read,
    marks=("\nTests: ", "\nTest Suites: ", "● ", "✕ ", "No tests found, "),
    options=Options(
        plain="--maxWorkers= -w= --reporters= --testTimeout= --env= --rootDir= --outputFile=",
        target="--testPathPattern= --testPathPatterns=",
        name="-t= --testNamePattern=",
        narrowing="-o --onlyChanged -f --onlyFailures --changedSince= --selectProjects= --shard= "
        "--testPathIgnorePatterns= --findRelatedTests",
        variant="-c= --config=",
        fail_fast="-b --bail",
        no_check="--listTests --showConfig --clearCache --init --watch",
    ),
    last_line=_TESTS,
    ecosystem=Ecosystem.NODE,
    targets=Targets.FRAGMENTS,
    failure_lines=("Test Suites: 1 failed, 1 total", "FAIL a.test.js"),
    skip_line=Line(r" ++○ skipped (.*)"),
)
